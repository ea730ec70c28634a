//! Resizes against two plain passes.

use crate::{
    support::{
        Value, around, assert_fails, assert_same, assert_within, bound_for, cases, devices, each_sample,
        fast_devices, is_slow, noise, variants,
    },
    views::{Laid, reals},
};
use fastrand::Rng;
use ironwarp::{Alpha, Crop, DType, Device, Edges, ErrorKind, PassOrder, Resize, Resizer, Tensor};
use std::f64::consts::PI;

const METHODS: [Resize; 5] =
    [Resize::Nearest, Resize::Box, Resize::Bilinear, Resize::Bicubic, Resize::Lanczos];

/// One image's resize. Sizes are by y and x, and a crop is a start and an extent for each, which `f32` holds.
#[derive(Clone, Copy, Debug)]
struct Case {
    from: [usize; 2],
    to: [usize; 2],
    channels: usize,
    method: Resize,
    crop: Option<[[f64; 2]; 2]>,
    is_weighted: bool,
    is_mirrored: bool,
    is_down_first: bool,
}

impl Case {
    fn plain(from: [usize; 2], to: [usize; 2], channels: usize, method: Resize) -> Self {
        Self {
            from,
            to,
            channels,
            method,
            crop: None,
            is_weighted: false,
            is_mirrored: false,
            is_down_first: false,
        }
    }

    fn cropped(&self) -> Option<Crop> {
        self.crop.map(|[[y, height], [x, width]]| Crop { x, y, width, height })
    }

    fn resizer(&self) -> Resizer {
        let resizer = Resizer::new(self.to, self.method)
            .unwrap()
            .with_alpha(if self.is_weighted { Alpha::Weighted } else { Alpha::Independent })
            .with_edges(if self.is_mirrored { Edges::Mirrored } else { Edges::Dropped })
            .with_pass_order(if self.is_down_first { PassOrder::DownFirst } else { PassOrder::AcrossFirst });
        self.cropped().map_or(resizer, |crop| resizer.with_crop(crop))
    }

    fn is_unchanged(&self, axis: usize) -> bool {
        self.from[axis] == self.to[axis]
            && self.crop.is_none_or(|crop| crop[axis] == [0.0, self.from[axis] as f64])
    }

    /// Each output's positions and weights.
    fn weights(&self, axis: usize) -> Vec<Vec<(usize, f64)>> {
        let len = self.from[axis];
        let [start, extent] = self.crop.map_or([0.0, len as f64], |crop| crop[axis]);
        let scale = extent / self.to[axis] as f64;
        let sinc = |x: f64| if x == 0.0 { 1.0 } else { (PI * x).sin() / (PI * x) };
        let (support, filter): (f64, &dyn Fn(f64) -> f64) = match self.method {
            Resize::Bilinear => (1.0, &|x| 1.0 - x.abs()),
            Resize::Bicubic => (2.0, &|x| match x.abs() {
                x @ ..1.0 => (1.5 * x - 2.5) * x * x + 1.0,
                x => -0.5 * (((x - 5.0) * x + 8.0) * x - 4.0),
            }),
            Resize::Lanczos => (3.0, &|x| sinc(x) * sinc(x / 3.0)),
            _ => (0.5, &|_| 1.0),
        };
        let mut stepped = start + scale / 2.0;
        let output = |output: usize| {
            let centre = start + (output as f64 + 0.5) * scale;
            let nearest = if self.is_mirrored { centre } else { stepped };
            stepped += scale;
            if self.method == Resize::Nearest || self.is_unchanged(axis) {
                return vec![(nearest as usize, 1.0)];
            }
            let reach = support * scale.max(1.0);
            let mut weights = std::collections::BTreeMap::new();
            for position in (centre - reach + 0.5).floor() as i64..(centre + reach + 0.5).floor() as i64 {
                let x = (position as f64 - centre + 0.5) * (1.0 / scale.max(1.0));
                let folded = position.rem_euclid(2 * len as i64) as usize;
                if -support < x && x <= support && (self.is_mirrored || (0..len as i64).contains(&position)) {
                    *weights.entry(folded.min(2 * len - 1 - folded)).or_insert(0.0) += filter(x);
                }
            }
            let total: f64 = weights.values().sum();
            weights
                .into_iter()
                .map(|(position, weight)| (position, weight / total))
                .filter(|tap| tap.1 != 0.0)
                .collect()
        };
        (0..self.to[axis]).map(output).collect()
    }

    fn pass(&self, samples: &[f64], axis: usize, row_len: usize, is_fixed: bool) -> Vec<f64> {
        let inner = if axis == 0 { row_len } else { self.channels };
        let weights = self.weights(axis);
        let sum = |line: &[f64], taps: &[(usize, f64)], i: usize| {
            let weight =
                |weight: f64| if is_fixed { (weight * 4194304.0).round() / 4194304.0 } else { weight };
            let sum: f64 =
                taps.iter().map(|&(position, exact)| weight(exact) * line[position * inner + i]).sum();
            if is_fixed { (sum + 0.5).floor().clamp(0.0, 255.0) } else { sum }
        };
        let lines = samples.chunks(self.from[axis] * inner);
        lines
            .flat_map(|line| weights.iter().flat_map(move |taps| (0..inner).map(move |i| sum(line, taps, i))))
            .collect()
    }

    fn has_weights(&self) -> bool {
        self.is_weighted
            && matches!(self.channels, 2 | 4)
            && self.method != Resize::Nearest
            && !(self.is_unchanged(0) && self.is_unchanged(1))
    }

    fn check_image<T: Value>(&self, samples: &[T], got: &[T], device: &Device) {
        let (is_fixed, channels) = (T::TYPE == DType::U8, self.channels);
        let with_alpha = |values: &mut [f64], change: &dyn Fn(f64, f64) -> f64| {
            for pixel in values.chunks_mut(channels).filter(|_| self.has_weights()) {
                (0..channels - 1).for_each(|i| pixel[i] = change(pixel[i], pixel[channels - 1]));
            }
        };
        let mut values: Vec<f64> = samples.iter().map(|x| x.real()).collect();
        with_alpha(&mut values, &|colour, alpha| {
            if is_fixed { (colour * alpha / 255.0).round() } else { colour * alpha }
        });
        values = if self.is_down_first {
            self.pass(&self.pass(&values, 0, self.from[1] * channels, is_fixed), 1, 0, is_fixed)
        } else {
            self.pass(&self.pass(&values, 1, 0, is_fixed), 0, self.to[1] * channels, is_fixed)
        };
        with_alpha(&mut values, &|colour, alpha| match T::RANGE {
            _ if alpha == 0.0 => colour,
            _ if is_fixed => (255.0 * colour / alpha).floor(),
            range => colour / alpha.min(range.map_or(f64::MAX, |(_, most)| most as f64)),
        });
        assert_within(got, &values, if is_fixed { 0.0 } else { bound_for(samples) }, (device, T::TYPE, self));
    }

    /// Noise. The bounds are for colours beside an alpha that is not near 0.
    fn samples<T: Value>(&self, rng: &mut Rng, images: usize) -> Vec<T> {
        let mut samples: Vec<T> = noise(rng, images * self.from[0] * self.from[1] * self.channels);
        if self.has_weights() && T::TYPE != DType::U8 {
            let most = T::RANGE.map_or(100.0, |(_, most)| most as f64);
            samples
                .chunks_mut(self.channels)
                .for_each(|pixel| pixel[self.channels - 1] = T::of_real(most * (0.6 + 0.4 * rng.f64())));
        } else if T::RANGE.is_none() && rng.u8(..4) == 0 {
            let index = rng.usize(..samples.len());
            samples[index] = T::of_real(if rng.bool() { f64::NAN } else { f64::INFINITY });
        }
        samples
    }

    fn shape(&self, images: usize, size: [usize; 2]) -> [usize; 4] {
        [images, size[0], size[1], self.channels]
    }

    /// In random layouts, on the host or the device.
    fn check<T: Value>(&self, device: &Device, rng: &mut Rng, images: usize) {
        let samples = self.samples::<T>(rng, images);
        let src = Laid::new(device, rng, &self.shape(images, self.from), &samples);
        let mut dst = Laid::<T>::blank(device, rng, &self.shape(images, self.to));
        device.resize(src.view(), dst.view_mut(), &self.resizer()).unwrap();
        let got = dst.elements();
        for (samples, got) in samples.chunks(samples.len() / images).zip(got.chunks(got.len() / images)) {
            self.check_image(samples, got, device);
        }
    }

    /// Packed, on the device or on the host.
    fn check_packed<T: Value>(&self, device: &Device, rng: &mut Rng, is_on_host: bool) {
        let (samples, from, to) =
            (self.samples::<T>(rng, 1), self.shape(1, self.from), self.shape(1, self.to));
        let mut got = vec![T::of_real(0.0); to.iter().product()];
        if is_on_host {
            device.resize((&samples, from), (&mut got, to), &self.resizer()).unwrap();
        } else {
            got = device
                .tensor((&samples, from))
                .unwrap()
                .resize_with(&self.resizer())
                .unwrap()
                .to_vec()
                .unwrap();
        }
        self.check_image(&samples, &got, device);
    }
}

fn random_size(rng: &mut Rng, pixels: usize) -> [usize; 2] {
    let long = around(rng, &[8, 16, 32, 64, 128, 256, 512, 700], pixels / 3);
    let short = around(rng, &[8, 16, 32, 64], (pixels / long).max(1));
    if rng.u8(..3) == 0 { [long, short] } else { [short, long] }
}

fn random_crop(rng: &mut Rng, from: [usize; 2]) -> Option<[[f64; 2]; 2]> {
    let quarters = |rng: &mut Rng, len: usize| {
        let start = rng.usize(..4 * len);
        [start, rng.usize(1..=4 * len - start)].map(|quarters| quarters as f64 / 4.0)
    };
    rng.bool().then(|| from.map(|len| quarters(rng, len)))
}

fn random_case(rng: &mut Rng, samples: usize) -> Case {
    let channels = *rng.choice(&[1, 2, 3, 3, 4, 4, 7]).unwrap();
    let (from, mut to) = (random_size(rng, samples / channels), random_size(rng, samples / channels));
    (0..2).filter(|_| rng.u8(..8) == 0).for_each(|axis| to[axis] = from[axis].min(70));
    let (method, crop) = (*rng.choice(&METHODS).unwrap(), random_crop(rng, from));
    Case {
        from,
        to,
        channels,
        method,
        crop,
        is_weighted: rng.bool(),
        is_mirrored: rng.u8(..4) == 0,
        is_down_first: rng.bool(),
    }
}

#[test]
fn random_resizes_keep_their_bounds() {
    fn check<T: Value>(device: &Device) {
        for seed in cases(device, if T::TYPE == DType::U8 { 40 } else { 10 }) {
            let mut rng = Rng::with_seed(seed * 10 + T::TYPE as u64);
            let (case, images) =
                (random_case(&mut rng, if is_slow(device) { 4000 } else { 20_000 }), 1 + rng.usize(..5) / 4);
            case.check::<T>(device, &mut rng, images);
        }
    }
    for device in variants() {
        each_sample!(check(&device));
    }
}

/// These take several chunks, several steps, sums in `f64`, and at last more shared memory than there is.
#[test]
fn great_scales_keep_their_bounds() {
    fn check<T: Value>(device: &Device) {
        let mut rng = Rng::with_seed(3);
        for (from, to, channels) in [
            ([20, 24], [18, 20], 1),
            ([250, 300], [11, 13], 3),
            ([3, 9000], [2, 2], 4),
            ([3000, 3], [1, 1], 1),
            ([2, 3], [70, 600], 1),
        ] {
            for is_down_first in [false, true].into_iter().take(if T::TYPE == DType::U8 { 2 } else { 1 }) {
                Case { is_down_first, ..Case::plain(from, to, channels, Resize::Lanczos) }
                    .check_packed::<T>(device, &mut rng, false);
            }
        }
    }
    for device in devices() {
        each_sample!(check(&device));
    }
}

#[test]
fn large_and_tall_images_are_right_across_their_bands_and_segments() {
    let mut rng = Rng::with_seed(4);
    for device in fast_devices("an image of several bands") {
        for (from, to) in [
            ([1500, 1024], [700, 500]),
            ([500, 400], [1100, 1300]),
            ([150_000, 5], [70_001, 3]),
            ([200_000, 8], [20, 3]),
        ] {
            for (is_on_host, method) in
                [(true, Resize::Bicubic), (false, Resize::Lanczos), (true, Resize::Box)]
            {
                let case = Case { is_down_first: rng.bool(), ..Case::plain(from, to, 3, method) };
                case.check_packed::<u8>(&device, &mut rng, is_on_host);
                Case { channels: 1, ..case }.check_packed::<f32>(&device, &mut rng, is_on_host);
            }
        }
    }
}

#[test]
fn a_batch_of_any_sizes_is_each_image_resized_alone() {
    fn check<T: Value>(device: &Device) {
        for seed in cases(device, 2) {
            let mut rng = Rng::with_seed(seed);
            let channels = rng.usize(1..=4);
            let resizer =
                Resizer::new([rng.usize(1..40), rng.usize(1..40)], METHODS[seed as usize % 5 / 2 + 2])
                    .unwrap();
            let mut image = |_| {
                let from = random_size(&mut rng, 1500);
                let case = Case {
                    crop: random_crop(&mut rng, from),
                    ..Case::plain(from, resizer.size(), channels, Resize::Box)
                };
                let samples = noise::<T>(&mut rng, from[0] * from[1] * channels);
                (
                    device.tensor((&samples, [from[0], from[1], channels])).unwrap(),
                    case.cropped(),
                    bound_for(&samples),
                )
            };
            let images: Vec<_> = (0..4).map(&mut image).collect();
            // The last is the first again, and a flipped one cannot be read as it lies.
            let mut sources: Vec<_> =
                images.iter().chain(&images[..1]).map(|(image, crop, _)| (image.view(), *crop)).collect();
            if seed % 4 == 1 {
                sources[1].0 = sources[1].0.flip(1).unwrap();
            }
            let batch = device.resize_batch(&sources, &resizer).unwrap();
            for (index, &(source, crop)) in sources.iter().enumerate() {
                let alone = device
                    .tensor(source)
                    .unwrap()
                    .resize_with(&crop.map_or(resizer, |crop| resizer.with_crop(crop)))
                    .unwrap();
                let bound = if T::TYPE == DType::U8 { 0.0 } else { images[index % 4].2 };
                let got: Vec<T> = batch.select(0, index).unwrap().to_vec().unwrap();
                assert_within(&got, &reals(Ok(alone)), bound, (device, seed, index));
            }
        }
    }
    for device in devices() {
        each_sample!(check(&device));
    }
}

#[test]
fn an_invisible_pixel_lends_no_colour() {
    let resizer = Resizer::new([1, 1], Resize::Box).unwrap().with_alpha(Alpha::Weighted);
    for device in devices() {
        let bytes =
            device.tensor((&[255_u8, 0, 100, 255], [1, 2, 2])).unwrap().resize_with(&resizer).unwrap();
        assert_eq!(bytes.to_vec::<u8>().unwrap(), [99, 128]);
        let floats = device.tensor((&[f32::NAN, 0.0, 0.25, 1.0, 9.0, 0.0, 9.0, 0.0], [2, 1, 2, 2])).unwrap();
        assert_same(
            &floats.resize_with(&resizer).unwrap().to_vec().unwrap(),
            &[0.25_f32, 0.5, 0.0, 0.0],
            &device,
        );
    }
}

#[test]
fn a_wrong_size_or_crop_is_an_error_and_leaves_the_output_alone() {
    use ErrorKind::*;
    assert_fails(Resizer::new([5, 0], Resize::Box), InvalidArgument, "0x5");
    assert_fails(Resizer::new([1 << 31, 1], Resize::Box), TooLarge, "2^30");
    assert_fails("cubic".parse::<Resize>(), InvalidArgument, "bicubic");
    let resizer = Resizer::new([2, 2], Resize::Bilinear).unwrap();
    for device in devices() {
        let (image, mut out) = (Tensor::zeros(&device, [4, 6], DType::U8).unwrap(), [7_u8; 8]);
        let crops = [[0.0, 6.5], [-1.0, 2.0], [1.0, 0.0], [f64::NAN, 1.0], [0.0, f64::INFINITY]];
        for crop in crops.map(|[x, width]| Crop { x, y: 0.0, width, height: 4.0 }) {
            assert_fails(
                device.resize(&image, (&mut out[..4], [2, 2]), &resizer.with_crop(crop)),
                InvalidArgument,
                "6x4",
            );
            let sources = [(image.view(), None), (image.view(), Some(crop))];
            assert_fails(
                device.resize_batch_into(&sources, &resizer, (&mut out, [2, 2, 2])),
                InvalidArgument,
                "image 1 of the batch",
            );
        }
        assert_fails(device.resize(&image, (&mut out, [2, 4]), &resizer), Mismatch, "[2, 2]");
        assert_eq!(out, [7; 8]);

        let colour = Tensor::zeros(&device, [4, 6, 3], DType::U8).unwrap();
        assert_fails(
            device.resize_batch(&[(image.view(), None), (colour.view(), None)], &resizer),
            Mismatch,
            "[4, 6, 3]",
        );
        assert_fails(device.resize_batch(&[], &resizer), InvalidArgument, "at least one");
        assert_fails(image.slice(0, ..0).unwrap().resize_with(&resizer), InvalidArgument, "no pixels");
        assert_fails(image.select(0, 0).unwrap().resize_with(&resizer), InvalidArgument, "rows and columns");
        assert_fails(image.convert(DType::I32).unwrap().resize_with(&resizer), Unsupported, "not i32");
    }
}
