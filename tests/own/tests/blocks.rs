//! `#[block]` kernels. The simulator checks each of their accesses and barriers.

use crate::{assert_fails, assert_same, devices, gpu, random};
use ironwarp::{DType, Device, ErrorKind, Pipeline, Tensor, f16};
use own_kernels::general::{Mass, pull};
use std::{env, panic, process::Command};

fn signed_unit(rng: &mut fastrand::Rng) -> f32 {
    2.0 * rng.f32() - 1.0
}

#[test]
fn both_products_add_in_the_order_of_the_definition() {
    for [rows, depth, columns] in [[1, 1, 1], [16, 32, 64], [131, 19, 68], [5, 40, 67], [3, 0, 2], [0, 4, 4]]
    {
        let (a, b) = (random(rows * depth, signed_unit), random(depth * columns, signed_unit));
        let item = |i: usize| {
            (0..depth)
                .fold(0.0, |sum, k| a[i / columns * depth + k].mul_add(b[k * columns + i % columns], sum))
        };
        let expected: Vec<f32> = (0..rows * columns).map(item).collect();
        let (a, b) = ((&a, [rows, depth]), (&b, [depth, columns]));
        for device in &devices() {
            for product in [own::tiled_product(device, a, b), own::register_tiled_product(device, a, b)] {
                let product = product.unwrap();
                assert_eq!(product.shape(), [rows, columns]);
                assert_same(&product.to_vec().unwrap(), &expected, (device, rows, depth, columns));
            }
        }
    }
}

#[test]
fn a_transpose_takes_each_listed_type_and_any_layout() {
    let (height, width) = (45, 70);
    let bytes = random(height * width, |rng| rng.u8(..));
    let expected: Vec<u8> = (0..bytes.len()).map(|i| bytes[i % height * width + i / height]).collect();
    for device in &devices() {
        let matrix = device.tensor((&bytes, [height, width])).unwrap();
        let floats = own::transpose(device, &matrix.convert(DType::F32).unwrap()).unwrap();
        assert_same(&floats.convert(DType::U8).unwrap().to_vec().unwrap(), &expected, device);

        let mut on_host = vec![0_u8; bytes.len()];
        own::transpose_into(device, &matrix, (&mut on_host, [width, height])).unwrap();
        assert_same(&on_host, &expected, device);

        let mut strided = Tensor::zeros(device, [height, width], DType::U8).unwrap();
        own::transpose_into(device, &matrix, strided.view_mut().unwrap().permute([1, 0]).unwrap()).unwrap();
        assert_same(&strided.to_vec().unwrap(), &bytes, device);

        assert_fails(own::transpose_into(device, &matrix, &mut strided), ErrorKind::Mismatch, "[70, 45]");
        assert_fails(own::transpose(device, &bytes), ErrorKind::Mismatch, "must have 2 axes");
        assert_fails(own::transpose(device, (&[1_i32], [1, 1])), ErrorKind::Mismatch, "none takes i32");
    }
}

#[test]
fn bodies_in_shared_tiles_pull_as_in_a_map() {
    let bodies = random(300, |rng| Mass { position: [(); 3].map(|()| signed_unit(rng)), mass: rng.f32() });
    let expected: Vec<f32> = bodies.iter().flat_map(|&me| pull(me, &bodies)).collect();
    for device in &devices() {
        assert_same(&own::tiled_pull(device, &bodies).unwrap().to_vec().unwrap(), &expected, device);
    }
}

#[test]
fn a_softmax_takes_rows_of_any_length_and_alignment() {
    for columns in [0, 1, 6, 1000, 1024, 1025, 4100] {
        let mut scores = random(3 * columns + 1, |rng| 200.0 + 10.0 * signed_unit(rng));
        // A masked start, which is longer than one part of the longest row.
        scores[1..][..columns / 2].fill(f32::NEG_INFINITY);
        let shares = |row: &[f32]| {
            let powers: Vec<f64> = row.iter().map(|&score| f64::from(score).exp()).collect();
            let sum: f64 = powers.iter().sum();
            powers.into_iter().map(move |power| power / sum)
        };
        let expected: Vec<f64> = scores[1..].chunks(columns.max(1)).flat_map(shares).collect();
        for device in &devices() {
            let (aligned, all) = (device.upload(&scores[1..]).unwrap(), device.upload(&scores).unwrap());
            let inputs = [aligned.slice(..), all.slice(1..)].map(|scores| (scores.unwrap(), [3, columns]));
            for results in
                [inputs.map(|x| own::warp_softmax(device, x)), inputs.map(|x| own::block_softmax(device, x))]
            {
                let [got, shifted] = results.map(|result| result.unwrap().to_vec::<f32>().unwrap());
                assert_same(&shifted, &got, (device, columns));
                assert_eq!(got.len(), expected.len());
                let is_close = |(&got, exact): (&f32, &f64)| (f64::from(got) - exact).abs() <= 1e-5 * exact;
                assert!(got.iter().zip(&expected).all(is_close), "{device}, {columns}");
            }
        }
    }
}

#[test]
fn shared_arrays_may_swap_in_a_loop() {
    let values = random(200, |rng| rng.u32(..));
    for (device, steps) in devices().iter().flat_map(|device| [0, 1, 4].map(|steps| (device, steps))) {
        let step = |old: Vec<u32>, _| {
            (0..200).map(|i| old[i].wrapping_add(old[i / 100 * 100 + (i + 37) % 100])).collect()
        };
        let got = own::double_buffered(device, &values, steps).unwrap();
        assert_same(&got.to_vec().unwrap(), &(0..steps).fold(values.clone(), step), (device, steps));
    }
}

#[test]
fn a_recursive_helper_may_reuse_an_array_and_forget_its_view() {
    let expected: Vec<u32> = (0..450).map(|i| (i + 33 * (i / 96)) % 96).collect();
    for device in &devices() {
        assert_same(&own::rotated(device, 450).unwrap().to_vec().unwrap(), &expected, device);
    }
}

#[test]
fn scans_and_reductions_round_alike_on_both_devices() {
    for columns in [0, 3, 256, 600] {
        let values = random(2 * columns, |rng| f16::from_f32(rng.f32().powi(8) * 100.0));
        let run = |device: &Device| {
            let (sums, totals) = own::running_sums(device, (&values, [2, columns])).unwrap();
            (sums.to_vec::<f32>().unwrap(), totals.to_vec::<f32>().unwrap())
        };
        let (sums, totals) = run(&Device::cpu());
        assert_eq!(totals.len(), 2);
        for (row, &total) in totals.iter().enumerate() {
            let mut exact = 0.0;
            for i in row * columns..(row + 1) * columns {
                exact += values[i].to_f64();
                assert!((f64::from(sums[i]) - exact).abs() <= 1e-6 * exact, "{columns}, {i}");
            }
            assert!((f64::from(total) - exact).abs() <= 1e-6 * exact, "{columns}");
        }
        assert!(gpu().is_none_or(|gpu| run(&gpu) == (sums, totals)), "{columns}");
    }
}

#[test]
fn threads_agree_on_a_reduction_that_is_not_associative() {
    let run = |device: &Device| {
        let (columns, mixed) = own::disagreeing(device, [2, 1500]).unwrap();
        assert_same(&columns.to_vec::<u32>().unwrap(), &Vec::from_iter((0..3000).map(|i| i % 1500)), device);
        mixed.to_vec::<u32>().unwrap()
    };
    let expected = run(&Device::cpu());
    assert!(gpu().is_none_or(|gpu| run(&gpu) == expected));
}

#[test]
fn a_second_output_has_an_item_for_each_block() {
    for [height, width] in [[8, 64], [13, 44], [9, 33]] {
        let image = random(height * width, |rng| rng.u16(..));
        let across = width.div_ceil(32);
        let mut expected = vec![0; height.div_ceil(8) * across];
        for (i, &item) in image.iter().enumerate() {
            let largest = &mut expected[i / width / 8 * across + i % width / 32];
            *largest = item.max(*largest);
        }
        for device in &devices() {
            let (copy, largest) = own::patches(device, (&image, [height, width])).unwrap();
            assert_same(&copy.to_vec().unwrap(), &image, (device, width));
            assert_eq!(largest.shape(), [height.div_ceil(8), across]);
            assert_same(&largest.to_vec().unwrap(), &expected, (device, width));
        }
    }
}

#[test]
fn blocks_scatter_into_shared_and_global_atomics() {
    let bytes = random(2500, |rng| rng.u8(3..250));
    let mut expected = [7_u32; 256];
    bytes.iter().for_each(|&byte| expected[usize::from(byte)] += 1);
    let ends = [bytes.iter().min(), bytes.iter().max()].map(|end| f32::from(*end.unwrap()));
    let xor = bytes.iter().fold(0_u64, |xor, byte| xor ^ 1 << (byte % 64));
    for device in &devices() {
        let (mut bins, mut extremes, mut parity) = ([7_u32; 256], [999.0_f32, -1.0], [0_u64]);
        own::block_histogram(device, &bytes, &mut bins, &mut extremes, &mut parity, 3).unwrap();
        assert_eq!((bins, extremes, parity), (expected, ends, [xor]), "{device}");
    }
}

#[test]
fn a_block_may_have_1024_threads_and_over_48_kib() {
    let values = random(7500, |rng| rng.f64());
    let expected: Vec<f64> = values.chunks(7000).flat_map(|tile| tile.iter().rev().copied()).collect();
    for device in &devices() {
        assert_same(&own::reversed(device, &values).unwrap().to_vec().unwrap(), &expected, device);
    }
}

#[test]
fn a_grid_may_have_more_rows_than_one_launch() {
    // The simulator would take minutes.
    let devices = devices().into_iter().take(if env::var_os("IRONWARP_SIM_CARDS").is_some() { 1 } else { 2 });
    let column = random(8 * 65_536 + 3, |rng| rng.u16(..));
    for device in &devices.collect::<Vec<Device>>() {
        let (copy, _) = own::patches(device, (&column, [column.len(), 1])).unwrap();
        assert_same(&copy.to_vec().unwrap(), &column, device);
    }
}

#[test]
fn block_kernels_are_steps_of_a_recorded_pipeline() {
    let mut pipeline = Pipeline::new();
    let a = pipeline.input([3, 40], DType::F32).unwrap();
    let transposed = own::steps::transpose(&mut pipeline, a).unwrap();
    let gram = own::steps::tiled_product(&mut pipeline, a, transposed).unwrap();
    let plan = pipeline.finish(&[gram]).unwrap();
    let values = random(120, |rng| f32::from(rng.i8(..)));
    let item = |i: usize| (0..40).map(|k| values[i / 3 * 40 + k] * values[i % 3 * 40 + k]).sum();
    let expected: Vec<f32> = (0..9).map(item).collect();
    for device in &devices() {
        let (plan, a) = (plan.recorded(), device.tensor((&values, [3, 40])).unwrap());
        for _ in 0..2 {
            assert_same(&plan.run(device, &[a.view()]).unwrap()[0].to_vec().unwrap(), &expected, device);
        }
    }
}

/// A GPU's fault is sticky, so each of its cases runs this test again in a child.
#[test]
fn what_would_leave_memory_unwritten_is_a_panic() {
    const CASE: &str = "IRONWARP_TEST_MISTAKE";
    let run = |device: &Device, mistake: u32| own::careless(device, mistake, [1, 200])?.0.to_vec::<u32>();
    if let Ok(mistake) = env::var(CASE) {
        return assert_fails(run(&gpu().unwrap(), mistake.parse().unwrap()), ErrorKind::KernelFault, "");
    }
    for device in &devices() {
        assert_eq!(run(device, 0).unwrap(), [1; 200]);
    }
    for (mistake, words) in
        (1..).zip(["has not been written", "out of bounds", "without storing", "without storing"])
    {
        let payload = panic::catch_unwind(|| run(&Device::cpu(), mistake)).unwrap_err();
        let message =
            payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        assert!(message.unwrap().contains(words), "{message:?}");
        if gpu().is_some() {
            let mut child = Command::new(env::current_exe().unwrap());
            let output =
                child.arg("what_would_leave_memory").env(CASE, mistake.to_string()).output().unwrap();
            let report = String::from_utf8_lossy(&output.stdout);
            assert!(report.contains("1 passed"), "mistake {mistake}: {report}");
        }
    }
}
