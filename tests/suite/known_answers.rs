//! Answers from MATLAB's output, and from faults that users reported in other libraries.

use crate::{
    filters::{BORDERS, apply, reals},
    oracle::Recipe,
    support::{Value, devices, fast_devices, noise},
};
use ironwarp::{Alpha, Border, Filter, Gaussian, Image, ImageMut, Layout, Like, Sample};

#[test]
fn matlabs_imgaussfilt() {
    for device in devices() {
        let filter = Gaussian::new(1.6).like(Like::Matlab).build::<f64>().unwrap();
        let got = apply(&device, &[1.0, 2.0, 1.0, 2.0, 1.0, 2.0, 1.0, 2.0, 1.0], [3, 3, 1], &filter);
        let got: Vec<f64> = got.iter().map(|value| (value * 1e4_f64).round()).collect();
        assert_eq!(got, [13271.0, 13532.0, 13271.0, 13532.0, 13754.0, 13532.0, 13271.0, 13532.0, 13271.0]);
    }
}

#[test]
fn the_peers_radii_and_borders() {
    let rule = |like, sigma| Gaussian::new(sigma).like(like);
    for (filter, taps, border) in [
        (Filter::gaussian(2.1), 15, Border::Replicate),
        (rule(Like::Matlab, 2.1).build::<u8>(), 11, Border::Replicate),
        (rule(Like::OpenCv, 2.1).build::<u8>(), 15, Border::Reflect101),
        (rule(Like::OpenCv, 2.05).build::<u8>(), 13, Border::Reflect101),
        (rule(Like::OpenCv, 2.1).build::<u16>(), 19, Border::Reflect101),
        (rule(Like::SciPy, 2.1).build::<u8>(), 17, Border::Symmetric),
        (rule(Like::SciPy, 2.1).with_radii(2, 2).build::<u8>(), 5, Border::Symmetric),
    ] {
        let filter = filter.unwrap();
        assert_eq!((filter.size(), filter.border()), ((taps, taps), border));
    }
}

#[test]
fn each_border_under_nine_ones() {
    let borders =
        BORDERS.map(|border| if let Border::Constant(_) = border { Border::Constant(0.0) } else { border });
    for device in devices() {
        for (border, sums) in
            borders.into_iter().zip([[190, 220, 250], [240, 210, 180], [190, 200, 220], [210; 3], [70; 3]])
        {
            for (width, height) in [(9, 1), (1, 9)] {
                let filter = Filter::correlation(width, height, &[1.0; 9]).unwrap().with_border(border);
                assert_eq!(
                    apply::<u8>(&device, &[10, 20, 40], [width.min(3), height.min(3), 1], &filter),
                    sums,
                    "{device} {border:?}"
                );
            }
        }
    }
}

#[test]
fn convolution_flips_and_correlation_does_not() {
    for device in devices() {
        let run = |filter: ironwarp::Result<Filter>| {
            apply(
                &device,
                &[0.0, 0.0, 1.0, 0.0, 0.0],
                [5, 1, 1],
                &filter.unwrap().with_border(Border::Constant(0.0)),
            )
        };
        assert_eq!(run(Filter::convolution(3, 1, &[1.0, 2.0, 3.0])), [0.0, 1.0, 2.0, 3.0, 0.0]);
        assert_eq!(run(Filter::correlation(3, 1, &[1.0, 2.0, 3.0])), [0.0, 3.0, 2.0, 1.0, 0.0]);
        // SciPy's anchors for even kernels.
        assert_eq!(run(Filter::convolution(2, 1, &[1.0, 2.0])), [0.0, 1.0, 2.0, 0.0, 0.0]);
        assert_eq!(run(Filter::correlation(2, 1, &[1.0, 2.0])), [0.0, 0.0, 2.0, 1.0, 0.0]);
    }
}

#[test]
fn flat_images_come_back_unchanged() {
    fn run<T: Sample + Value>(value: T) {
        for (device, sigma) in devices().iter().flat_map(|device| [(device, 1.0), (device, 30.0)]) {
            for alpha in [Alpha::Independent, Alpha::Weighted] {
                let flat = vec![value; 100 * 96 * 2];
                assert!(
                    apply(device, &flat, [100, 96, 2], &Filter::gaussian(sigma).unwrap().with_alpha(alpha))
                        == flat,
                    "{device} {value:?} {sigma}"
                );
            }
        }
    }
    run(255_u8);
    run(7_u8);
    run(65535_u16);
}

#[test]
fn an_impulse_is_rounded_to_nearest() {
    for device in devices() {
        let filter = Gaussian::new(0.5).with_radii(1, 1).build::<u8>().unwrap();
        assert_eq!(apply::<u8>(&device, &[0, 100, 0], [3, 1, 1], &filter), [11, 79, 11]);
        let got = apply::<u16>(&device, &[0, 65535, 0], [3, 1, 1], &filter);
        assert!(
            got.iter().zip([6980, 51575, 6980]).all(|(got, expected)| got.abs_diff(expected) <= 1),
            "{got:?}"
        );
    }
}

#[test]
fn an_invisible_pixel_lends_no_colour() {
    for device in devices() {
        for sigma in [0.01, 0.1, 0.17, 0.2, 0.25, 0.27, 0.3, 0.34, 1.0, 5.0, 100.0] {
            let filter = Filter::gaussian(sigma).unwrap().with_alpha(Alpha::Weighted);
            let got = apply::<u8>(&device, &[255, 255, 255, 255, 255, 0, 0, 0], [2, 1, 4], &filter);
            assert_eq!([&got[..3], &got[4..7]], [[255; 3]; 2], "{device} {sigma}");
        }
    }
}

#[test]
fn a_kernel_may_be_larger_than_the_image() {
    for device in devices() {
        assert_eq!(apply::<u8>(&device, &[7], [1, 1, 1], &Filter::gaussian(250.0).unwrap()), [7]);
        let image = noise::<u8>(&mut fastrand::Rng::with_seed(1), 64 * 64);
        for sigma in [6.0, 250.0] {
            let got = apply(&device, &image, [64, 64, 1], &Filter::gaussian(sigma).unwrap());
            Recipe::gaussian(sigma)
                .check(&reals(&image), [64, 64, 1], &reals(&got), Some(255.0), 0.75)
                .unwrap();
        }
    }
}

#[test]
fn sigma_zero_and_empty_images_change_nothing() {
    for device in devices() {
        let image = noise::<u8>(&mut fastrand::Rng::with_seed(2), 20 * 5 * 4);
        assert_eq!(
            apply(&device, &image, [20, 5, 4], &Filter::gaussian(0.0).unwrap().with_alpha(Alpha::Weighted)),
            image
        );
        for shape in [[0, 5, 3], [5, 0, 3]] {
            assert_eq!(apply::<u8>(&device, &[], shape, &Filter::gaussian(2.0).unwrap()), []);
        }
    }
}

#[test]
fn an_image_past_2_to_the_31_bytes() {
    const SIDE: usize = 46341;
    for device in fast_devices("an image of 2 GiB") {
        let (layout, last) = (Layout::new(SIDE, SIDE, 1), SIDE * SIDE - 1);
        let (mut image, mut out) =
            (device.zeros::<u8>(last + 1).unwrap(), device.zeros::<u8>(last + 1).unwrap());
        device.copy(&[255], image.slice_mut(last..).unwrap()).unwrap();
        // The second has a negative weight, which takes it off the tensor cores.
        for corner in [1.0 / 9.0, -1.0] {
            let weights = [&[corner], &[1.0 / 9.0; 8][..]].concat();
            let filter = Filter::correlation(3, 3, &weights).unwrap().with_border(Border::Constant(0.0));
            device
                .filter(
                    Image::new(&image, layout).unwrap(),
                    ImageMut::new(&mut out, layout).unwrap(),
                    &filter,
                )
                .unwrap();
            assert_eq!(
                (device.max(out.slice(last..).unwrap()).unwrap(), device.sum(&out).unwrap()),
                (28, 4 * 28)
            );
        }
    }
}

#[test]
fn sums_neither_stall_nor_overflow() {
    for device in devices() {
        let ones = vec![1.0_f32; 40_000_000];
        assert_eq!(
            (device.sum(&ones).unwrap(), device.mean(&device.upload(&ones).unwrap()).unwrap()),
            (4e7, 1.0)
        );
        assert_eq!(device.sum(&[i32::MAX, 1]).unwrap(), 2_147_483_648);
    }
}

#[test]
fn the_first_nan_is_the_extreme() {
    for device in devices() {
        let values = [1.0, f32::NAN, 3.0, f32::NAN];
        assert!(device.max(&values).unwrap().is_nan() && device.min(&values).unwrap().is_nan());
        assert_eq!((device.argmax(&values).unwrap(), device.argmin(&values).unwrap()), (1, 1));
    }
}

#[test]
fn indices_are_64_bit() {
    const LAST: usize = 1 << 32;
    for device in fast_devices("an array of 4 GiB") {
        let mut values = device.zeros::<u8>(LAST + 1).unwrap();
        device.copy(&[1], values.slice_mut(LAST..).unwrap()).unwrap();
        assert_eq!((device.argmax(&values).unwrap(), device.sum(&values).unwrap()), (LAST, 1));
        assert_eq!(device.histogram(&values).unwrap()[..3], [LAST as u64, 1, 0]);
        device.scale_assign(3, &mut values).unwrap();
        assert_eq!(device.dot(&values, &values).unwrap(), 9);
        let mut on_host = vec![0_u8; LAST + 1];
        on_host[LAST] = 1;
        assert_eq!(device.argmax(&on_host).unwrap(), LAST);
    }
}

#[test]
fn like_opencv_a_sigma_of_0_comes_from_the_other_axis_or_the_radius() {
    let like_opencv =
        |gaussian: Gaussian| gaussian.like(Like::OpenCv).with_opencv_zeros().build::<u8>().unwrap();
    assert_eq!(like_opencv(Gaussian::per_axis(2.0, 0.0)), like_opencv(Gaussian::new(2.0)));
    assert_eq!(Gaussian::per_axis(2.0, 0.0).like(Like::OpenCv).build::<u8>().unwrap().size(), (13, 1));
    let binomial = Filter::separable(&[0.25, 0.5, 0.25], &[1.0]).unwrap().with_border(Border::Reflect101);
    assert_eq!(like_opencv(Gaussian::new(0.0).with_radii(1, 0)), binomial);
    assert_eq!(
        like_opencv(Gaussian::new(0.0).with_radii(5, 5)),
        like_opencv(Gaussian::new(2.0).with_radii(5, 5))
    );
}
