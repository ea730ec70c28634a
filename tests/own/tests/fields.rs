//! `#[stencil]` on `Window`s, against the same function on windows that are gathered one item at a time.
#![forbid(unsafe_code)]

use crate::{
    assert_fails, assert_same, devices, random,
    stencils::{BORDERS, place},
};
use ironwarp::{Border, DType, ErrorKind, IntoView, Tensor, f16};
use ironwarp_kernel::Window;
use own_kernels::fields::{self, Cell};
use std::sync::atomic::AtomicU32;

/// The batch, z, y and x: smaller than a window, ragged in each axis, and of several blocks along each.
const SHAPES: [[usize; 4]; 8] = [
    [1, 1, 1, 1],
    [2, 2, 1, 3],
    [300, 1, 2, 1],
    [1, 16, 3, 5],
    [3, 19, 5, 66],
    [1, 700, 2, 3],
    [2, 3, 41, 5],
    [1, 9, 1, 600],
];

/// The items of the window with these `sides` around item number `index` of `field`.
fn gathered<T: Copy>(
    field: &[T],
    shape: [usize; 4],
    sides: [usize; 3],
    index: usize,
    (border, fill): (Border, T),
) -> Vec<T> {
    let [_, depth, height, width] = shape;
    let (volume, centre) = (
        index / (depth * height * width),
        [index / width / height % depth, index / width % height, index % width],
    );
    let item = |nth: usize| {
        let within = [nth / sides[2] / sides[1], nth / sides[2] % sides[1], nth % sides[2]];
        let at = |axis: usize| {
            place(border, (centre[axis] + within[axis]) as isize - sides[axis] as isize / 2, shape[axis + 1])
        };
        Some(field[((volume * depth + at(0)?) * height + at(1)?) * width + at(2)?])
    };
    (0..sides.iter().product()).map(|nth| item(nth).unwrap_or(fill)).collect()
}

fn uneven(field: &[u64], shape: [usize; 4], border: Border) -> Vec<u64> {
    (0..field.len())
        .map(|i| fields::uneven(Window::new(&gathered(field, shape, [4, 3, 2], i, (border, 1)))))
        .collect()
}

#[test]
fn every_item_of_a_window_follows_the_border() {
    for (shape, border) in SHAPES.into_iter().flat_map(|shape| BORDERS.map(|border| (shape, border))) {
        let field = random(shape.iter().product(), |rng| rng.u64(..));
        let expected = uneven(&field, shape, border);
        for device in devices() {
            let got = own::uneven(&device, &device.tensor((&field, shape)).unwrap(), border).unwrap();
            assert_eq!(got.shape(), shape);
            assert_same(&got.to_vec().unwrap(), &expected, (&device, shape, border));
        }
    }
}

#[test]
fn two_fields_give_two_results_with_the_same_bits_on_every_device() {
    for (shape, border) in SHAPES.into_iter().zip(BORDERS.into_iter().cycle()) {
        let len = shape.iter().product();
        let both = random(2 * len, |rng| rng.f32());
        let (u, v) = both.split_at(len);
        let window = |field: &[f32], i: usize| gathered(field, shape, [3; 3], i, (border, 1.0));
        let (next_u, next_v): (Vec<f32>, Vec<f32>) =
            (0..len).map(|i| fields::react(Window::new(&window(u, i)), Window::new(&window(v, i)))).unzip();
        for device in devices() {
            let got = own::react(&device, &device.tensor((u, shape)).unwrap(), (v, shape), border).unwrap();
            assert_same(&got.0.to_vec().unwrap(), &next_u, (&device, shape, border));
            assert_same(&got.1.to_vec().unwrap(), &next_v, (&device, shape, border));
        }
    }
}

#[test]
fn a_generic_stencil_takes_the_type_of_its_field() {
    let (shape, border) = ([1, 9, 4, 33], Border::Constant(0.5));
    let field = random(9 * 4 * 33, |rng| f16::from_f32(rng.f32()));
    let window = |i: usize| gathered(&field, shape, [3; 3], i, (border, f16::from_f32(0.5)));
    let expected: Vec<f16> =
        (0..field.len()).map(|i| fields::seven_points(Window::new(&window(i)))).collect();
    for device in devices() {
        let got = own::seven_points(&device, (&field, &shape[1..]), border).unwrap();
        assert_same(&got.to_vec().unwrap(), &expected, &device);
    }
}

#[test]
fn a_window_reaches_many_times_past_a_short_line() {
    for (len, border) in [1, 2, 3, 8, 15, 300].into_iter().flat_map(|len| BORDERS.map(|border| (len, border)))
    {
        // Each offset is broadcast along the line, and the line down the batch.
        let (line, offsets) = (random(len, |rng| rng.u16(..)), Vec::from_iter(-7..=7));
        let shifted = |by: i32| (0..len as isize).map(move |x| place(border, x + by as isize, len));
        let expected: Vec<u16> =
            offsets.iter().flat_map(|&by| shifted(by)).map(|x| x.map_or(1, |x| line[x])).collect();
        for device in devices() {
            let got = own::shifted(&device, &line, (&offsets, [15, 1]), border).unwrap();
            assert_same(&got.to_vec().unwrap(), &expected, (&device, len, border));
        }
    }
}

#[test]
#[should_panic(expected = "outside the window")]
fn an_offset_outside_the_window_panics() {
    own::shifted(&ironwarp::Device::cpu(), &[0_u16; 40], &[8], Border::Wrap).unwrap();
}

#[test]
fn a_stencil_takes_every_parameter_of_a_map() {
    let (shape @ [batch, _, height, width], weights) = ([2, 1, 11, 7], [10_u32, 20, 30]);
    let len = batch * height * width;
    let cells = random(len, |rng| Cell { mass: rng.u32(..99), kind: rng.u32(..3) });
    let (pixels, is_open) = (random(len, |rng| [(); 3].map(|()| rng.u8(..))), random(len, |rng| rng.bool()));
    for (device, border) in devices()
        .iter()
        .flat_map(|device| [Border::Wrap, Border::Constant(0.0)].map(|border| (device, border)))
    {
        let expected = (0..len).map(|i| {
            fields::of_everything(
                [i / width % height, i % width].map(|at| at as u32),
                Window::new(&gathered(&cells, shape, [1, 3, 1], i, (border, Cell { mass: 0, kind: 0 }))),
                &weights,
                Window::new(&gathered(&pixels, shape, [1, 1, 5], i, (border, [0; 3]))),
                3,
                is_open[i],
                &[AtomicU32::new(0)],
            )
        });
        let expected: (Vec<Cell>, Vec<[u32; 2]>, Vec<bool>) = expected.collect();
        let (places, mut calls) = ([batch, height, width], [0_u32]);
        let mask: Vec<ironwarp::Bool> = is_open.iter().map(|&flag| ironwarp::Bool::new(flag)).collect();
        let got = own::of_everything(
            device,
            (&cells, places),
            &weights,
            (&pixels, places),
            3,
            (&mask, places),
            &mut calls,
            border,
        );
        let (cells, coordinates, is_closed) = got.unwrap();
        assert_same(&cells.to_vec().unwrap(), &expected.0, (device, border));
        assert_same(&coordinates.to_vec().unwrap(), expected.1.as_flattened(), device);
        let is_closed: Vec<bool> = is_closed.to_vec().unwrap().into_iter().map(ironwarp::Bool::get).collect();
        assert_eq!((is_closed, calls), (expected.2, [len as u32]));
    }
}

#[test]
fn strided_fields_go_into_strided_outputs() {
    let values = random(4 * 3 * 10 * 6 * 9, |rng| rng.u64(..));
    for device in devices() {
        let all = device.tensor((&values, [4, 3, 10, 6, 9])).unwrap();
        let transposed = all.permute([0, 1, 4, 3, 2]).unwrap().flip(3).unwrap().slice(4, 1..7).unwrap();
        // The second view's batch axes do not merge.
        for field in [transposed.clone(), transposed.slice(1, ..2).unwrap()] {
            let [first, second, ..] = *field.shape() else { unreachable!() };
            let expected = uneven(&field.to_vec().unwrap(), [first * second, 9, 6, 6], Border::Reflect101);
            let mut out = Tensor::zeros(&device, [4, 3, 9, 6, 12], DType::U64).unwrap();
            let part = out.view_mut().unwrap().slice(1, ..second).unwrap().step_by(4, 2).unwrap();
            own::uneven_into(&device, &field, Border::Reflect101, part).unwrap();
            let written = out.slice(1, ..second).unwrap().step_by(4, 2).unwrap();
            assert_same(&written.to_vec().unwrap(), &expected, &device);
            let between = out.slice(4, 1..).unwrap().step_by(4, 2).unwrap();
            assert!(between.to_vec::<u64>().unwrap().iter().all(|&item| item == 0));
        }
    }
}

#[test]
fn host_data_streams_through_in_slabs() {
    // The slabs are ranges of the batch, and then ranges of rows.
    for shape @ [batch, _, height, width] in [[50, 1, 30, 100], [1, 1, 300, 500]] {
        let (field, earlier) = (random(150_000, |rng| rng.u64(..1 << 60)), vec![5_u64; 150_000]);
        let places = [batch, height, width];
        for border in if batch == 1 { &BORDERS[2..] } else { &BORDERS[3..4] } {
            let below = |i: usize| gathered(&field, shape, [1, 3, 1], i, (*border, 1))[2];
            let expected: Vec<u64> = (0..field.len()).map(|i| i as u64 + below(i) + 5).collect();
            for device in devices() {
                let on_device = device.tensor((&field, places)).unwrap();
                for field in [(&field, places).into_view().unwrap(), on_device.view()] {
                    let mut out = vec![0_u64; expected.len()];
                    own::plus_index_into(&device, field, (&earlier, places), *border, (&mut out, places))
                        .unwrap();
                    assert_same(&out, &expected, (&device, shape, border));
                }
            }
        }
    }
}

#[test]
fn a_wrong_field_is_named() {
    for device in devices() {
        let (zeros, border) = (&[0.0_f32; 24], Border::Wrap);
        let react = |u: &[usize], v: &[usize], border| own::react(&device, (zeros, u), (zeros, v), border);
        assert_fails(react(&[2, 3, 4], &[6, 4], border), ErrorKind::Mismatch, "`v` of `react` needs 3 axes");
        assert_fails(react(&[2, 3, 4], &[4, 3, 2], border), ErrorKind::Mismatch, "[4, 3, 2]");
        assert_fails(
            react(&[2, 3, 4], &[2, 3, 4], Border::Constant(f64::NAN)),
            ErrorKind::InvalidArgument,
            "finite",
        );
        assert_fails(
            own::uneven(&device, (zeros, [2, 3, 4]), border),
            ErrorKind::Mismatch,
            "must be u64, not f32",
        );
        assert_eq!(own::uneven(&device, (&[0_u64; 0], [2, 0, 4]), border).unwrap().shape(), [2, 0, 4]);

        let (cell, mask) = ([Cell { mass: 0, kind: 0 }], [ironwarp::Bool::new(true)]);
        let (cells, pixels) = ((&cell[..], [1, 1]), (&[0_u8; 3], [1, 1, 3]));
        let got = own::of_everything(
            &device,
            cells,
            &[0_u32],
            pixels,
            0,
            &mask,
            &mut [0_u32],
            Border::Constant(1.0),
        );
        assert_fails(got.map(drop), ErrorKind::InvalidArgument, "constant border must be 0");
    }
}
