//! Forces each candidate that the GPU planner lists, and checks it against the oracle.
//!
//! The images are a little larger than one tile, so every launch has interior, edge and partly filled thread blocks.

use super::{
    methods::{blur, general, separable, spoil},
    naive::{Array, Line, TYPES, random_weights},
};
use crate::{
    filters::BORDERS,
    oracle::{Recipe, gaussian},
    support::{assert_fails, devices, gpus, is_slow, random_border},
    views::reals,
};
use fastrand::Rng;
use ironwarp::{
    Alpha, Border,
    DType::{self, F16, F32, F64, I16, U8, U16},
    Device, ErrorKind, Filter, Tensor,
};
use std::collections::HashSet;

/// Runs filters in every way that a device has.
pub struct Candidates<'a> {
    pub device: &'a Device,
    /// Only candidates whose names contain this are run, if there are any.
    family: &'static str,
    /// On a slow GPU, with no family: the kernels that have been run. A candidate that has no other is skipped.
    covered: Option<HashSet<String>>,
}

impl<'a> Candidates<'a> {
    pub fn all(device: &'a Device) -> Self {
        Self { device, family: "", covered: is_slow(device).then(HashSet::new) }
    }

    pub fn of_family(device: &'a Device, family: &'static str) -> Self {
        Self { device, family, covered: None }
    }

    /// Calls `check` with each candidate's result and name. With no candidate to force, the device runs its own choice.
    pub fn run(&mut self, src: &Tensor, to: DType, filters: &[Filter], check: impl Fn(&Tensor, &str)) {
        let (device, blank) = (self.device, || Tensor::zeros(self.device, src.shape(), to).unwrap());
        let listed = device.filter_candidates(src.view(), blank().view_mut().unwrap(), filters).unwrap();
        let mut names: Vec<String> = listed.into_iter().map(|candidate| candidate.name).collect();
        assert_eq!(names.iter().collect::<HashSet<_>>().len(), names.len(), "{names:?}");
        names.retain(|name| name.contains(self.family));
        if names.is_empty() {
            let mut got = blank();
            match filters {
                [only] => device.filter_view(src, &mut got, only).unwrap(),
                _ => device.filter_each(src, &mut got, filters).unwrap(),
            }
            check(&got, "the device's own choice");
        }
        for name in names {
            if let Some(covered) = &mut self.covered
                && name.split(" + ").filter(|&kernel| covered.insert(kernel.to_owned())).count() == 0
            {
                continue;
            }
            let mut got = blank();
            device.filter_with_candidate(src.view(), got.view_mut().unwrap(), filters, &name).unwrap();
            check(&got, &name);
        }
    }

    /// `exact` is the result of `filter` on `image`.
    pub fn check(&mut self, image: &Array, [from, to]: [DType; 2], filter: &Filter, exact: &Array) {
        let (largest, what) = (image.largest(&[filter.border()]), (filter.size(), filter.border()));
        self.run(&image.on(self.device, from), to, std::slice::from_ref(filter), |got, name| {
            exact.assert_bounds(got, from, largest, (name, what))
        });
    }

    pub fn check_separable(&mut self, image: &Array, types: [DType; 2], lines: &[Line; 2]) {
        self.check(image, types, &separable(lines), &image.along(lines));
    }
}

#[test]
fn every_candidate_for_a_blur_of_bytes_keeps_the_bound() {
    let formats = [(1, false), (2, false), (3, false), (4, false), (2, true), (4, true)];
    for device in devices() {
        let (rng, mut candidates) = (&mut Rng::with_seed(1), Candidates::all(&device));
        for (channels, is_weighted) in formats {
            let alpha = if is_weighted { Alpha::Weighted } else { Alpha::Independent };
            // From the widest down, so that each kernel first meets the widest filter that it takes.
            let radii = [140, 72, 64, 56, 48, 40, 32, 24, 16, 8, 1];
            for (radius, border) in radii.into_iter().zip(BORDERS.into_iter().cycle().skip(channels)) {
                let taps = gaussian(radius as f64 / 2.5, radius);
                let recipe = Recipe { alpha, border, ..Recipe::separable(taps.clone(), taps) };
                let (width, height) = (if channels == 1 { 272 } else { 144 }, radius.clamp(32, 72) + 3);
                let image = Array::blocks(rng, [height, width, channels]);
                candidates.run(&image.on(&device, U8), U8, &[recipe.filter()], |got, name| {
                    let got = reals(Ok(got.clone()));
                    let outcome =
                        recipe.check(&image.values, [width, height, channels], &got, Some(255.0), 0.75);
                    outcome
                        .unwrap_or_else(|why| panic!("{device}, {name}, radius {radius}, {border:?}: {why}"));
                });
            }
        }
    }
}

#[test]
fn every_candidate_for_a_separable_filter_keeps_the_bound() {
    for device in devices() {
        let (rng, mut candidates) = (&mut Rng::with_seed(2), Candidates::all(&device));
        for dtype in TYPES {
            for taps in [101, 65, 49, 33, 17, 5] {
                let (image, border) =
                    (Array::noise(rng, &[taps / 2 + 20, 132, 1], dtype), random_border(rng));
                candidates.check_separable(&image, [dtype; 2], &blur([taps; 2], border));
            }
            // These weights cancel, and are so large that only `f64` sums keep the bound.
            let steep = [vec![0.5, 0.25], vec![1e3, 0.7, -1e3]];
            let lines = [0, 1].map(|axis| Line::centred(axis, steep[axis].clone(), Border::Wrap));
            let mut image = Array::flat(&[20, 45, 3], 0.0);
            image.values.iter_mut().enumerate().for_each(|(i, value)| *value = (200 + i / 135) as f64);
            candidates.check_separable(&image, [dtype; 2], &lines);
        }
    }
}

/// Each number of channels with 3x3 and with 5x5 weights.
fn small_square_formats(dtype: DType) -> impl Iterator<Item = (DType, usize, usize)> {
    (1..=4).flat_map(move |channels| [3, 5].map(|size| (dtype, channels, size)))
}

#[test]
fn every_candidate_for_a_general_filter_keeps_the_bound() {
    for device in devices() {
        let (rng, mut candidates) = (&mut Rng::with_seed(3), Candidates::all(&device));
        for (dtype, channels, size) in [U8, U16, F32, F64].into_iter().flat_map(small_square_formats) {
            let (image, border) = (Array::noise(rng, &[19, 48, channels], dtype), random_border(rng));
            let kernel = Array { shape: vec![size, size, 1], values: random_weights(rng, size * size) };
            let filter = Filter::correlation(size, size, &kernel.values).unwrap().with_border(border);
            candidates.check(
                &image,
                [dtype; 2],
                &filter,
                &image.correlated(&kernel, &[size / 2, size / 2, 0], border),
            );
        }
        for (shape, size, dtype) in [
            ([70, 50, 5], [49, 1], U8),
            ([70, 50, 3], [49, 2], U8),
            ([130, 32, 4], [33, 1], U8),
            ([63, 65, 2], [18, 3], U8),
            ([70, 128, 3], [7, 7], U8),
            ([40, 290, 1], [9, 7], U16),
            ([40, 97, 3], [7, 4], F32),
            ([40, 133, 1], [17, 4], F32),
            ([40, 133, 1], [8, 9], F64),
            ([21, 45, 2], [4, 2], I16),
            ([21, 45, 2], [4, 2], F16),
        ] {
            let (image, border) = (Array::noise(rng, &shape, dtype), random_border(rng));
            let (filter, exact) = general(rng, &image, size, if dtype == U8 { 2.0 } else { 1.0 }, border);
            candidates.check(&image, [dtype; 2], &filter, &exact);
        }
    }
}

#[test]
fn every_candidate_for_a_volume_keeps_the_bound() {
    for device in devices() {
        let rng = &mut Rng::with_seed(4);
        let shapes = [[12, 64, 64], [5, 31, 125], [20, 32, 64], [3, 61, 128], [11, 32, 63]];
        for (index, (dtype, shape)) in [U8, U16, I16, F16, F32].into_iter().zip(shapes).enumerate() {
            let mut volume = Array::noise(rng, &shape, dtype);
            if dtype.is_float() {
                spoil(&mut volume, f64::NAN);
            }
            for (turn, taps) in [[9, 9, 9], [3, 7, 1], [2, 8, 5]].into_iter().enumerate() {
                let border = BORDERS[index % 4];
                let [z, y, x] =
                    [0, 1, 2].map(|axis| Line::centred(axis, random_weights(rng, taps[axis]), border));
                let filter =
                    Filter::separable(&x.weights, &y.weights).unwrap().with_depth(&z.weights).unwrap();
                let mut candidates =
                    Candidates::of_family(&device, if turn == 1 { "" } else { "volume_fma" });
                candidates.check(&volume, [dtype; 2], &filter.with_border(border), &volume.along(&[x, y, z]));
            }
        }
    }
}

#[test]
fn every_candidate_for_a_filter_per_image_keeps_the_bound() {
    for device in devices() {
        let (rng, mut candidates) = (&mut Rng::with_seed(5), Candidates::all(&device));
        for (dtype, shape) in [(U8, [40, 128, 3]), (U8, [32, 32, 4]), (U16, [40, 70, 1]), (F32, [40, 64, 2])]
        {
            let border = random_border(rng);
            let lines = [[1, 1], [3, 23], [23, 9], [7, 7], [19, 1]].map(|taps| blur(taps, border));
            let mut images = lines.each_ref().map(|_| Array::noise(rng, &shape, dtype));
            if dtype.is_float() {
                images.iter_mut().for_each(|image| spoil(image, f64::NAN));
            }
            let stack = |values: Vec<f64>| Array { shape: [&[5], &shape[..]].concat(), values };
            let batch = stack(images.iter().flat_map(|image| image.values.clone()).collect());
            let exact = stack(
                images.iter().zip(&lines).flat_map(|(image, lines)| image.along(lines).values).collect(),
            );
            candidates.run(
                &batch.on(&device, dtype),
                dtype,
                &lines.each_ref().map(separable),
                |got, name| exact.assert_bounds(got, dtype, batch.largest(&[border]), (name, border)),
            );
        }
    }
}

#[test]
fn the_first_candidate_is_the_pick_and_an_unlisted_name_is_refused() {
    let (image, filters) =
        (Array::noise(&mut Rng::with_seed(6), &[24, 64], F32), [Filter::gaussian(0.6).unwrap()]);
    for gpu in gpus() {
        let (src, mut dst) = (image.on(&gpu, F32), image.on(&gpu, F32));
        let listed = gpu.filter_candidates(src.view(), dst.view_mut().unwrap(), &filters).unwrap();
        assert!(listed.is_sorted_by_key(|candidate| candidate.microseconds));
        for family in ["general_fma_vector", "separable_fma_column", "two_pass_fma"] {
            assert!(listed.iter().any(|candidate| candidate.name.starts_with(family)), "{listed:?}");
        }
        let refusal =
            gpu.filter_with_candidate(src.view(), dst.view_mut().unwrap(), &filters, "general_mma_k2");
        assert_fails(refusal, ErrorKind::InvalidArgument, "`general_mma_k2` is not a candidate");
        assert_eq!(reals(Ok(dst.clone())), image.values, "listing and refusing write nothing");
        gpu.filter_with_candidate(src.view(), dst.view_mut().unwrap(), &filters, &listed[0].name).unwrap();
        assert_eq!(reals(Ok(dst)), reals(src.filter(&filters[0])));
    }
}
