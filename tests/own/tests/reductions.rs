//! `#[reduce]`, with functions whose answers do not depend on the order.
#![forbid(unsafe_code)]

use crate::{assert_fails, devices, random};
use ironwarp::ErrorKind;
use own_kernels::safe::{self, Peak};

const LENGTHS: [usize; 9] = [1, 2, 33, 511, 513, 16_384, 16_385, 100_003, 600_001];

#[test]
fn every_element_counts_once() {
    let values = random(600_002, |rng| rng.i16(-900..900));
    for device in devices() {
        let all = device.tensor(&values).unwrap();
        for (start, len) in LENGTHS.into_iter().flat_map(|len| [(0, len), (1, len)]) {
            let part = &values[start..start + len];
            let value = *part.iter().max().unwrap();
            let times = part.iter().filter(|&&other| other == value).count() as u64;
            let got = own::peak(&device, &all.slice(0, start..start + len).unwrap()).unwrap();
            assert_eq!(got, Peak { value: value.into(), times, of: len as u64 }, "{device}, from {start}");
        }
    }
}

#[test]
fn pixels_and_uniform_values_reach_the_function() {
    let (samples, factors) = (
        random(3 * 70_001, |rng| rng.u8(..).max(rng.u8(..)).max(rng.u8(..))),
        random(9999, |rng| rng.u32(1..1009)),
    );
    let darkest = samples.as_chunks().0.iter().copied().reduce(safe::darkest).unwrap();
    let product = factors.iter().copied().reduce(|a, b| safe::product(a, b, 1009)).unwrap();
    for device in devices() {
        assert_eq!(own::darkest(&device, &device.tensor((&samples, [70_001, 3])).unwrap()).unwrap(), darkest);
        assert_eq!(own::product(&device, &factors, 1009).unwrap(), product);
    }
}

#[test]
fn host_data_streams_through_in_bands() {
    let bytes = random(9_000_001, |rng| rng.u8(..));
    for device in devices() {
        assert_eq!(
            own::total(&device, &bytes).unwrap(),
            bytes.iter().map(|&byte| u64::from(byte)).sum::<u64>()
        );
    }
}

#[test]
fn a_float_sum_does_not_depend_on_where_the_elements_start() {
    let values = random(200_000, |rng| rng.f32());
    let exact: f64 = values.iter().map(|&value| f64::from(value)).sum();
    for device in devices() {
        let shifted = device.tensor(&[&[0.0], &values[..]].concat()).unwrap().slice(0, 1..).unwrap();
        let sum = own::sum(&device, &device.tensor(&values).unwrap()).unwrap();
        assert_eq!(own::sum(&device, &shifted).unwrap(), sum);
        assert!((f64::from(sum) - exact).abs() < 1e-5 * exact, "{sum} against {exact}");
    }
}

#[test]
fn a_wrong_input_is_named() {
    for device in devices() {
        assert_fails(own::sum(&device, &[0.0_f32; 0]), ErrorKind::Empty, "no elements");
        assert_fails(own::sum(&device, &[0_u8]), ErrorKind::Mismatch, "the input of `sum` must be f32");
    }
}
