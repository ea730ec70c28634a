//! The bilateral blur against its definition.

use crate::{
    oracle::source,
    support::{
        Value, around, assert_fails, assert_within, bound_for, cases, devices, each_sample, fast_devices,
        is_slow, noise, random_border, variants,
    },
    views::Laid,
};
use fastrand::Rng;
use ironwarp::{Bilateral, Border, DType, Device, ErrorKind, Tensor};

#[derive(Clone, Copy, Debug)]
struct Case {
    shape: [usize; 4],
    radius: usize,
    sigma: f64,
    range: f64,
    border: Border,
}

impl Case {
    /// The range is a share of that of the noise.
    fn new<T: Value>(rng: &mut Rng, shape: [usize; 4], radius: usize) -> Self {
        let spread = T::RANGE.map_or(200.0, |(least, most)| (most - least) as f64);
        let range = spread * rng.choice(&[0.02, 0.2, 0.5, 5.0]).unwrap();
        Self { shape, radius, sigma: 0.3 + rng.f64() * radius as f64, range, border: random_border(rng) }
    }

    fn blur(&self) -> Bilateral {
        Bilateral::new(self.radius, self.sigma, self.range).unwrap().with_border(self.border)
    }

    fn expected<T: Value>(&self, samples: &[T]) -> Vec<f64> {
        let ([_, height, width, channels], radius) = (self.shape, self.radius as i64);
        let fill = if let Border::Constant(fill) = self.border { T::of_real(fill).real() } else { 0.0 };
        let output = |index: usize| {
            let pixel = |dy: i64, dx: i64| -> [f64; 4] {
                let y = source((index / width % height) as i64 + dy, height as i64, self.border);
                let place = y.zip(source((index % width) as i64 + dx, width as i64, self.border));
                let first =
                    place.map(|(y, x)| ((index / (width * height) * height + y) * width + x) * channels);
                std::array::from_fn(|i| {
                    if i < channels { first.map_or(fill, |first| samples[first + i].real()) } else { 0.0 }
                })
            };
            let (centre, mut sums, mut total) = (pixel(0, 0), [0.0; 4], 0.0);
            for (dy, dx) in (-radius..=radius).flat_map(|dy| (-radius..=radius).map(move |dx| (dy, dx))) {
                if dy * dy + dx * dx <= radius * radius {
                    let neighbour = pixel(dy, dx);
                    let apart: f64 = (0..4).map(|i| (neighbour[i] - centre[i]).abs()).sum();
                    let exponent =
                        (dy * dy + dx * dx) as f64 / self.sigma.powi(2) + (apart / self.range).powi(2);
                    let weight = if apart.is_finite() { (-0.5 * exponent).exp() } else { f64::NAN };
                    total += weight;
                    (0..4).for_each(|i| sums[i] += weight * neighbour[i]);
                }
            }
            sums.into_iter().take(channels).map(move |sum| sum / total)
        };
        (0..samples.len() / channels).flat_map(output).collect()
    }

    fn check<T: Value>(&self, device: &Device, rng: &mut Rng) {
        let mut samples = noise::<T>(rng, self.shape.iter().product());
        if T::RANGE.is_none() && rng.u8(..3) == 0 {
            let index = rng.usize(..samples.len());
            samples[index] = T::of_real(if rng.bool() { f64::NAN } else { f64::NEG_INFINITY });
        }
        let (src, mut dst) =
            (Laid::new(device, rng, &self.shape, &samples), Laid::<T>::blank(device, rng, &self.shape));
        device.bilateral(src.view(), dst.view_mut(), &self.blur()).unwrap();
        assert_within(
            &dst.elements(),
            &self.expected(&samples),
            bound_for(&samples),
            (device, T::TYPE, self),
        );
    }
}

#[test]
fn random_blurs_keep_their_bounds() {
    fn check<T: Value>(device: &Device) {
        for seed in cases(device, 4) {
            let mut rng = Rng::with_seed(seed * 10 + T::TYPE as u64);
            let radius = *rng.choice(&[1, 2, 3, 4, 5, 9]).unwrap();
            let pixels = if is_slow(device) { 3000 } else { 12_000 } / radius;
            let width = around(&mut rng, &[32, 64, 96, 256], pixels / 2);
            let shape = [
                1 + rng.usize(..5) / 4,
                around(&mut rng, &[8, 32, 64, 96], pixels / width),
                width,
                rng.usize(1..=4),
            ];
            Case::new::<T>(&mut rng, shape, radius).check::<T>(device, &mut rng);
        }
    }
    for device in variants() {
        each_sample!(check(&device));
    }
}

/// One tile of each image touches no edge.
#[test]
fn every_tuned_radius_keeps_the_bound() {
    let mut rng = Rng::with_seed(1);
    for device in devices() {
        for (channels, radius) in
            (1..=5).flat_map(|radius| [(1, radius), (3, radius)]).chain([(2, 1), (4, 2)])
        {
            Case::new::<u8>(&mut rng, [1, 70, 71, channels], radius).check::<u8>(&device, &mut rng);
        }
        for channels in [3, 4] {
            Case::new::<i16>(&mut rng, [1, 70, 71, channels], 1).check::<i16>(&device, &mut rng);
        }
    }
}

#[test]
fn the_largest_window_works_on_an_image_smaller_than_it_is() {
    let mut rng = Rng::with_seed(2);
    for device in devices() {
        Case::new::<u16>(&mut rng, [1, 3, 5, 4], 50).check::<u16>(&device, &mut rng);
        Case::new::<f32>(&mut rng, [1, 1, 9, 4], 50).check::<f32>(&device, &mut rng);
        // Thousands of equal terms, whose roundings all go one way.
        let flat =
            Case { shape: [1, 2, 3, 1], radius: 36, sigma: 1e3, range: 1e6, border: Border::Constant(7.0) };
        flat.check::<u16>(&device, &mut rng);
    }
}

#[test]
fn host_data_is_right_across_its_bands() {
    let mut rng = Rng::with_seed(3);
    for device in fast_devices("an image of several bands") {
        for border in [Border::Reflect101, Border::Wrap] {
            let case = Case { border, ..Case::new::<f32>(&mut rng, [1, 1500, 600, 1], 2) };
            let (samples, mut got) = (noise::<f32>(&mut rng, 900_000), vec![0.0_f32; 900_000]);
            device.bilateral((&samples, case.shape), (&mut got, case.shape), &case.blur()).unwrap();
            assert_within(&got, &case.expected(&samples), bound_for(&samples), (&device, case));
        }
    }
}

#[test]
fn extreme_values_and_sigmas_stay_finite() {
    let samples = [f32::MIN, f32::MIN, 100.0, 102.0];
    for device in devices() {
        let blurred = |sigma: f64, range: f64| {
            let blur = Bilateral::new(1, sigma, range).unwrap();
            device.tensor(&samples).unwrap().bilateral(&blur).unwrap().to_vec::<f32>().unwrap()
        };
        assert_eq!(blurred(1e300, 1e10), [f32::MIN, f32::MIN, 100.5, 101.2]);
        assert_eq!((blurred(1e-300, 1.0), blurred(1.0, 1e-300)), (samples.to_vec(), samples.to_vec()));
    }
}

#[test]
fn wrong_settings_are_errors() {
    use ErrorKind::*;
    assert_fails(Bilateral::new(0, 1.0, 1.0), InvalidArgument, "cannot be 0");
    assert_fails(Bilateral::new(51, 1.0, 1.0), TooLarge, "limit of 50");
    assert_fails(Bilateral::new(1, 0.0, 1.0), InvalidArgument, "sigma");
    assert_fails(Bilateral::new(1, 1.0, f64::NAN), InvalidArgument, "range");
    let (blur, cpu) = (Bilateral::new(1, 1.0, 1.0).unwrap(), Device::cpu());
    assert_fails(
        Tensor::zeros(&cpu, [2, 2, 5], DType::U8).unwrap().bilateral(&blur),
        InvalidArgument,
        "1 to 4 channels",
    );
    let infinite = blur.with_border(Border::Constant(f64::INFINITY));
    assert_fails(
        Tensor::zeros(&cpu, [2, 2], DType::U8).unwrap().bilateral(&infinite),
        InvalidArgument,
        "finite",
    );
}
