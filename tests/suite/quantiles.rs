//! Quantiles, against sorting.

use crate::{
    support::{Value, assert_fails, cases, devices, each_type, noise},
    views::{Laid, awkward_shape},
};
use fastrand::Rng;
use ironwarp::{Device, ErrorKind::*};

#[test]
fn a_quantile_is_that_of_the_sorted_elements() {
    fn check<T: Value>(device: &Device, rng: &mut Rng) {
        let shape = awkward_shape(rng, 20_000);
        let mut values = noise::<T>(rng, shape.iter().product());
        if rng.bool() {
            values = values.iter().map(|_| values[rng.usize(..values.len().min(7))]).collect();
        }
        let x = Laid::new(device, rng, &shape, &values);
        values.sort_by(|a, b| a.partial_cmp(b).unwrap());
        for q in [*rng.choice(&[0.0, 0.5, 1.0]).unwrap(), rng.f64()] {
            let position = q * (values.len() - 1) as f64;
            let [low, high] = [position.floor(), position.ceil()].map(|place| values[place as usize].real());
            let share = position.fract();
            let exact =
                if share < 0.5 { low + (high - low) * share } else { high - (high - low) * (1.0 - share) };
            assert_eq!(device.quantile(x.view(), q).unwrap(), exact, "{device} {:?} {q}", x.view());
        }
    }
    for device in devices() {
        let rng = &mut Rng::with_seed(1);
        cases(&device, 2).for_each(|_| each_type!(check(&device, rng)));
    }
}

#[test]
fn the_ends_of_the_range() {
    for device in devices() {
        let median = |values: &[f64]| device.quantile(values, 0.5).unwrap();
        assert_eq!(median(&[f64::MAX, f64::MIN]), 0.0);
        assert_eq!(median(&[f64::INFINITY, 1.0, f64::INFINITY]), f64::INFINITY);
        assert_eq!(median(&[5e-324, -0.0, 1.0]), 5e-324);
        assert!(median(&[1.0, 2.0, -f64::NAN]).is_nan());
        assert_eq!(device.quantile(&[i64::MAX, 0], 1.0).unwrap(), i64::MAX as f64);
        assert_fails(device.quantile(&[1_u8], 50.0), InvalidArgument, "from 0 to 1, not 50");
        assert_fails(device.quantile(&[1_u8], f64::NAN), InvalidArgument, "from 0 to 1");
        assert_fails(device.quantile(&[0_u8; 0], 0.5), Empty, "no elements");
    }
}
