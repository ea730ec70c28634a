//! Multiplies two matrices with each of the kernels, in `f32` and in `f16`.
//!
//! `cargo run --release -p ironwarp-examples --example matrix_product [SIDE]`
#![forbid(unsafe_code)]

use anyhow::{Result, ensure};
use ironwarp::{DType, Device, Tensor};
use ironwarp_examples::{gpu, size};

/// Multiples of 1/8 from -1 to 1. `f16` holds them exactly, and `f32` holds the sums of their products exactly.
fn matrix(len: usize, seed: u64) -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| f32::from(rng.i8(-8..=8)) / 8.0).collect()
}

/// Compares a sample of the items with the definition. The only error allowed is the last rounding to `f16`.
fn check(name: &str, product: &Tensor, (a, b): (&[f32], &[f32]), side: usize) -> Result<()> {
    let tolerance = if product.dtype() == DType::F16 { 1.0 / 2048.0 } else { 0.0 };
    let items = product.convert(DType::F32)?.to_vec::<f32>()?;
    for i in (0..items.len()).step_by(items.len().div_ceil(10_000)) {
        let (y, x) = (i / side, i % side);
        let exact: f32 = (0..side).map(|k| a[y * side + k] * b[k * side + x]).sum();
        ensure!(
            (items[i] - exact).abs() <= tolerance * exact.abs(),
            "{name}: [{y}, {x}] is {}, not {exact}",
            items[i]
        );
    }
    println!("{name} of {side}x{side} {}: correct", product.dtype());
    Ok(())
}

fn main() -> Result<()> {
    let (device, side) = (Device::auto()?, size(70));
    let (left, right) = (matrix(side * side, 1), matrix(side * side, 2));
    println!("On {device}");
    for dtype in [DType::F32, DType::F16] {
        let a = device.tensor((&left, [side, side]))?.convert(dtype)?;
        let b = device.tensor((&right, [side, side]))?.convert(dtype)?;
        check("The tiled product", &gpu::tiled_product(&device, &a, &b)?, (&left, &right), side)?;
        check(
            "The register-tiled product",
            &gpu::register_tiled_product(&device, &a, &b)?,
            (&left, &right),
            side,
        )?;
        if dtype == DType::F16 {
            let product = gpu::tensor_core_product(&device, &a, &b)?;
            check("The product on the tensor cores", &product, (&left, &right), side)?;
        }
    }
    Ok(())
}
