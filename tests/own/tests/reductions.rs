//! `#[reduce]`, with functions whose answers do not depend on the order.
#![forbid(unsafe_code)]

use crate::{assert_fails, assert_same, devices, random};
use ironwarp::{Axes, DType, ErrorKind, Tensor};
use own_kernels::safe::{self, Peak};

const LENGTHS: [usize; 9] = [1, 2, 33, 511, 513, 16_384, 16_385, 100_003, 600_001];

#[test]
fn every_element_counts_once() {
    let values = random(600_002, |rng| rng.i16(-900..900));
    for device in devices() {
        let all = device.tensor(&values).unwrap();
        for (start, len) in LENGTHS.into_iter().flat_map(|len| [(0, len), (1, len)]) {
            let part = &values[start..start + len];
            let value = *part.iter().max().unwrap();
            let times = part.iter().filter(|&&other| other == value).count() as u64;
            let got = own::peak(&device, &all.slice(0, start..start + len).unwrap()).unwrap();
            assert_eq!(got, Peak { value: value.into(), times, of: len as u64 }, "{device}, from {start}");
        }
    }
}

#[test]
fn pixels_and_uniform_values_reach_the_function() {
    let (samples, factors) = (
        random(3 * 70_001, |rng| rng.u8(..).max(rng.u8(..)).max(rng.u8(..))),
        random(9999, |rng| rng.u32(1..1009)),
    );
    let darkest = samples.as_chunks().0.iter().copied().reduce(safe::darkest).unwrap();
    let product = factors.iter().copied().reduce(|a, b| safe::product(a, b, 1009)).unwrap();
    for device in devices() {
        assert_eq!(own::darkest(&device, &device.tensor((&samples, [70_001, 3])).unwrap()).unwrap(), darkest);
        assert_eq!(own::product(&device, &factors, 1009).unwrap(), product);
    }
}

#[test]
fn host_data_streams_through_in_bands() {
    let bytes = random(9_000_001, |rng| rng.u8(..));
    for device in devices() {
        assert_eq!(
            own::total(&device, &bytes).unwrap(),
            bytes.iter().map(|&byte| u64::from(byte)).sum::<u64>()
        );
    }
}

#[test]
fn a_float_sum_does_not_depend_on_where_the_elements_start() {
    let values = random(200_000, |rng| rng.f32());
    let exact: f64 = values.iter().map(|&value| f64::from(value)).sum();
    for device in devices() {
        let shifted = device.tensor(&[&[0.0], &values[..]].concat()).unwrap().slice(0, 1..).unwrap();
        let sum = own::sum(&device, &device.tensor(&values).unwrap()).unwrap();
        assert_eq!(own::sum(&device, &shifted).unwrap(), sum);
        assert!((f64::from(sum) - exact).abs() < 1e-5 * exact, "{sum} against {exact}");
    }
}

#[test]
fn a_wrong_input_is_named() {
    for device in devices() {
        assert_fails(own::sum(&device, &[0.0_f32; 0]), ErrorKind::Empty, "no elements");
        assert_fails(own::sum(&device, &[0_u8]), ErrorKind::Mismatch, "the input of `sum` must be f32");
    }
}

/// Merges the partial results of a row-major array along `axes`, one at a time.
fn along<P: Copy>(partials: &[P], shape: &[usize], axes: &[usize], merge: fn(P, P) -> P) -> Vec<P> {
    let kept = || (0..shape.len()).filter(|axis| !axes.contains(axis));
    let mut results: Vec<Option<P>> = vec![None; kept().map(|axis| shape[axis]).product()];
    for (index, &partial) in partials.iter().enumerate() {
        let coordinate = |axis: usize| index / shape[axis + 1..].iter().product::<usize>() % shape[axis];
        let result = &mut results[kept().fold(0, |result, axis| result * shape[axis] + coordinate(axis))];
        *result = Some(result.map_or(partial, |so_far| merge(so_far, partial)));
    }
    results.into_iter().flatten().collect()
}

fn peaks(values: &[i16]) -> Vec<Peak> {
    values.iter().map(|&value| Peak { value: value.into(), times: 1, of: 1 }).collect()
}

/// Short and long, inner and outer axes, with and without vectors, and in several groups.
const AXES: [(&[usize], &[usize]); 16] = [
    (&[700, 3], &[1]),
    (&[70, 16], &[1]),
    (&[9, 1001], &[1]),
    (&[3, 16_000], &[1]),
    (&[2, 20_001], &[1]),
    (&[3, 704], &[0]),
    (&[2, 333], &[0]),
    (&[9001, 3], &[0]),
    (&[3000, 16], &[0]),
    (&[150, 1030], &[0]),
    (&[5, 37, 129], &[1]),
    (&[6, 5, 4, 32], &[0, 2, 3]),
    (&[3, 4, 5, 6, 7], &[0, 2, 4]),
    (&[7, 1, 9], &[1]),
    (&[40, 50], &[0, 1]),
    (&[1], &[0]),
];

#[test]
fn every_element_counts_once_along_any_axes() {
    for (shape, axes) in AXES {
        let len: usize = shape.iter().product();
        let values = random(len + 1, |rng| rng.i16(-90..90));
        let bytes: Vec<u8> = values.iter().map(|&value| value as u8).collect();
        let wide: Vec<u64> = bytes.iter().map(|&byte| byte.into()).collect();
        // From element 1 on, no vector is aligned.
        for (device, start) in devices().iter().flat_map(|device| [(device, 0), (device, 1)]) {
            let shaped = |all: Tensor| all.slice(0, start..start + len).unwrap().reshape(shape).unwrap();
            let got = own::peak_along(device, &shaped(device.tensor(&values).unwrap()), axes).unwrap();
            let expected = along(&peaks(&values[start..][..len]), shape, axes, safe::peak);
            assert_same(&got.to_vec().unwrap(), &expected, (device, shape, start));
            let got = own::total_along(device, &shaped(device.tensor(&bytes).unwrap()), axes).unwrap();
            let expected = along(&wide[start..][..len], shape, axes, safe::total);
            assert_same(&got.to_vec().unwrap(), &expected, (device, shape, start));
        }
    }
}

#[test]
fn the_axes_count_pixels_and_may_be_kept() {
    let pixels = random(32 * 48, |rng| [(); 3].map(|()| rng.u8(..)));
    for device in devices() {
        for (axes, axis, shape) in
            [(Axes::signed(&[-1]), 1, &[32, 3][..]), (Axes::from(0).kept(), 0, &[1, 48, 3])]
        {
            let got = own::darkest_along(&device, (&pixels, [32, 48]), axes).unwrap();
            assert_eq!(got.shape(), shape);
            let expected = along(&pixels, &[32, 48], &[axis], safe::darkest);
            assert_same(&got.to_vec().unwrap(), expected.as_flattened(), &device);
        }
    }
}

#[test]
fn strided_inputs_go_into_strided_outputs() {
    let values = random(6 * 20 * 8, |rng| f32::from(rng.u8(..)));
    for device in devices() {
        let transposed = device.tensor((&values, [6, 20, 8])).unwrap().permute([2, 1, 0]).unwrap();
        for input in [transposed.clone(), transposed.step_by(1, 3).unwrap()] {
            let expected = along(&input.to_vec().unwrap(), input.shape(), &[1], safe::sum);
            let mut out = Tensor::zeros(&device, [8, 7], DType::F32).unwrap();
            own::sum_along_into(&device, &input, 1, out.view_mut().unwrap().slice(1, 1..).unwrap()).unwrap();
            assert_same(&out.slice(1, 1..).unwrap().to_vec().unwrap(), &expected, &device);
        }
    }
}

#[test]
fn host_data_streams_through_along_any_axis() {
    let values = random(600_000, |rng| f32::from(rng.u8(..16)));
    for (shape, axis) in [([3, 200_000], 0), ([3, 200_000], 1), ([1000, 600], 0)] {
        let expected = along(&values, &shape, &[axis], safe::sum);
        for device in devices() {
            let mut out = vec![0.0_f32; expected.len()];
            own::sum_along_into(&device, (&values, shape), axis, &mut out).unwrap();
            assert_same(&out, &expected, (&device, shape, axis));
        }
    }
}

#[test]
fn wrong_axes_are_named() {
    for device in devices() {
        let (none, some) = ((&[0.0_f32; 0], [0, 4]), (&[0.0_f32; 6], [2, 3]));
        assert_fails(own::sum_along(&device, some, 2), ErrorKind::InvalidArgument, "no axis 2");
        assert_fails(own::sum_along(&device, some, [1, 1]), ErrorKind::InvalidArgument, "twice");
        assert_fails(own::sum_along(&device, none, 0), ErrorKind::Empty, "no elements");
        assert_eq!(own::sum_along(&device, none, 1).unwrap().shape(), [0]);
    }
}
