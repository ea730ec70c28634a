//! The library's operations on data with missing samples, against sums over the valid samples alone.

use crate::support::{Value, assert_fails, assert_same, assert_within, devices};
use fastrand::Rng;
use ironwarp::{
    Alpha, Bilateral, Border, DType, ErrorKind, Filter, Footprint, Gaussian, Missing, RankFilter, Resize,
    Resizer, Statistic, f16,
};

const NAN: f64 = f64::NAN;
const SHAPE: [usize; 2] = [9, 14];

/// Levels from 20 to 120, and NaN in a block and in scattered places.
fn terrain(seed: u64) -> Vec<f64> {
    let mut rng = Rng::with_seed(seed);
    let is_in_block = |i: usize| i % SHAPE[1] < 5 && i / SHAPE[1] < 4;
    (0..SHAPE[0] * SHAPE[1])
        .map(|i| if is_in_block(i) || rng.u8(..6) == 0 { NAN } else { rng.u8(20..=120).into() })
        .collect()
}

fn marked<T: Value>(values: &[f64], marker: f64) -> Vec<T> {
    values.iter().map(|&value| T::of_real(if value.is_nan() { marker } else { value })).collect()
}

fn unmarked<T: Value>(samples: &[T], marker: f64) -> Vec<f64> {
    samples.iter().map(|sample| if *sample == T::of_real(marker) { NAN } else { sample.real() }).collect()
}

/// `combine` of the `[dy, dx, sample]` of each valid sample's square window, under a replicated border.
fn windows(values: &[f64], radius: isize, combine: impl Fn(&[[f64; 3]]) -> f64) -> Vec<f64> {
    let at = |i: usize, [dy, dx]: [isize; 2]| {
        let y = (i / SHAPE[1]).saturating_add_signed(dy).min(SHAPE[0] - 1);
        let x = (i % SHAPE[1]).saturating_add_signed(dx).min(SHAPE[1] - 1);
        [dy as f64, dx as f64, values[y * SHAPE[1] + x]]
    };
    let offsets = || (-radius..=radius).flat_map(move |dy| (-radius..=radius).map(move |dx| [dy, dx]));
    let window = |i: usize| offsets().map(|offset| at(i, offset)).collect::<Vec<_>>();
    (0..values.len()).map(|i| if values[i].is_nan() { NAN } else { combine(&window(i)) }).collect()
}

fn valid_mean(window: &[[f64; 3]], weight: impl Fn([f64; 3]) -> f64) -> f64 {
    let valid = || window.iter().filter(|place| !place[2].is_nan());
    valid().map(|&place| weight(place) * place[2]).sum::<f64>()
        / valid().map(|&place| weight(place)).sum::<f64>()
}

fn bell([dy, dx, _]: [f64; 3]) -> f64 {
    (-0.5 * (dy * dy + dx * dx)).exp()
}

#[test]
fn a_blur_weighs_the_valid_samples_alone() {
    fn check<T: Value>(marker: f64, bound: f64) {
        let values = terrain(1);
        let expected = windows(&values, 3, |window| valid_mean(window, bell));
        let (samples, blur) = (marked::<T>(&values, marker), Filter::gaussian(1.0).unwrap());
        for device in devices() {
            let mut on_host = samples.clone();
            device
                .filter_valid((&samples, SHAPE), (&mut on_host, SHAPE), &blur, Missing::new(marker))
                .unwrap();
            let tensor = device.tensor((&samples, SHAPE)).unwrap().filter_valid(&blur, Missing::new(marker));
            for got in [on_host, tensor.unwrap().to_vec().unwrap()] {
                assert_within(&unmarked(&got, marker), &expected, bound, (&device, marker));
            }
        }
    }
    check::<i16>(-9999.0, 0.51);
    check::<u8>(255.0, 0.51);
    check::<f16>(NAN, 0.04);
    check::<f32>(-9999.9, 1e-3);
    check::<f32>(f32::MIN.into(), 1e-3);
    check::<f64>(NAN, 1e-10);
}

#[test]
fn a_lone_sample_keeps_its_value_under_a_wide_blur_of_a_volume() {
    let mut values = vec![f32::NAN; 5 * 40 * 40];
    values[2 * 1600 + 820] = 1234.5;
    let blur = Gaussian::volume(6.0, 6.0, 1.0).build::<f32>().unwrap();
    for device in devices() {
        let got = device.tensor((&values, [5, 40, 40])).unwrap().filter_valid(&blur, Missing::NAN).unwrap();
        let expected: Vec<f64> = values.iter().map(|&value| value.into()).collect();
        assert_within(&got.to_vec::<f32>().unwrap(), &expected, 1e-2, &device);
    }
}

#[test]
fn other_filters_are_missing_where_they_depend_on_a_missing_sample() {
    let values = terrain(2);
    let (samples, missing) = (marked::<i16>(&values, -9999.0), Missing::new(-9999.0));
    let laplace = Filter::correlation(3, 3, &[0.0, 1.0, 0.0, 1.0, -4.0, 1.0, 0.0, 1.0, 0.0]).unwrap();
    let curvature = windows(&values, 1, |w| w[1][2] + w[3][2] + w[5][2] + w[7][2] - 4.0 * w[4][2]);
    let greatest = windows(&values, 1, |window| {
        window
            .iter()
            .fold(0.0, |most, &[.., value]| if value > most || value.is_nan() { value } else { most })
    });
    let sharp = windows(&values, 3, |window| 2.0 * window[24][2] - valid_mean(window, bell));
    let smooth = windows(&values, 2, |window| {
        let similarity = |value: f64| (-0.5 * ((value - window[12][2]) / 30.0).powi(2)).exp();
        valid_mean(window, |[dy, dx, value]| {
            f64::from(dy * dy + dx * dx <= 4.0) * bell([dy, dx, 0.0]) * similarity(value)
        })
    });
    let dilation = RankFilter::dilation(Footprint::full([3, 3]).unwrap());
    let bilateral = Bilateral::new(2, 1.0, 30.0).unwrap().with_border(Border::Replicate);
    for device in devices() {
        let (src, mut got) = ((&samples, SHAPE), samples.clone());
        device.filter_valid(src, (&mut got, SHAPE), &laplace, missing).unwrap();
        assert_same(&unmarked(&got, -9999.0), &curvature, &device);
        device.rank_filter_valid(src, (&mut got, SHAPE), &dilation, missing).unwrap();
        assert_same(&unmarked(&got, -9999.0), &greatest, &device);
        device.sharpen_valid(src, (&mut got, SHAPE), &Filter::gaussian(1.0).unwrap(), 1.0, missing).unwrap();
        assert_within(&unmarked(&got, -9999.0), &sharp, 0.51, &device);
        device.bilateral_valid(src, (&mut got, SHAPE), &bilateral, missing).unwrap();
        assert_within(&unmarked(&got, -9999.0), &smooth, 0.51, &device);
    }
}

#[test]
fn a_resize_keeps_the_holes_and_mixes_none_in() {
    let values = terrain(3);
    let flat: Vec<f64> = values.iter().map(|value| 0.0 * value + 100.0).collect();
    let (samples, missing) = (marked::<i16>(&flat, -9999.0), Missing::new(-9999.0));
    for device in devices() {
        let flat = device.tensor((&samples, SHAPE)).unwrap();
        for (method, size) in [(Resize::Lanczos, [20, 31]), (Resize::Bicubic, [4, 5]), (Resize::Box, [13, 6])]
        {
            let got = flat.resize_valid(&Resizer::new(size, method).unwrap(), missing).unwrap();
            let expected = flat.resize(size, Resize::Nearest).unwrap();
            assert_eq!(
                got.to_vec::<i16>().unwrap(),
                expected.to_vec::<i16>().unwrap(),
                "{device} {method:?}"
            );
        }
        let rough = device.tensor((&values, SHAPE)).unwrap();
        let enlarged =
            rough.resize_valid(&Resizer::new([27, 42], Resize::Lanczos).unwrap(), Missing::NAN).unwrap();
        assert!(enlarged.to_vec::<f64>().unwrap().iter().all(|v| v.is_nan() || (-40.0..180.0).contains(v)));

        let row = device.tensor((&[10.0_f32, 20.0, f32::NAN, 5.0, f32::NAN, 7.0], [1, 6])).unwrap();
        let means = row.resize_valid(&Resizer::new([1, 2], Resize::Box).unwrap(), Missing::NAN).unwrap();
        assert_same(&means.to_vec::<f32>().unwrap(), &[15.0, f32::NAN], &device);
    }
}

#[test]
fn weighted_alpha_lends_no_colour_from_invisible_or_missing_pixels() {
    let pixels = [50_u8, 200, 99, 0, 255, 255, 50, 100];
    let blur = Filter::box_blur(3, 1).unwrap().with_alpha(Alpha::Weighted);
    let resizer = Resizer::new([1, 1], Resize::Box).unwrap().with_alpha(Alpha::Weighted);
    for device in devices() {
        let (picture, missing) = (device.tensor((&pixels, [1, 4, 2])).unwrap(), Missing::new(255.0));
        let blurred = picture.filter_valid(&blur, missing).unwrap().to_vec::<u8>().unwrap();
        assert_eq!(blurred, [50, 133, 50, 100, 255, 255, 50, 100], "{device}");
        let mean = picture.flip(1).unwrap().resize_valid(&resizer, missing).unwrap();
        assert_eq!(mean.to_vec::<u8>().unwrap(), [50, 100], "{device}");
    }
}

#[test]
fn no_valid_result_equals_the_missing_value() {
    let (mean, negate) =
        (Filter::separable(&[0.5, 0.5], &[1.0]).unwrap(), Filter::separable(&[-1.0], &[1.0]).unwrap());
    for device in devices() {
        let filtered = |samples: &[u8], filter: &Filter, marker: f64| {
            device
                .tensor(samples)
                .unwrap()
                .filter_valid(filter, Missing::new(marker))
                .unwrap()
                .to_vec::<u8>()
                .unwrap()
        };
        assert_eq!(filtered(&[6, 8], &mean, 7.0), [6, 8]);
        assert_eq!(filtered(&[6, 8, 7], &mean, 7.0), [6, 8, 7]);
        assert_eq!(filtered(&[3, 0], &negate, 0.0), [1, 0]);
        let floats = device.tensor(&[-1.0_f32, 1.0]).unwrap().filter_valid(&mean, Missing::new(0.0)).unwrap();
        assert_eq!(floats.to_vec::<f32>().unwrap(), [-1.0, f32::MIN_POSITIVE]);

        let mut untouched = [9_u8];
        let refused = device.filter_valid(&[-9999_i16], &mut untouched, &mean, Missing::new(-9999.0));
        assert_fails(refused, ErrorKind::InvalidArgument, "u8 cannot hold the missing value -9999");
        assert_eq!(untouched, [9]);
    }
}

#[test]
fn data_with_no_missing_sample_gets_the_ordinary_bits() {
    let samples: Vec<u8> = marked(&terrain(4), 60.0);
    let resizer = Resizer::new([5, 20], Resize::Lanczos).unwrap();
    for device in devices() {
        let picture = device.tensor((&samples, SHAPE)).unwrap();
        let expected = picture.resize_with(&resizer).unwrap().to_vec::<u8>().unwrap();
        for missing in [None, Some(Missing::new(255.0))] {
            assert_eq!(picture.resize_valid(&resizer, missing).unwrap().to_vec::<u8>().unwrap(), expected);
        }
    }
}

#[test]
fn reductions_skip_missing_samples() {
    use Statistic::{ArgMax, ArgMin, Max, Mean, Min, Std, Sum, Var};
    let (table, missing) = ([-9_i32, 2, 6, -9, -9, -9, 16_777_217, -9, 16_777_217], Missing::new(-9.0));
    let large = 16_777_217.0;
    for device in devices() {
        for (statistic, [first, last]) in [
            (Sum, [8.0, 2.0 * large]),
            (Mean, [4.0, large]),
            (Var, [4.0, 0.0]),
            (Std, [2.0, 0.0]),
            (Min, [2.0, large]),
            (Max, [6.0, large]),
            (ArgMin, [1.0, 0.0]),
            (ArgMax, [2.0, 0.0]),
        ] {
            let mut got = [0.0_f64; 3];
            device.reduce_valid((&table, [3, 3]), &mut got, statistic, 1, missing).unwrap();
            assert_eq!(got, [first, -9.0, last], "{device} {statistic:?}");
        }
        assert_eq!(device.quantile_valid(&table[..6], 0.5, missing).unwrap(), 4.0);
        assert!(device.quantile_valid(&table[3..6], 0.5, missing).unwrap().is_nan());
    }
    assert_eq!([DType::U8, DType::I16].map(|dtype| missing.as_sample(dtype)), [None, Some(-9.0)]);
}
