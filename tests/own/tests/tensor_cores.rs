//! Products on the tensor cores. The items are small integers, so that every device gives the exact result.
//!
//! A simulated sm_75 runs the older instructions, and a later card runs `cp.async` and `mma.m16n8k16`.

use crate::{assert_fails, assert_same, devices, gpu, random};
use ironwarp::{DType, Device, ErrorKind, Result, Tensor, f16};
use std::{env, panic, process::Command};

#[derive(Clone)]
struct Matrix {
    shape: [usize; 2],
    items: Vec<f32>,
}

impl Matrix {
    fn from_fn(shape: [usize; 2], item: impl Fn(usize, usize) -> f32) -> Self {
        Self { shape, items: (0..shape[0] * shape[1]).map(|i| item(i / shape[1], i % shape[1])).collect() }
    }

    /// The seed tells two matrices of one size apart.
    fn random(shape: [usize; 2], seed: usize) -> Self {
        Self { shape, items: random(shape[0] * shape[1] + seed, |rng| rng.i8(-3..=3).into()).split_off(seed) }
    }

    fn at(&self, y: usize, x: usize) -> f32 {
        self.items[y * self.shape[1] + x]
    }

    fn transposed(&self) -> Self {
        Self::from_fn([self.shape[1], self.shape[0]], |y, x| self.at(x, y))
    }

    fn times(&self, other: &Self) -> Self {
        let item = |y, x| (0..self.shape[1]).map(|k| self.at(y, k) * other.at(k, x)).sum();
        Self::from_fn([self.shape[0], other.shape[1]], item)
    }

    fn on(&self, device: &Device, dtype: DType) -> Tensor {
        device.tensor((&self.items, self.shape)).unwrap().convert(dtype).unwrap()
    }

    #[track_caller]
    fn assert_is(&self, result: Result<Tensor>, device: &Device) {
        let result = result.unwrap().convert(DType::F32).unwrap();
        assert_eq!(result.shape(), self.shape);
        assert_same(&result.to_vec().unwrap(), &self.items, (device, self.shape));
    }
}

/// Whole tiles and more steps than stages; aligned edges; odd sizes; and nothing to add or to store.
#[test]
fn a_pipelined_product_takes_matrices_of_any_size() {
    for [rows, depth, columns] in
        [[128, 160, 128], [136, 104, 152], [131, 45, 67], [3, 32, 129], [1, 1, 1], [3, 0, 2], [0, 4, 4]]
    {
        let (a, b) = (Matrix::random([rows, depth], 0), Matrix::random([depth, columns], 1));
        for device in &devices() {
            let product =
                own::tensor_core_product(device, &a.on(device, DType::F16), &b.on(device, DType::F16));
            a.times(&b).assert_is(product, device);
        }
    }
}

#[test]
fn operands_and_outputs_need_no_alignment() {
    let (a, b) = (Matrix::random([128, 32], 0), Matrix::random([32, 128], 1));
    let halves =
        |matrix: &Matrix| [0.0].iter().chain(&matrix.items).map(|&x| f16::from_f32(x)).collect::<Vec<f16>>();
    for device in &devices() {
        let [left, right] = [&a, &b].map(|matrix| device.upload(&halves(matrix)).unwrap());
        let mut out = device.zeros::<f16>(128 * 128 + 1).unwrap();
        let (left, right) = ((left.slice(1..).unwrap(), a.shape), (right.slice(1..).unwrap(), b.shape));
        own::tensor_core_product_into(device, left, right, (out.slice_mut(1..).unwrap(), [128, 128]))
            .unwrap();
        assert_same(&out.to_vec().unwrap(), &halves(&a.times(&b)), device);
    }
}

#[test]
fn a_layer_has_transposed_weights_and_an_epilogue_in_both_types() {
    for [rows, depth, columns] in [[32, 144, 96], [37, 56, 50], [5, 101, 49]] {
        let (inputs, weights) = (Matrix::random([rows, depth], 0), Matrix::random([columns, depth], 1));
        let (bias, product) = (Matrix::random([1, columns], 2).items, inputs.times(&weights.transposed()));
        let expected = Matrix::from_fn(product.shape, |y, x| (product.at(y, x) + bias[x]).max(0.0));
        for device in &devices() {
            for dtype in [DType::F16, DType::BF16] {
                let layer =
                    own::dense_layer(device, &inputs.on(device, dtype), &weights.on(device, dtype), &bias);
                expected.assert_is(layer, device);
            }
        }
    }
}

#[test]
fn warps_load_from_global_memory_and_take_different_branches() {
    let a = Matrix::random([21, 75], 0);
    let gram = a.transposed().times(&a);
    let expected = Matrix::from_fn(gram.shape, |y, x| if x <= y { gram.at(y, x) } else { 0.0 });
    for device in &devices() {
        expected.assert_is(own::lower_gram(device, &a.on(device, DType::F16)), device);
    }
}

#[test]
fn a_product_passes_through_a_shared_array_and_stages_are_used_again() {
    for [depth, rows, inner, columns] in [[96, 16, 48, 16], [19, 21, 35, 17]] {
        let [a, b, c] =
            [[depth, rows], [depth, inner], [inner, columns]].map(|shape| Matrix::random(shape, 0));
        for device in &devices() {
            let [first, second, third] = [&a, &b, &c].map(|matrix| matrix.on(device, DType::F16));
            a.transposed()
                .times(&b)
                .times(&c)
                .assert_is(own::chained_product(device, &first, &second, &third), device);
        }
    }
}

#[test]
fn threads_read_the_items_of_staged_tiles() {
    let a = Matrix::random([290, 72], 0);
    let column = |x| (3..290).map(|y| ((y - 3) / 40 + 1) as f32 * a.at(y, x)).sum();
    let expected: Vec<f32> = (0..72).map(column).collect();
    for device in &devices() {
        let sums = own::staged_columns(device, &a.on(device, DType::F16)).unwrap();
        assert_same(&sums.to_vec().unwrap(), &expected, device);
    }
}

/// A GPU's fault is sticky, so each of its cases runs this test again in a child.
#[test]
fn a_fragment_must_be_aligned_and_within_its_shared_array() {
    const CASE: &str = "IRONWARP_TEST_ORIGIN";
    const MISTAKES: [([u32; 2], &str); 3] =
        [([16, 0], "out of bounds"), ([0, 24], "out of bounds"), ([0, 4], "multiples of 8")];
    let run = |device: &Device, origin: [u32; 2]| own::square_at(device, origin, [16, 16])?.to_vec::<f32>();
    if let Ok(case) = env::var(CASE) {
        let origin = MISTAKES[case.parse::<usize>().unwrap()].0;
        return assert_fails(run(&gpu().unwrap(), origin), ErrorKind::KernelFault, "");
    }
    let part = Matrix::from_fn([16, 16], |y, x| (8 + y) as f32 - (16 + x) as f32);
    for device in &devices() {
        assert_same(&run(device, [8, 16]).unwrap(), &part.times(&part).items, device);
    }
    for (case, (origin, words)) in MISTAKES.into_iter().enumerate() {
        let payload = panic::catch_unwind(|| run(&Device::cpu(), origin)).unwrap_err();
        assert!(payload.downcast_ref::<&str>().unwrap().contains(words), "{origin:?}");
        if gpu().is_some() {
            let mut child = Command::new(env::current_exe().unwrap());
            let output = child.arg("a_fragment_must_be").env(CASE, case.to_string()).output().unwrap();
            let report = String::from_utf8_lossy(&output.stdout);
            assert!(report.contains("1 passed"), "{origin:?}: {report}");
        }
    }
}

/// Either loss would only make the product slow.
#[test]
fn the_product_keeps_its_fragments_in_registers_and_has_the_newer_instructions() {
    let kernel = own::PTX.split(".entry ").find(|kernel| kernel.starts_with("tensor_core_product(")).unwrap();
    let kernel = kernel.split("\n}\n").next().unwrap();
    assert!(!kernel.contains(".local"));
    for instruction in ["mov.b32", "mma.sync.aligned.m16n8k16", "cp.async.wait_group 1"] {
        assert!(kernel.contains(&format!("// ironwarp sm_80 {instruction}")), "{instruction}");
    }
}
