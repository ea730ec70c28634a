//! The hard cases of single kernel families: ragged tiles, NaN, and the ends of a type's range.

use super::{
    candidates::Candidates,
    naive::{Array, Line, random_weights},
};
use crate::{
    oracle::gaussian,
    support::{cases, devices, fast_devices, gpus, is_slow, random_border},
    views::reals,
};
use fastrand::Rng;
use ironwarp::{
    Border,
    DType::{F16, F32, F64, I16, U8, U16},
    Filter,
};
use std::slice;

/// Of an image whose first two axes are y and x.
pub fn separable(lines: &[Line; 2]) -> Filter {
    let [y, x] = lines;
    Filter::separable(&x.weights, &y.weights)
        .unwrap()
        .with_anchor(x.anchor, y.anchor)
        .unwrap()
        .with_border(x.border)
}

pub fn blur(taps: [usize; 2], border: Border) -> [Line; 2] {
    [0, 1].map(|axis| Line::centred(axis, gaussian(taps[axis] as f64 / 6.0, taps[axis] / 2), border))
}

#[test]
fn the_warp_kernels_take_any_width_channels_anchor_and_result() {
    for device in devices() {
        let rng = &mut Rng::with_seed(2);
        for _ in cases(&device, 25) {
            let from = *rng.choice(&[U8, U16, U16, I16, F16, F32, F32]).unwrap();
            let to = if rng.bool() { from } else { *rng.choice(&[U8, U16, I16, F16, F32]).unwrap() };
            let channels = *rng.choice(&[1, 1, 2, 3, 5]).unwrap();
            let width = (*rng.choice(&[64, 128, 192]).unwrap() / channels + rng.usize(..2))
                .saturating_sub(rng.usize(..2) * 3);
            let (shape, border) = ([rng.usize(30..70), width, channels], random_border(rng));
            let lines = [0, 1].map(|axis| {
                let taps = *rng.choice(&[1, 12, 17, 18, 33, 34, 49, 50]).unwrap();
                let anchor = if rng.bool() { taps / 2 } else { rng.usize(..taps) };
                Line { axis, weights: random_weights(rng, taps), anchor, border }
            });
            Candidates::of_family(&device, "separable_mma_warp").check_separable(
                &Array::noise(rng, &shape, from),
                [from, to],
                &lines,
            );
        }
    }
}

/// The bound of a float result is a share of the largest input, however far that is from the type's own.
#[test]
fn dark_images_of_integers_keep_the_bound_of_floats() {
    for device in devices() {
        let mut image = Array::noise(&mut Rng::with_seed(3), &[40, 128, 1], U8);
        image.values.iter_mut().for_each(|value| *value %= 4.0);
        for from in [U8, U16, I16] {
            Candidates::all(&device).check_separable(&image, [from, F32], &blur([33; 2], Border::Symmetric));
        }
    }
}

/// Puts NaN and both infinities in `image`, some of them near each other, and a block of `missing` data in a corner.
pub fn spoil(image: &mut Array, missing: f64) {
    let (width, len) = (image.shape[1], image.values.len());
    for (place, value) in
        [(len / 2 + 9, f64::INFINITY), (len / 2 + 14, f64::NEG_INFINITY), (len - 2, f64::NAN)]
    {
        image.values[place] = value;
    }
    (0..2).for_each(|row| image.values[row * width..][..3].fill(missing));
}

#[test]
fn the_tensor_cores_keep_nan_in_its_window_and_the_bound_at_both_ends_of_the_range() {
    for device in devices() {
        let rng = &mut Rng::with_seed(4);
        for (dtype, taps) in
            [(F32, [17, 17]), (F32, [45, 27]), (F32, [27, 1]), (F32, [61, 61]), (F16, [21, 21])]
        {
            let mut image = Array::noise(rng, &[100, 192, 1], dtype);
            spoil(&mut image, f64::NAN);
            Candidates::of_family(&device, "separable_mma_warp").check_separable(
                &image,
                [dtype; 2],
                &blur(taps, random_border(rng)),
            );
        }
        let mut tiny = Array::noise(rng, &[40, 64, 1], F32);
        tiny.values.iter_mut().for_each(|value| *value *= 2_f64.powi(-133));
        Candidates::of_family(&device, "separable_mma_warp").check_separable(
            &tiny,
            [F32; 2],
            &blur([21; 2], Border::Wrap),
        );
        let map = Array::flat(&[64, 64, 1], f32::MIN.into());
        [33, 61].into_iter().for_each(|taps| {
            Candidates::of_family(&device, "separable_mma_warp").check_separable(
                &map,
                [F32; 2],
                &blur([taps; 2], Border::Replicate),
            )
        });
    }
}

/// A general kernel of this `size`, with its exact result on `image`, whose last axis is the channels.
pub fn general(rng: &mut Rng, image: &Array, size: [usize; 2], gain: f64, border: Border) -> (Filter, Array) {
    let values: Vec<f64> =
        random_weights(rng, size[0] * size[1]).iter().map(|weight| weight * gain).collect();
    let anchor = [rng.usize(..size[0]), rng.usize(..size[1]), 0];
    let filter =
        Filter::correlation(size[1], size[0], &values).unwrap().with_anchor(anchor[1], anchor[0]).unwrap();
    (
        filter.with_border(border),
        image.correlated(&Array { shape: vec![size[0], size[1], 1], values }, &anchor, border),
    )
}

#[test]
fn an_fft_keeps_missing_data_in_its_window() {
    let rng = &mut Rng::with_seed(6);
    let mut image = Array::noise(rng, &[40, 400, 1], F32);
    image.values[39 * 400 + 399] = f64::NAN;
    image.values[0] = f32::MIN.into();
    let (filter, exact) = general(rng, &image, [21, 41], 1.0, Border::Symmetric);
    let far_from_both = Array {
        shape: vec![40, 100, 1],
        values: exact.values.chunks(400).flat_map(|row| &row[150..250]).copied().collect(),
    };
    for device in devices() {
        for dtype in [F32, F64] {
            let filters = slice::from_ref(&filter);
            Candidates::of_family(&device, "fft").run(
                &image.on(&device, dtype),
                dtype,
                filters,
                |got, name| {
                    exact.assert_bounds(got, dtype, f32::MAX.into(), (name, "missing data"));
                    far_from_both.assert_bounds(
                        &got.slice(1, 150..250).unwrap(),
                        dtype,
                        1000.0,
                        (name, "the rest"),
                    );
                },
            );
        }
    }
}

#[test]
fn an_fft_keeps_the_bound_across_tiles_images_and_bands() {
    if gpus().iter().all(is_slow) {
        return crate::support::skip("FFTs of several tiles need a real GPU");
    }
    let rng = &mut Rng::with_seed(7);
    for (shape, dtype, gain) in [
        ([1100, 2100, 1], F32, 1.0),
        ([1990, 1000, 2], U16, 1.0),
        ([700, 3100, 1], F32, 50.0),
        ([1010, 1990, 1], F64, 1.0),
    ] {
        let (mut image, border) = (Array::noise(rng, &shape, dtype), random_border(rng));
        if dtype.is_float() {
            spoil(&mut image, f64::NAN);
        }
        let (filter, exact) = general(rng, &image, [27, 24], gain, border);
        let largest = image.largest(&[border]);
        let twice = Array { shape: [&[2], &shape[..]].concat(), values: image.values.repeat(2) };
        for gpu in gpus() {
            let got = twice.on(&gpu, dtype).filter(&filter).unwrap();
            for index in 0..2 {
                exact.assert_bounds(&got.clone().select(0, index).unwrap(), dtype, largest, (border, index));
            }
            let mut streamed = vec![0.0; image.values.len()];
            gpu.filter_view((&image.values, shape), (&mut streamed, shape), &filter).unwrap();
            exact.assert_bounds(&gpu.tensor((&streamed, shape)).unwrap(), F64, largest, (border, "streamed"));
        }
    }
}

/// Noise spreads an FFT's rounding evenly. These put all their energy in a few frequencies.
#[test]
fn flat_and_striped_images_keep_the_bound_under_large_kernels() {
    for device in fast_devices("a large kernel on a megapixel image") {
        let weights = random_weights(&mut Rng::with_seed(8), 31 * 31)
            .iter()
            .map(|weight| 4.0 * weight.abs())
            .collect::<Vec<f64>>();
        let (filter, kernel) =
            (Filter::correlation(31, 31, &weights).unwrap(), Array { shape: vec![31, 31], values: weights });
        for period in [1, 2, 50] {
            let row: Vec<f64> =
                (0..1900).map(|x| if x % period * 2 < period { 999.5 } else { -1000.0 }).collect();
            let exact = Array { shape: vec![1, 1900], values: row.clone() }.correlated(
                &kernel,
                &[15, 15],
                Border::Replicate,
            );
            let tall = |row: &[f64]| Array { shape: vec![990, 1900], values: row.repeat(990) };
            tall(&exact.values).assert_bounds(
                &tall(&row).on(&device, F32).filter(&filter).unwrap(),
                F32,
                1000.0,
                period,
            );
        }
    }
}

#[test]
fn a_blur_leaves_flat_images_of_16_bits_alone() {
    for device in devices() {
        for (dtype, level) in [(U16, 65535.0), (U16, 40001.0), (I16, -32768.0), (I16, 32767.0)] {
            let (flat, mut candidates) = (Array::flat(&[64, 64], level), Candidates::all(&device));
            for filter in [Filter::gaussian(2.0), Filter::box_blur(49, 49), Filter::gaussian(20.0)] {
                candidates.run(&flat.on(&device, dtype), dtype, &[filter.unwrap()], |got, name| {
                    assert_eq!(reals(Ok(got.clone())), flat.values, "{name}")
                });
            }
        }
    }
}
