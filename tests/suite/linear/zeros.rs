//! A weight of zero reads nothing, so NaN and infinity do not pass through it.

use super::{
    candidates::Candidates,
    methods::separable,
    naive::{Array, Line, random_weights},
};
use crate::{
    support::{devices, random_border, variants},
    views::reals,
};
use fastrand::Rng;
use ironwarp::{
    Border,
    DType::{self, F16, F32, F64, I16},
    Device, Filter, Stencil, Taps,
};

/// Noise with NaN and infinities: at both ends, and a few anywhere.
fn with_holes(rng: &mut Rng, shape: &[usize], dtype: DType) -> Array {
    let mut image = Array::noise(rng, shape, dtype);
    let len = image.values.len();
    for (index, place) in [0, len - 1, len / 2, rng.usize(..len), rng.usize(..len)].into_iter().enumerate() {
        image.values[place] = [f64::NAN, f64::INFINITY, f64::NAN, f64::NEG_INFINITY][index % 4];
    }
    image
}

/// One weight in `period`, or so, is not zero. The zeros have either sign, and some lie at the ends.
fn sparse_weights(rng: &mut Rng, count: usize, period: usize) -> Vec<f64> {
    let mut weights = random_weights(rng, count);
    let (kept, dropped) = (rng.usize(..count), rng.usize(1..count.max(2)));
    for (index, weight) in weights.iter_mut().enumerate().filter(|(index, _)| *index != kept) {
        if index == (kept + dropped) % count || rng.usize(..period) > 0 {
            *weight = if rng.bool() { 0.0 } else { -0.0 };
        }
    }
    weights
}

fn check_general(device: &Device, image: &Array, types: [DType; 2], kernel: &Array, border: Border) {
    let anchor: Vec<usize> = kernel.shape.iter().map(|len| len / 2).collect();
    let stencil = Stencil::new(&kernel.shape, &kernel.values).unwrap().with_border(border);
    let mut got = image.on(device, types[1]);
    device.correlate(image.on(device, types[0]).view(), got.view_mut().unwrap(), &stencil).unwrap();
    let what = (&kernel.shape, border);
    image.correlated(kernel, &anchor, border).assert_bounds(&got, types[0], image.largest(&[border]), what);
}

#[test]
fn the_mean_of_four_neighbours_makes_four_nans_of_one() {
    let mean = Filter::convolution(3, 3, &[0.0, 0.25, 0.0, 0.25, 0.0, 0.25, 0.0, 0.25, 0.0]).unwrap();
    for device in variants() {
        for (dtype, width) in [(F32, 5), (F32, 64), (F64, 64), (F16, 67)] {
            let mut image = Array::flat(&[5, width], 1.0);
            let hole = 2 * width + width / 2;
            image.values[hole] = f64::NAN;
            let got = reals(image.on(&device, dtype).filter(&mean));
            let others: Vec<usize> = (0..got.len()).filter(|&place| got[place] != 1.0).collect();
            assert_eq!(others, [hole - width, hole - 1, hole + 1, hole + width], "{device}, {dtype}");
            assert!(others.iter().all(|&place| got[place].is_nan()));
        }
    }
}

#[test]
fn general_kernels_skip_their_zeros() {
    for device in variants() {
        let (rng, mut candidates) = (&mut Rng::with_seed(1), Candidates::all(&device));
        for (shape, size, types) in [
            ([21, 48, 1], [3, 3], [F32; 2]),
            ([21, 48, 3], [3, 3], [F32; 2]),
            ([21, 48, 4], [3, 3], [F32; 2]),
            ([21, 48, 1], [5, 5], [F32; 2]),
            ([21, 48, 3], [5, 5], [F32; 2]),
            ([21, 48, 4], [5, 5], [F32; 2]),
            ([21, 48, 1], [5, 5], [F64; 2]),
            ([21, 45, 1], [3, 3], [F32; 2]),
            ([21, 45, 2], [4, 2], [F32, F64]),
            ([40, 7, 1], [3, 3], [F16, I16]),
            ([40, 300, 1], [9, 7], [F32; 2]),
            ([90, 12, 1], [70, 2], [F32; 2]),
        ] {
            let values = sparse_weights(rng, size[0] * size[1], 2);
            let kernel = Array { shape: vec![size[0], size[1], 1], values };
            for border in [Border::Constant(7.0), random_border(rng)] {
                let filter =
                    Filter::correlation(size[1], size[0], &kernel.values).unwrap().with_border(border);
                let image = with_holes(rng, &shape, types[0]);
                let exact = image.correlated(&kernel, &[size[0] / 2, size[1] / 2, 0], border);
                candidates.check(&image, types, &filter, &exact);
            }
        }
    }
}

#[test]
fn separable_filters_skip_their_zeros() {
    for device in variants() {
        let (rng, mut candidates) = (&mut Rng::with_seed(2), Candidates::all(&device));
        for (shape, taps, dtype) in [
            ([21, 48, 1], [3, 3], F32),
            ([21, 125, 1], [3, 3], F32),
            ([21, 45, 3], [5, 7], F64),
            ([40, 7, 1], [5, 3], F32),
            ([41, 500, 1], [9, 11], F32),
            ([70, 128, 1], [33, 33], F32),
            ([70, 128, 1], [27, 1], F32),
            ([40, 64, 2], [21, 21], F16),
            ([100, 128, 1], [71, 71], F32),
            ([20, 600, 1], [3, 501], F32),
            ([20, 300, 1], [3, 271], F64),
        ] {
            let border = random_border(rng);
            let mut line = |axis: usize| sparse_weights(rng, taps[axis], 2 + taps[axis] / 8);
            let lines = [0, 1].map(|axis| Line::centred(axis, line(axis), border));
            candidates.check_separable(&with_holes(rng, &shape, dtype), [dtype; 2], &lines);
        }
    }
}

#[test]
fn volumes_and_further_axes_skip_their_zeros() {
    for device in variants() {
        let rng = &mut Rng::with_seed(4);
        for (shape, taps, dtype) in [
            (vec![6, 32, 64], [3, 3, 3], F32),
            (vec![10, 31, 125], [9, 5, 7], F16),
            (vec![12, 9, 20], [11, 2, 3], F64),
            (vec![5, 4, 6, 7], [3, 3, 3], F32),
        ] {
            let (volume, border) = (with_holes(rng, &shape, dtype), Border::Symmetric);
            // The first of four axes is filtered, and the second is not.
            let axes = [0, shape.len() - 2, shape.len() - 1];
            let lines = [0, 1, 2].map(|i| Line::centred(axes[i], sparse_weights(rng, taps[i], 2), border));
            let along = lines
                .each_ref()
                .map(|line| (line.axis, Taps::new(&line.weights).unwrap().with_border(border)));
            let got = volume.on(&device, dtype).filter_along(&along).unwrap();
            let exact = volume.along(&lines);
            exact.assert_bounds(&got, dtype, volume.largest(&[]), taps);
            if let ([z, y, x], 3) = (&lines, shape.len()) {
                let filter =
                    Filter::separable(&x.weights, &y.weights).unwrap().with_depth(&z.weights).unwrap();
                Candidates::of_family(&device, "volume_fma").check(
                    &volume,
                    [dtype; 2],
                    &filter.with_border(border),
                    &exact,
                );
            }
        }
        let mut kernel = Array { shape: vec![3, 3, 3], values: sparse_weights(rng, 27, 2) };
        kernel.values[..9].fill(0.0);
        kernel.values[18..].fill(0.0);
        check_general(&device, &with_holes(rng, &[5, 6, 7], F32), [F32; 2], &kernel, Border::Wrap);
    }
}

#[test]
fn each_filter_of_a_batch_skips_its_own_zeros() {
    for device in devices() {
        let rng = &mut Rng::with_seed(5);
        let mut line =
            |axis: usize, taps: usize| Line::centred(axis, sparse_weights(rng, taps, 2), Border::Wrap);
        let lines = [3, 19].map(|taps| [line(0, taps), line(1, taps)]);
        let image = with_holes(rng, &[40, 64, 1], F32);
        let batch = Array { shape: vec![2, 40, 64, 1], values: image.values.repeat(2) }.on(&device, F32);
        Candidates::all(&device).run(&batch, F32, &lines.each_ref().map(separable), |got, name| {
            for (index, lines) in lines.iter().enumerate() {
                image.along(lines).assert_bounds(
                    &got.clone().select(0, index).unwrap(),
                    F32,
                    1000.0,
                    (name, index),
                );
            }
        });
    }
}

/// A filter that is longer than the image is folded onto it, and -1 and 1 then add up to 0.
#[test]
fn weights_that_cancel_or_underflow_still_read_their_samples() {
    for device in variants() {
        let mut row = Array::flat(&[1, 64], 3.0);
        row.values[30] = f64::NAN;
        for dtype in [F32, F64] {
            for (down, across) in [
                (vec![-1.0, 0.0, 1.0], vec![1.0, 0.0, -2.0]),
                (vec![0.0, 1.0, 0.0, 0.0, 0.0], vec![1e-60, 1.0, 0.0]),
                (vec![0.0], vec![-1.0, 2.0, 1.0]),
            ] {
                let lines =
                    [(0, down), (1, across)].map(|(axis, taps)| Line::centred(axis, taps, Border::Replicate));
                Candidates::all(&device).check_separable(&row, [dtype; 2], &lines);
            }
        }
    }
}

#[test]
fn a_sharpening_by_zero_reads_no_neighbour() {
    for device in devices() {
        let image = with_holes(&mut Rng::with_seed(6), &[9, 9], F32);
        image.assert_bounds(&image.on(&device, F32).sharpen(1.0, 0.0).unwrap(), F32, 0.0, "unchanged");
    }
}
