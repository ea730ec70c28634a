//! Filters against the oracle, at sizes around every tile edge, with guard samples around the output.

use crate::{
    oracle::{Recipe, Weights, gaussian},
    support::{Value, assert_fails, assert_same, cases, devices, fast_devices, is_slow, noise, variants},
};
use fastrand::Rng;
use ironwarp::{
    Alpha, Border, Device, ErrorKind, Filter, Gaussian, Image, ImageMut, IntoView, IntoViewMut, Layout,
    Sample, Slice, SliceMut,
};

pub const BORDERS: [Border; 5] =
    [Border::Replicate, Border::Symmetric, Border::Reflect101, Border::Wrap, Border::Constant(93.0)];

/// The greatest level of an integer type, and the promised bound.
pub fn bound<T: Value>() -> (Option<f64>, f64) {
    let top = T::RANGE.map(|(_, top)| top as f64);
    (top, [0.75, 1.0, 1e-5, 1e-12][size_of::<T>().ilog2() as usize])
}

pub fn reals<T: Value>(samples: &[T]) -> Vec<f64> {
    samples.iter().map(|sample| sample.real()).collect()
}

/// Filters a packed image in host memory.
#[inline(never)]
pub fn apply<T: Sample + Value>(
    device: &Device,
    image: &[T],
    [width, height, channels]: [usize; 3],
    filter: &Filter,
) -> Vec<T> {
    let (layout, mut out) = (Layout::new(width, height, channels), vec![T::of_real(1.0); image.len()]);
    device
        .filter(Image::new(image, layout).unwrap(), ImageMut::new(&mut out, layout).unwrap(), filter)
        .unwrap();
    out
}

/// Noise on top of black and white blocks, so that a wide blur still spans the range.
fn picture<T: Value>(rng: &mut Rng, [width, height, channels]: [usize; 3], positive: bool) -> Vec<T> {
    let (block, top, seed) = (rng.usize(1..60), T::RANGE.map_or(100.0, |(_, top)| top as f64), rng.u64(..));
    let sample = |i: usize| {
        let cell = (i / channels % width / block * 999 + i / channels / width / block) * 4 + i % channels;
        match Rng::with_seed(seed ^ cell as u64).u8(..4) {
            0 => T::of_real(0.0),
            1 => T::of_real(top),
            _ if positive => T::of_real(T::random(rng).real().abs()),
            _ => T::random(rng),
        }
    };
    (0..width * height * channels).map(sample).collect()
}

/// A layout with random gaps, and its first sample.
fn scatter(
    rng: &mut Rng,
    [width, height, channels]: [usize; 3],
    images: usize,
    aligned: bool,
) -> (Layout, usize) {
    let row = width * channels;
    let (stride, first) = match rng.u8(..5) {
        _ if aligned => (row.next_multiple_of(16), 16),
        0 | 1 => (row, 16),
        2 => (row.next_multiple_of(16), 32),
        3 => (row.next_multiple_of(4) + 4, 4),
        _ => (row + rng.usize(..19), rng.usize(1..19)),
    };
    let gap = if rng.bool() { 0 } else { rng.usize(..5) * stride };
    (
        Layout::new(width, height, channels)
            .with_row_stride(stride)
            .with_images(images)
            .with_image_stride(stride * height + gap),
        first,
    )
}

fn places(layout: Layout, first: usize) -> impl Iterator<Item = usize> {
    let rows = (0..layout.images()).flat_map(move |image| {
        (0..layout.height()).map(move |y| image * layout.image_stride() + y * layout.row_stride())
    });
    rows.flat_map(move |row| first + row..first + row + layout.width() * layout.channels())
}

/// Filters random images in random layouts and kinds of memory, and checks every sample and every guard. A GPU
/// runs a random one of its candidates.
fn check<T: Sample + Value>(
    device: &Device,
    rng: &mut Rng,
    shape: [usize; 3],
    images: usize,
    recipe: &Recipe,
) {
    check_in::<T>(device, rng, shape, images, recipe, "", false)
}

/// As [`check`], with a candidate of this `family` if the GPU lists one. If `aligned`, both images are buffers whose rows start at multiples of 16.
fn check_in<T: Sample + Value>(
    device: &Device,
    rng: &mut Rng,
    shape: [usize; 3],
    images: usize,
    recipe: &Recipe,
    family: &str,
    aligned: bool,
) {
    let pictures: Vec<Vec<T>> = (0..images).map(|_| picture(rng, shape, recipe.weighs(shape[2]))).collect();
    let ((src_layout, src_first), (dst_layout, dst_first)) =
        (scatter(rng, shape, images, aligned), scatter(rng, shape, images, aligned));
    let mut src = noise::<T>(rng, src_first + src_layout.samples());
    places(src_layout, src_first).zip(pictures.iter().flatten()).for_each(|(at, sample)| src[at] = *sample);
    let guards = noise::<T>(rng, dst_first + dst_layout.samples() + 40);

    let (mut host, mut buffer, mut pinned) =
        (guards.clone(), device.upload(&guards).unwrap(), device.pinned(guards.len()).unwrap());
    let (src_buffer, mut src_pinned) = (device.upload(&src).unwrap(), device.pinned(src.len()).unwrap());
    device.copy(&guards, &mut pinned).and(device.copy(&src, &mut src_pinned)).unwrap();
    let kinds = if aligned { (2, 2) } else { (rng.usize(..6).min(2), rng.usize(..6).min(2)) };
    let from = [Slice::from(&src), Slice::from(&src_pinned), Slice::from(&src_buffer)][kinds.0];
    let to = [SliceMut::from(&mut host), SliceMut::from(&mut pinned), SliceMut::from(&mut buffer)]
        .into_iter()
        .nth(kinds.1)
        .unwrap();
    let (from, filters) =
        (Image::new(from.slice(src_first..).unwrap(), src_layout).unwrap(), [recipe.filter()]);
    let mut to = ImageMut::new(to.slice(dst_first..).unwrap(), dst_layout).unwrap().into_view_mut().unwrap();
    let from = from.into_view().unwrap();
    let listed = device.filter_candidates(from, (&mut to).into_view_mut().unwrap(), &filters).unwrap();
    // Candidates between copies are many and alike, and an FFT's one tile is too large for a slow GPU.
    let takes_copies = rng.u8(..4) == 0 && family.is_empty();
    let names: Vec<String> = (listed.into_iter().map(|candidate| candidate.name))
        .filter(|name| name.contains(family) && (takes_copies || !name.contains("reformat")))
        .filter(|name| !(name.contains("fft") && is_slow(device)))
        .collect();
    let forced = rng.fork().choice(names);
    match &forced {
        Some(name) => device.filter_with_candidate(from, to, &filters, name).unwrap(),
        None => device.filter_view(from, to, &filters[0]).unwrap(),
    }
    let mut out =
        [host, pinned.read().unwrap().to_vec(), buffer.to_vec().unwrap()].into_iter().nth(kinds.1).unwrap();

    let (size, set, ty) = (recipe.filter().size(), device.instruction_set(), std::any::type_name::<T>());
    let what = format!(
        "{device} {set:?} {forced:?} {ty} {size:?} {:?} {:?} {:?} {kinds:?} {src_layout:?}+{src_first}",
        recipe.anchor, recipe.border, recipe.alpha
    );
    let got: Vec<f64> =
        places(dst_layout, dst_first).map(|at| std::mem::replace(&mut out[at], guards[at]).real()).collect();
    assert_same(&out, &guards, ("a guard was written", &what));
    let (top, bound) = bound::<T>();
    for (picture, got) in pictures.iter().zip(got.chunks(pictures[0].len())) {
        recipe.check(&reals(picture), shape, got, top, bound).unwrap_or_else(|why| panic!("{what}: {why}"));
    }
}

/// A size at or next to the edge of some tile.
fn extent(rng: &mut Rng, most: usize) -> usize {
    let edge = *rng.choice(&[1, 2, 4, 8, 16, 32, 48, 64, 96, 120, 128, 248, 256, 384, 512]).unwrap();
    if edge > most { rng.usize(1..=most) } else { (edge + rng.usize(..3)).max(2) - 1 }
}

fn radius(rng: &mut Rng) -> usize {
    *rng.choice(&[0, 1, 1, 2, 3, 4, 6, 7, 8, 9, 12, 16, 17, 24, 25, 32, 33, 40, 41, 48, 65, 130]).unwrap()
}

fn random_recipe(rng: &mut Rng, gain: f64) -> Recipe {
    let signed = |rng: &mut Rng, len: usize, gain: f64| -> Vec<f64> {
        (0..len).map(|_| (rng.f64() - 0.4) * 2.0 * gain / len as f64).collect()
    };
    let (width, height) = (rng.usize(1..18), rng.usize(1..18));
    let blur = |rng: &mut Rng| {
        let radius = radius(rng);
        gaussian(radius as f64 / 3.0 + 0.2, radius)
    };
    let kind = rng.u8(..8);
    let mut recipe = match kind {
        0 => Recipe::separable(signed(rng, width, gain), signed(rng, height, 1.0)),
        1 => Recipe {
            weights: Weights::Dense(width, signed(rng, width * height, gain)),
            ..Recipe::separable(vec![0.0; width], vec![0.0; height])
        },
        2 => Recipe::separable(vec![1.0 / width as f64; width], vec![1.0 / height as f64; height]),
        3 | 4 => Recipe::separable(blur(rng), blur(rng)),
        _ => Recipe::gaussian(radius(rng) as f64 / 3.0 - 0.01 + rng.f64() * 0.02 + 0.011),
    };
    if rng.u8(..4) == 0 {
        let (width, height) = recipe.filter().size();
        recipe.anchor = (rng.usize(..width), rng.usize(..height));
    }
    recipe.border = if rng.u8(..12) == 0 { Border::Constant(0.5) } else { *rng.choice(&BORDERS).unwrap() };
    if kind > 1 && rng.bool() && recipe.filter().size() != (1, 1) {
        recipe.alpha = Alpha::Weighted;
    }
    recipe
}

fn random_cases<T: Sample + Value>(few: u64) {
    for device in variants() {
        for seed in cases(&device, few) {
            let rng = &mut Rng::with_seed(seed);
            let (width, height) = if rng.bool() {
                (extent(rng, 520), extent(rng, 40))
            } else {
                (extent(rng, 70), extent(rng, 130))
            };
            let (shape, images) = ([width, height, rng.usize(1..=4)], if rng.u8(..6) == 0 { 3 } else { 1 });
            let recipe = random_recipe(rng, if T::RANGE.is_some() { 4.0 } else { 1.0 });
            check::<T>(&device, rng, shape, images, &recipe);
        }
    }
}

#[test]
fn random_u8_filters_keep_the_bound() {
    random_cases::<u8>(300);
}

#[test]
fn random_u16_filters_keep_the_bound() {
    random_cases::<u16>(60);
}

#[test]
fn random_f32_filters_keep_the_bound() {
    random_cases::<f32>(60);
}

#[test]
fn random_f64_filters_keep_the_bound() {
    random_cases::<f64>(60);
}

/// Weights that cancel lose everything in `f32` sums.
#[test]
fn huge_weights_keep_the_bound() {
    fn run<T: Sample + Value>(device: &Device) {
        let (shape, (top, bound)) = ([37, 21, 3], bound::<T>());
        let image: Vec<T> = (0..37 * 21 * 3).map(|i| T::of_real((200 + i / 111) as f64)).collect();
        let separable = Recipe::separable(vec![1e7, 0.7, -1e7], vec![0.5, 0.25]);
        for recipe in [
            Recipe { weights: Weights::Dense(3, vec![1e7, 0.3, -1e7, 0.1, 0.2, 0.3]), ..separable.clone() },
            separable,
        ] {
            recipe
                .check(
                    &reals(&image),
                    shape,
                    &reals(&apply(device, &image, shape, &recipe.filter())),
                    top,
                    bound,
                )
                .unwrap();
        }
    }
    for device in devices() {
        run::<u8>(&device);
        run::<u16>(&device);
        run::<f32>(&device);
    }
}

#[test]
fn filters_of_3_to_7_taps_keep_the_bound_at_the_ends_of_aligned_rows() {
    fn run<T: Sample + Value>(device: &Device, rng: &mut Rng) {
        for (size, channels) in
            [3, 5, 7].into_iter().flat_map(|size| (1..=4).map(move |channels| (size, channels)))
        {
            let weights = Weights::Dense(
                size,
                (0..size * size).map(|_| (rng.f64() - 0.3) * 3.0 / (size * size) as f64).collect(),
            );
            let blur = Recipe {
                border: *rng.choice(&BORDERS).unwrap(),
                ..Recipe::separable(gaussian(1.0, size / 2), gaussian(2.0, size / 2))
            };
            for recipe in [Recipe { weights, ..blur.clone() }, blur] {
                check::<T>(device, rng, [144, 37, channels], 1, &recipe);
                let just_past_a_warp = 520 / channels / size_of::<T>() + rng.usize(..20);
                for width in [rng.usize(3..12), rng.usize(12..40), just_past_a_warp] {
                    let shape = [width, rng.usize(3..22), channels];
                    let recipe = Recipe { border: *rng.choice(&BORDERS).unwrap(), ..recipe.clone() };
                    check_in::<T>(device, rng, shape, 1 + width % 2, &recipe, "fma_vector", true);
                }
            }
        }
    }
    for device in devices() {
        let rng = &mut Rng::with_seed(6);
        run::<u8>(&device, rng);
        run::<u16>(&device, rng);
        run::<f32>(&device, rng);
        run::<f64>(&device, rng);
    }
}

#[test]
fn every_length_of_a_register_tiles_last_group_of_taps_keeps_the_bound() {
    fn run<T: Sample + Value>(device: &Device, rng: &mut Rng) {
        for (i, taps) in (9..=17).chain([49, 96]).enumerate() {
            let mut line = |len: usize| (0..len).map(|_| (rng.f64() - 0.2) * 2.0 / len as f64).collect();
            let recipe =
                Recipe { border: BORDERS[i % 5], ..Recipe::separable(line(taps), line(9 + i * 2 % 9)) };
            let channels = 1 + i % 4;
            let shape = [(420 + 4 * taps) / channels + rng.usize(..9), 34 + rng.usize(..16), channels];
            check_in::<T>(device, rng, shape, 1, &recipe, "fma_regtile", false);
            let (width, height) = (1 + i % 3 * 3, 7 + i);
            let weights =
                (0..width * height).map(|_| (rng.f64() - 0.2) * 2.0 / (width * height) as f64).collect();
            let general = Recipe {
                weights: Weights::Dense(width, weights),
                border: BORDERS[(i + 1) % 5],
                ..Recipe::separable(vec![0.0; width], vec![0.0; height])
            };
            check_in::<T>(device, rng, shape, 1, &general, "fma_regtile", false);
        }
    }
    for device in devices() {
        let rng = &mut Rng::with_seed(7);
        run::<u8>(&device, rng);
        run::<u16>(&device, rng);
        run::<f32>(&device, rng);
    }
}

#[test]
fn images_larger_than_a_chunk_keep_the_bound_across_bands() {
    for device in devices() {
        let rng = &mut Rng::with_seed(2);
        for border in BORDERS {
            let recipe =
                Recipe { border, anchor: (1, 1), ..Recipe::separable(gaussian(1.0, 1), gaussian(2.0, 3)) };
            for (height, images) in [(700, 1), (450, 2), (40, 20)] {
                check::<f64>(&device, rng, [50, height, 4], images, &recipe);
            }
        }
    }
}

#[test]
fn large_images_keep_the_bound() {
    for device in fast_devices("a sweep of megapixel images") {
        let rng = &mut Rng::with_seed(3);
        for (i, sigma) in [0.3, 2.0, 4.0, 8.0, 13.0, 32.0].into_iter().enumerate() {
            let recipe = Recipe {
                border: BORDERS[i % 5],
                alpha: [Alpha::Independent, Alpha::Weighted][i % 2],
                ..Recipe::gaussian(sigma)
            };
            check::<u8>(&device, rng, [1920 - i % 2, 500, 4 - i % 4], 1, &recipe);
            check::<f32>(&device, rng, [1500, 700, 1], 1, &recipe);
        }
        // Past the 65,535 blocks of a grid's y and z.
        check::<u16>(&device, rng, [2, 1_100_000, 1], 1, &Recipe::gaussian(0.6));
        check::<u8>(&device, rng, [3, 2, 1], 70_000, &Recipe::gaussian(0.6));
        let longest = Recipe::separable(gaussian(1365.0, 4096), vec![1.0]);
        check::<u8>(&device, rng, [9000, 2, 1], 1, &longest);
        check::<u16>(&device, rng, [2, 9000, 1], 1, &Recipe::separable(vec![1.0], vec![1.0 / 8193.0; 8193]));
    }
}

#[test]
fn u8_noise_is_not_biased() {
    for device in devices() {
        let shape = if is_slow(&device) { [128, 64, 4] } else { [512, 256, 4] };
        let mut rng = Rng::with_seed(4);
        let image: Vec<u8> = (0..shape.iter().product()).map(|_| rng.u8(128..)).collect();
        for sigma in [0.25, 0.5, 0.8, 1.0, 2.0, 3.0, 4.0, 8.0, 15.0] {
            let exact = Recipe::gaussian(sigma).apply(&reals(&image), shape);
            let got = apply(&device, &image, shape, &Filter::gaussian(sigma).unwrap());
            let mean = got.iter().zip(&exact).map(|(got, exact)| got.real() - exact).sum::<f64>()
                / exact.len() as f64;
            assert!(mean.abs() <= 0.05, "{device}, sigma {sigma}: {mean}");
        }
    }
}

#[test]
fn nan_and_infinity_stay_within_their_windows() {
    fn run<T: Sample + Value>(device: &Device, recipe: &Recipe, channels: usize) {
        let (shape, (top, bound)) = ([300, 40, channels], bound::<T>());
        let mut image = noise::<T>(&mut Rng::with_seed(5), 300 * 40 * channels);
        (image[(20 * 300 + 150) * channels], image[1]) = (T::of_real(f64::NAN), T::of_real(f64::INFINITY));
        recipe
            .check(&reals(&image), shape, &reals(&apply(device, &image, shape, &recipe.filter())), top, bound)
            .unwrap();
    }
    let dense = Recipe {
        weights: Weights::Dense(2, vec![0.1, 0.2, 0.3, 0.4]),
        ..Recipe::separable(vec![0.0; 2], vec![0.0; 2])
    };
    for device in variants() {
        for recipe in [
            Recipe::gaussian(0.3),
            Recipe::gaussian(0.6),
            Recipe::gaussian(2.0),
            Recipe::separable(gaussian(40.0, 135), vec![0.5; 2]),
            dense.clone(),
            Recipe {
                weights: Weights::Dense(2, (1..=20).map(|i| f64::from(i) / 200.0).collect()),
                ..Recipe::separable(vec![0.0; 2], vec![0.0; 10])
            },
        ] {
            for channels in [1, 2] {
                run::<f32>(&device, &recipe, channels);
                run::<f64>(&device, &recipe, channels);
            }
        }
    }
}

#[test]
fn the_bits_do_not_depend_on_the_run_or_the_threads() {
    for device in devices() {
        let shape = if is_slow(&device) { [200, 180, 4] } else { [1000, 700, 4] };
        let (image, filter) =
            (noise::<f32>(&mut Rng::with_seed(6), shape.iter().product()), Filter::gaussian(1.0).unwrap());
        let first = apply(&device, &image, shape, &filter);
        for threads in [1, 3, 7] {
            assert_same(
                &apply(&device.clone().with_threads(threads).unwrap(), &image, shape, &filter),
                &first,
                (&device, threads),
            );
        }
    }
}

#[test]
fn a_crop_is_filtered_alone_and_its_neighbours_are_kept() {
    for device in devices() {
        let (layout, mut out) = (Layout::new(4, 3, 1), device.upload(&[9_u8; 12]).unwrap());
        let image = device.upload(&[200, 200, 200, 200, 200, 10, 30, 200, 200, 200, 200, 200]).unwrap();
        let from = Image::new(&image, layout).unwrap().crop(1, 1, 2, 1).unwrap();
        device
            .filter(
                from,
                ImageMut::new(&mut out, layout).unwrap().crop(2, 0, 2, 1).unwrap(),
                &Filter::box_blur(3, 3).unwrap(),
            )
            .unwrap();
        assert_eq!(out.to_vec().unwrap(), [9, 9, 17, 23, 9, 9, 9, 9, 9, 9, 9, 9]);
    }
}

#[test]
fn bad_parameters_are_typed_errors_and_leave_the_output_alone() {
    use ErrorKind::{InvalidArgument, Mismatch, TooLarge};
    for sigma in [-1.0, f64::NAN, f64::INFINITY] {
        assert_fails(Filter::gaussian(sigma), InvalidArgument, "sigma");
    }
    assert_fails(Filter::gaussian(1366.0), TooLarge, "4096");
    assert_fails(Gaussian::new(1.0).with_radii(1, usize::MAX).build::<u8>(), TooLarge, "4096");
    assert_fails(Filter::box_blur(usize::MAX, 1), TooLarge, "4096");
    assert_fails(Filter::box_blur(0, 1), InvalidArgument, "at least one");
    assert_fails(Filter::correlation(256, 1, &[0.0; 256]), TooLarge, "255x255");
    assert_fails(Filter::correlation(2, 2, &[0.0; 3]), Mismatch, "4 weights");
    assert_fails(Filter::convolution(1, 1, &[f64::NAN]), InvalidArgument, "finite");
    assert_fails(Filter::box_blur(3, 3).unwrap().with_anchor(3, 0), InvalidArgument, "anchor");

    let (image, layout) = ([0_u8; 12], Layout::new(4, 3, 1));
    assert_fails(Image::new(&image, Layout::new(1, 1, 5)), InvalidArgument, "channels");
    assert_fails(Image::new(&image, layout.with_row_stride(3)), InvalidArgument, "stride");
    assert_fails(Image::new(&image, layout.with_row_stride(usize::MAX)), Mismatch, "needs");
    assert_fails(Image::new(&image, layout.with_images(2)), Mismatch, "24 samples");
    assert_fails(Image::new(&image, Layout::new(usize::MAX, 2, 2)), TooLarge, "limit");
    assert_fails(Image::new(&image, layout).unwrap().crop(3, 0, 2, 1), InvalidArgument, "crop");
    for device in devices() {
        let (from, blur, mut out) =
            (Image::new(&image, layout).unwrap(), Filter::gaussian(1.0).unwrap(), [7_u8; 12]);
        assert_fails(
            device.filter(from, ImageMut::new(&mut out, Layout::new(3, 4, 1)).unwrap(), &blur),
            Mismatch,
            "[3, 4, 1, 1]",
        );
        let endless = blur.with_border(Border::Constant(f64::INFINITY));
        assert_fails(
            device.filter(from, ImageMut::new(&mut out, layout).unwrap(), &endless),
            InvalidArgument,
            "finite",
        );
        assert_eq!(out, [7; 12]);
    }
}
