//! Rank filters against sorting each window.

use crate::{
    oracle::source,
    support::{
        Value, around, assert_fails, assert_same, cases, devices, each_sample, fast_devices, is_slow, noise,
        random_border, variants,
    },
    views::Laid,
};
use fastrand::Rng;
use ironwarp::{Border, DType, Device, ErrorKind, Footprint, RankFilter, Tensor};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Pick {
    Rank(usize),
    Median,
    Dilation,
    Erosion,
    Opening,
    Closing,
}

/// A filter and its images, described apart from the library's own types. Sizes are by z, y and x.
#[derive(Clone, Debug)]
struct Case {
    images: usize,
    lengths: [usize; 3],
    channels: usize,
    is_volume: bool,
    size: [usize; 3],
    anchor: [usize; 3],
    /// Empty for a whole box.
    places: Vec<bool>,
    pick: Pick,
    border: Border,
}

impl Case {
    fn flat(
        [height, width, channels]: [usize; 3],
        [down, across]: [usize; 2],
        pick: Pick,
        border: Border,
    ) -> Self {
        let (size, places) = ([1, down, across], Vec::new());
        Self {
            images: 1,
            lengths: [1, height, width],
            channels,
            is_volume: false,
            size,
            anchor: size.map(|n| n / 2),
            places,
            pick,
            border,
        }
    }

    fn shape(&self) -> Vec<usize> {
        [&[self.images], &self.lengths[usize::from(!self.is_volume)..], &[self.channels]].concat()
    }

    fn filter(&self) -> RankFilter {
        let first = usize::from(!self.is_volume);
        let size = &self.size[first..];
        let footprint =
            if self.places.is_empty() { Footprint::full(size) } else { Footprint::new(size, &self.places) };
        let footprint = footprint.unwrap().with_anchor(&self.anchor[first..]).unwrap();
        let filter = match self.pick {
            Pick::Rank(rank) => RankFilter::rank(footprint, rank).unwrap(),
            Pick::Median => RankFilter::median(footprint),
            Pick::Dilation => RankFilter::dilation(footprint),
            Pick::Erosion => RankFilter::erosion(footprint),
            Pick::Opening => RankFilter::opening(footprint),
            Pick::Closing => RankFilter::closing(footprint),
        };
        filter.with_border(self.border)
    }

    /// From each output to the places of its window.
    fn offsets(&self) -> Vec<[i64; 3]> {
        let [depth, height, width] = self.size;
        let offset = |i: usize| {
            let place = [i / (height * width), i / width % height, i % width];
            [0, 1, 2].map(|axis| place[axis] as i64 - self.anchor[axis] as i64)
        };
        (0..depth * height * width).filter(|&i| self.places.get(i) != Some(&false)).map(offset).collect()
    }

    fn expected(&self, samples: &[f64], fill: f64, pick: Pick) -> Vec<f64> {
        let offsets = self.offsets();
        let (rank, sign) = match pick {
            Pick::Opening => {
                return self.expected(&self.expected(samples, fill, Pick::Erosion), fill, Pick::Dilation);
            }
            Pick::Closing => {
                return self.expected(&self.expected(samples, fill, Pick::Dilation), fill, Pick::Erosion);
            }
            Pick::Rank(rank) => (rank, 1),
            Pick::Median => (offsets.len() / 2, 1),
            Pick::Erosion => (0, 1),
            Pick::Dilation => (offsets.len() - 1, -1),
        };
        let ([depth, height, width], channels) = (self.lengths, self.channels);
        let mut window = Vec::new();
        let output = |i: usize| {
            let pixel = i / channels;
            let (image, at) = (
                pixel / (depth * height * width),
                [pixel / (height * width) % depth, pixel / width % height, pixel % width],
            );
            let sample = |offset: &[i64; 3]| {
                let along = |axis: usize| {
                    source(at[axis] as i64 + sign * offset[axis], self.lengths[axis] as i64, self.border)
                };
                Some(
                    samples[(((image * depth + along(0)?) * height + along(1)?) * width + along(2)?)
                        * channels
                        + i % channels],
                )
            };
            window.clear();
            window.extend(offsets.iter().map(|offset| sample(offset).unwrap_or(fill)));
            if window.iter().any(|x| x.is_nan()) {
                f64::NAN
            } else {
                *window.select_nth_unstable_by(rank, f64::total_cmp).1
            }
        };
        (0..samples.len()).map(output).collect()
    }

    /// Noise, with many ties half the time, and for floats now and then what is not finite.
    fn samples<T: Value>(&self, rng: &mut Rng) -> Vec<T> {
        let mut samples: Vec<T> = noise(rng, self.shape().iter().product());
        let len = samples.len();
        if rng.bool() {
            (0..len).for_each(|i| samples[i] = samples[rng.usize(..len.min(5))]);
        }
        for odd in [f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0, 1e-42] {
            if T::RANGE.is_none() && rng.u8(..4) == 0 {
                samples[rng.usize(..len)] = T::of_real(odd);
            }
        }
        samples
    }

    fn answer<T: Value>(&self, samples: &[T]) -> Vec<T> {
        let fill = if let Border::Constant(fill) = self.border { T::of_real(fill).real() } else { 0.0 };
        let reals: Vec<f64> = samples.iter().map(|x| x.real()).collect();
        self.expected(&reals, fill, self.pick).into_iter().map(T::of_real).collect()
    }

    /// In random layouts, on the host or the device.
    fn check<T: Value>(&self, device: &Device, rng: &mut Rng) {
        let (shape, samples) = (self.shape(), self.samples::<T>(rng));
        let (src, mut dst) =
            (Laid::new(device, rng, &shape, &samples), Laid::<T>::blank(device, rng, &shape));
        device.rank_filter(src.view(), dst.view_mut(), &self.filter()).unwrap();
        assert_same(&dst.elements(), &self.answer(&samples), (device, T::TYPE, self));
    }

    /// Packed, on the device or on the host.
    fn check_packed<T: Value>(&self, device: &Device, rng: &mut Rng, is_on_host: bool) {
        let (shape, samples) = (self.shape(), self.samples::<T>(rng));
        let mut got = samples.clone();
        if is_on_host {
            device.rank_filter((&samples, &shape), (&mut got, &shape), &self.filter()).unwrap();
        } else {
            got = device
                .tensor((&samples, &shape))
                .unwrap()
                .rank_filter(&self.filter())
                .unwrap()
                .to_vec()
                .unwrap();
        }
        assert_same(&got, &self.answer(&samples), (device, T::TYPE, self));
    }
}

/// Its outputs times its window are about `work` at most.
fn random_case(rng: &mut Rng, work: usize) -> Case {
    let is_volume = rng.u8(..4) == 0;
    let most =
        if is_volume { *rng.choice(&[3, 5, 15]).unwrap() } else { *rng.choice(&[3, 7, 7, 20, 101]).unwrap() };
    let mut size =
        [if is_volume { rng.usize(1..=most) } else { 1 }, rng.usize(1..=most), rng.usize(1..=most)];
    if !is_volume && rng.u8(..3) == 0 {
        size[1..].fill(3 + 2 * rng.usize(..3));
    }
    let count: usize = size.iter().product();
    let mut places: Vec<bool> =
        if rng.u8(..3) == 0 { (0..count).map(|_| rng.u8(..4) > 0).collect() } else { Vec::new() };
    if rng.u8(..6) == 0 {
        let far =
            |i: usize, axis: usize| (i % size[axis]).abs_diff(size[axis] / 2) as f64 / size[axis] as f64;
        places = (0..count).map(|i| far(i, 2).hypot(far(i / size[2], 1)) <= 0.5).collect();
    }
    places
        .iter_mut()
        .skip(count / size[0] * (size[0] / 2) + size[2] * (size[1] / 2) + size[2] / 2)
        .take(1)
        .for_each(|centre| *centre = true);
    let ranks = count - places.iter().filter(|&&is_set| !is_set).count();
    let picks = [
        Pick::Rank(rng.usize(..ranks)),
        Pick::Median,
        Pick::Median,
        Pick::Dilation,
        Pick::Erosion,
        Pick::Opening,
        Pick::Closing,
    ];

    let (images, channels) = (*rng.choice(&[1, 1, 2, 3]).unwrap(), *rng.choice(&[1, 1, 2, 3, 4, 5]).unwrap());
    let pixels = (work / count.max(30) / images / channels).max(4);
    let width = around(rng, &[8, 32, 64, 128, 256, 512, 1024], pixels / 2);
    let height = around(rng, &[4, 8, 16, 32, 64], (pixels / width).max(1));
    let depth = if is_volume { rng.usize(1..=(pixels / width / height).clamp(2, 20)) } else { 1 };
    let anchor = if rng.u8(..4) == 0 { size.map(|n| rng.usize(..n)) } else { size.map(|n| n / 2) };
    let (pick, border) = (*rng.choice(&picks).unwrap(), random_border(rng));
    Case { images, lengths: [depth, height, width], channels, is_volume, size, anchor, places, pick, border }
}

#[test]
fn random_filters_pick_the_sample_that_sorting_does() {
    fn check<T: Value>(device: &Device) {
        for seed in cases(device, 12) {
            let mut rng = Rng::with_seed(seed * 10 + T::TYPE as u64);
            random_case(&mut rng, if is_slow(device) { 40_000 } else { 300_000 })
                .check::<T>(device, &mut rng);
        }
    }
    for device in variants() {
        each_sample!(check(&device));
    }
}

/// Whole tiles and part of one more, in both directions, with aligned rows and without.
#[test]
fn every_tuned_window_is_right_across_its_tiles() {
    fn check<T: Value>(device: &Device) {
        let mut rng = Rng::with_seed(T::TYPE as u64);
        let windows = [
            ([3, 3], Pick::Median),
            ([5, 5], Pick::Median),
            ([7, 7], Pick::Median),
            ([3, 3], Pick::Dilation),
            ([2, 6], Pick::Erosion),
            ([9, 17], Pick::Erosion),
            ([26, 2], Pick::Dilation),
            ([7, 3], Pick::Closing),
            ([1, 70], Pick::Dilation),
        ];
        for (index, (size, pick)) in windows.into_iter().enumerate() {
            for image in [[35, 272, 1], [34, 91, 3], [67, 1100, 1], [40, 300, 4]] {
                let is_general = device.gpu_info().is_some_and(|info| info.compute_capability().0 < 8);
                if is_slow(device) && (is_general || image[0] > 35) {
                    continue;
                }
                let mut case = Case::flat(image, size, pick, random_border(&mut rng));
                case.check_packed::<T>(device, &mut rng, false);
                case.places = match index {
                    4 if !(is_slow(device) && size_of::<T>() == 8) => (0..12).map(|i| i % 5 != 1).collect(),
                    5 => (0..9 * 17_usize)
                        .map(|i| (i / 17).abs_diff(4) / 2 + (i % 17).abs_diff(8) / 4 <= 2)
                        .collect(),
                    _ => continue,
                };
                case.check_packed::<T>(device, &mut rng, false);
            }
        }
    }
    for device in devices() {
        each_sample!(check(&device));
    }
}

#[test]
fn the_largest_windows_work_on_images_smaller_than_they_are() {
    let mut rng = Rng::with_seed(1);
    for device in devices() {
        for border in
            [Border::Replicate, Border::Symmetric, Border::Reflect101, Border::Wrap, Border::Constant(9.0)]
        {
            Case::flat([3, 7, 1], [101, 101], Pick::Median, border)
                .check_packed::<u8>(&device, &mut rng, false);
            Case::flat([1, 5, 2], [30, 101], Pick::Closing, border)
                .check_packed::<i16>(&device, &mut rng, true);
            let flat = Case::flat([3, 4, 1], [15, 15], Pick::Rank(3000), border);
            let cube = Case { lengths: [2, 3, 4], is_volume: true, size: [15; 3], anchor: [7; 3], ..flat };
            cube.check_packed::<f32>(&device, &mut rng, false);
        }
    }
}

#[test]
fn host_data_is_right_across_its_bands() {
    let mut rng = Rng::with_seed(2);
    for device in fast_devices("an image of several bands") {
        for border in [Border::Symmetric, Border::Wrap, Border::Constant(3.0)] {
            Case::flat([1500, 700, 1], [3, 3], Pick::Median, border)
                .check_packed::<f32>(&device, &mut rng, true);
            Case::flat([1500, 700, 1], [4, 2], Pick::Opening, border)
                .check_packed::<f64>(&device, &mut rng, true);
            for pick in [Pick::Closing, Pick::Median] {
                let flat = Case::flat([100, 90, 1], [1, 2], pick, border);
                let volume = Case {
                    lengths: [100, 100, 90],
                    is_volume: true,
                    size: [4, 1, 2],
                    anchor: [2, 0, 1],
                    ..flat
                };
                volume.check_packed::<f32>(&device, &mut rng, true);
            }
        }
    }
}

#[test]
fn a_disk_is_the_places_within_its_radius() {
    let counts = [1, 3, 5, 7, 11, 101].map(|size| Footprint::disk([size; 2]).unwrap().count());
    assert_eq!(counts, [1, 5, 13, 29, 81, 7845]);
    assert_eq!(
        [Footprint::disk([3; 3]), Footprint::disk([1, 7]), Footprint::disk([3, 5])]
            .map(|disk| disk.unwrap().count()),
        [7, 7, 7]
    );
}

#[test]
fn three_axes_are_a_volume_only_for_a_window_with_a_depth() {
    for device in devices() {
        let stack = device.tensor((&[9_u8, 0, 0, 0, 0, 0, 0, 0], [2, 2, 2])).unwrap();
        assert_eq!(stack.dilate([3, 1, 1]).unwrap().to_vec::<u8>().unwrap(), [9, 0, 0, 0, 9, 0, 0, 0]);
        assert_eq!(stack.dilate([1, 3]).unwrap().to_vec::<u8>().unwrap(), [9, 0, 9, 0, 0, 0, 0, 0]);
        let infinite = RankFilter::minimum(Footprint::full([1, 3]).unwrap())
            .with_border(Border::Constant(f64::INFINITY));
        assert_eq!(
            device.tensor(&[5_i16, 7]).unwrap().rank_filter(&infinite).unwrap().to_vec::<i16>().unwrap(),
            [5, 5]
        );
        assert_eq!(Tensor::zeros(&device, [0, 5], DType::U8).unwrap().erode([3, 3]).unwrap().shape(), [0, 5]);
    }
}

#[test]
fn a_wrong_window_or_operand_is_an_error_and_leaves_the_output_alone() {
    use ErrorKind::*;
    assert_fails(Footprint::full([3, 0]), InvalidArgument, "cannot be 0");
    assert_fails(Footprint::full([3]), InvalidArgument, "a height and a width");
    assert_fails(Footprint::full([3, 102]), TooLarge, "102 is past the limit of 101");
    assert_fails(Footprint::full([3, 3, 16]), TooLarge, "16 is past the limit of 15");
    assert_fails(Footprint::disk([4, 5]), InvalidArgument, "odd, not 4");
    assert_fails(Footprint::new([1, 2], &[false; 2]), InvalidArgument, "empty");
    assert_fails(Footprint::new([2, 2], &[true; 3]), Mismatch, "needs 4 places, not 3");
    let square = Footprint::full([3, 3]).unwrap();
    assert_fails(square.clone().with_anchor([0, 3]), InvalidArgument, "not within");
    assert_fails(RankFilter::rank(square.clone(), 9), InvalidArgument, "0 to 8, not 9");

    let (median, cube) = (RankFilter::median(square), RankFilter::median(Footprint::full([3; 3]).unwrap()));
    for device in devices() {
        let mut out = [7_u8; 4];
        let mut run = |shape: [usize; 2], filter: &RankFilter| {
            device.rank_filter((&[1_u8; 4], [2, 2]), (&mut out, shape), filter)
        };
        assert_fails(run([1, 4], &median), Mismatch, "[1, 4]");
        assert_fails(run([2, 2], &cube), InvalidArgument, "at least three axes");
        assert_fails(
            run([2, 2], &median.clone().with_border(Border::Constant(f64::NAN))),
            InvalidArgument,
            "NaN",
        );
        assert_eq!(out, [7; 4]);
        assert_fails(device.tensor(&[1_i32]).unwrap().median_filter([3, 3]), Unsupported, "not i32");
    }
}
