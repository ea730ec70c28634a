//! `#[stencil]`, against the same function on windows that are gathered one place at a time.
#![forbid(unsafe_code)]

use crate::{assert_fails, assert_same, devices, random};
use ironwarp::{Border, DType, Element, ErrorKind, Tensor};
use own_kernels::safe;
use std::array;

pub const BORDERS: [Border; 5] =
    [Border::Replicate, Border::Symmetric, Border::Reflect101, Border::Wrap, Border::Constant(1.0)];
/// Images, rows and columns: smaller than a window, ragged, and of several tiles with rows that are aligned or not.
const SIZES: [[usize; 3]; 6] = [[1, 1, 1], [2, 2, 3], [1, 17, 16], [3, 5, 36], [1, 35, 1072], [1, 18, 1029]];

/// The place that stands for `at` along an axis of `len`, unless the constant does.
pub fn place(border: Border, at: isize, len: usize) -> Option<usize> {
    let len = len as isize;
    let mirrored = |period: isize, turn: isize| {
        let at = at.rem_euclid(period.max(1));
        if at < len { at } else { turn - at }
    };
    let found = match border {
        Border::Replicate => at.clamp(0, len - 1),
        Border::Symmetric => mirrored(2 * len, 2 * len - 1),
        Border::Reflect101 => mirrored(2 * len - 2, 2 * len - 2),
        Border::Wrap => at.rem_euclid(len),
        _ => (0..len).contains(&at).then_some(at)?,
    };
    Some(found as usize)
}

/// `items` has `step` of them in a pixel.
fn naive<T: Copy, U, const W: usize, const H: usize>(
    items: &[T],
    ([_, height, width], step): ([usize; 3], usize),
    (border, fill): (Border, T),
    function: impl Fn([[T; W]; H]) -> U,
) -> Vec<U> {
    let at = |index: usize| {
        let (image, y, x, channel) = (
            index / step / width / height,
            index / step / width % height,
            index / step % width,
            index % step,
        );
        function(array::from_fn(|row| {
            array::from_fn(|column| {
                let y = place(border, (y + row) as isize - H as isize / 2, height);
                let x = place(border, (x + column) as isize - W as isize / 2, width);
                y.zip(x).map_or(fill, |(y, x)| items[((image * height + y) * width + x) * step + channel])
            })
        }))
    };
    (0..items.len()).map(at).collect()
}

/// Compares a stencil of single samples on each device, size, border and count of channels.
fn sweep<T: Element + From<u8>, U: Element, const W: usize, const H: usize>(
    sizes: &[[usize; 3]],
    sample: fn(&mut fastrand::Rng) -> T,
    function: impl Fn([[T; W]; H]) -> U,
    kernel: impl Fn(&Tensor, Border) -> ironwarp::Result<Tensor>,
) {
    let devices = devices();
    for (turn, (&size, border)) in
        sizes.iter().flat_map(|size| BORDERS.map(|border| (size, border))).enumerate()
    {
        for channels in [1, 2 + turn % 3] {
            let shape = [size[0], size[1], size[2], channels];
            let samples = random(shape.iter().product(), sample);
            let expected = naive(&samples, (size, channels), (border, 1.into()), &function);
            for device in &devices {
                let got = kernel(&device.tensor((&samples, shape)).unwrap(), border).unwrap();
                assert_eq!(got.shape(), shape);
                assert_same(&got.to_vec().unwrap(), &expected, (device, shape, border));
            }
        }
    }
}

#[test]
fn floats_have_the_same_bits_on_every_device() {
    sweep(
        &SIZES,
        |rng| rng.f32(),
        safe::laplace,
        |image, border| own::laplace(image.device(), image, border),
    );
}

#[test]
fn life_follows_its_rule() {
    sweep(&SIZES, |rng| rng.u8(..2), safe::life, |image, border| own::life(image.device(), image, border));
}

#[test]
fn an_even_window_has_more_before_its_pixel() {
    sweep(
        &SIZES,
        |rng| rng.u16(..),
        |window| safe::even(window, 7),
        |image, border| own::even(image.device(), image, 7, border),
    );
}

#[test]
fn the_largest_window_reaches_past_small_images() {
    let sizes = [[1, 1, 1], [2, 2, 3], [1, 19, 272]];
    sweep(
        &sizes,
        |rng| rng.u8(..),
        safe::largest,
        |image, border| own::largest(image.device(), image, border),
    );
}

#[test]
fn the_function_sees_only_what_the_image_has() {
    sweep(
        &SIZES[..4],
        |rng| rng.u8(1..9),
        safe::shares,
        |image, border| own::shares(image.device(), image, border),
    );
}

#[test]
fn a_window_may_hold_whole_pixels_and_give_several_values() {
    for (size @ [images, height, width], border) in
        SIZES.into_iter().flat_map(|size| BORDERS.map(|border| (size, border)))
    {
        let (bytes, reals) = (
            random(3 * images * height * width, |rng| rng.u8(..)),
            random(images * height * width, |rng| rng.f64()),
        );
        let of_pixels = naive(bytes.as_chunks().0, (size, 1), (border, [1; 3]), safe::of_pixels);
        let gradient = naive(&reals, (size, 1), (border, 1.0), safe::gradient);
        for device in devices() {
            let got = own::of_pixels(
                &device,
                &device.tensor((&bytes, [images, height, width, 3])).unwrap(),
                border,
            )
            .unwrap();
            assert_eq!(got.shape(), size);
            assert_same(&got.to_vec().unwrap(), &of_pixels, (&device, size, border));
            let got = own::gradient(&device, (&reals, [images, height, width, 1]), border).unwrap();
            assert_eq!(got.shape(), [images, height, width, 2]);
            assert_same(&got.to_vec().unwrap(), gradient.as_flattened(), (&device, size, border));
        }
    }
}

#[test]
fn host_data_streams_through_in_bands() {
    let (size @ [_, height, width], devices) = ([1, 1200, 1024], devices());
    let samples = random(height * width, |rng| rng.u16(..));
    for border in BORDERS {
        let expected = naive(&samples, (size, 1), (border, 1), |window| safe::even(window, 7));
        for device in &devices {
            let mut out = vec![0_u16; samples.len()];
            own::even_into(device, (&samples, [height, width]), 7, border, (&mut out, [height, width]))
                .unwrap();
            assert_same(&out, &expected, (device, border));
        }
    }
}

#[test]
fn a_part_of_an_image_goes_into_a_part_of_another() {
    let cells = random(40 * 64, |rng| rng.u8(..2));
    for device in devices() {
        let part =
            device.tensor((&cells, [40, 64])).unwrap().slice(0, 3..30).unwrap().slice(1, 16..51).unwrap();
        let expected = naive(&part.to_vec().unwrap(), ([1, 27, 35], 1), (Border::Wrap, 0), safe::life);
        let mut out = Tensor::zeros(&device, [27, 40], DType::U8).unwrap();
        own::life_into(&device, &part, Border::Wrap, out.view_mut().unwrap().slice(1, 1..36).unwrap())
            .unwrap();
        assert_same(&out.slice(1, 1..36).unwrap().to_vec().unwrap(), &expected, &device);
        assert!(out.slice(1, 36..).unwrap().to_vec::<u8>().unwrap().iter().all(|&cell| cell == 0));
    }
}

#[test]
fn a_wrong_image_is_named() {
    for device in devices() {
        let (bytes, border) = (&[0_u8; 30], Border::Wrap);
        assert_fails(own::laplace(&device, bytes, border), ErrorKind::Mismatch, "must be f32, not u8");
        assert_fails(
            own::life(&device, (bytes, [2, 3, 5]), border),
            ErrorKind::InvalidArgument,
            "1 to 4 channels",
        );
        assert_fails(own::of_pixels(&device, (bytes, [10, 3]), border), ErrorKind::Mismatch, "whole pixels");
        assert_fails(
            own::gradient(&device, (&[0.0; 2], [1, 1, 2]), border),
            ErrorKind::Mismatch,
            "needs 1 channel",
        );
        assert_fails(
            own::life(&device, bytes, Border::Constant(f64::NAN)),
            ErrorKind::InvalidArgument,
            "finite",
        );
        assert_eq!(own::life(&device, (&[0_u8; 0], [0, 4]), border).unwrap().shape(), [0, 4]);
    }
}

#[test]
fn a_stencil_can_sort_its_window() {
    sweep(
        &SIZES[1..3],
        |rng| rng.u16(..),
        safe::median,
        |image, border| own::median(image.device(), image, border),
    );
}
