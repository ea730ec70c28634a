//! The softmax of each row of a matrix, in `f32` and in `f16`, with a warp or a block of threads for each row.
//!
//! `cargo run --release -p ironwarp-examples --example softmax [ROWS]`
#![forbid(unsafe_code)]

use anyhow::{Result, ensure};
use ironwarp::{DType, Device, Tensor};
use ironwarp_examples::{gpu, size};
use safe_kernels::softmax::SHORT_ROW;

/// The launch function picks the kernel's instance by the tensor's type.
fn softmax(device: &Device, scores: &Tensor) -> ironwarp::Result<Tensor> {
    if scores.shape()[1] <= SHORT_ROW {
        gpu::warp_softmax(device, scores)
    } else {
        gpu::block_softmax(device, scores)
    }
}

fn main() -> Result<()> {
    let (device, rows, mut rng) = (Device::auto()?, size(4), fastrand::Rng::with_seed(1));
    for columns in [7, 1000, 4096, 10_001] {
        let scores: Vec<f32> = (0..rows * columns).map(|_| 8.0 * rng.f32() - 4.0).collect();
        for (dtype, tolerance) in [(DType::F32, 1e-5), (DType::F16, 1e-3)] {
            let scores = device.tensor((&scores, [rows, columns]))?.convert(dtype)?;
            let shares = softmax(&device, &scores)?.convert(DType::F64)?.to_vec::<f64>()?;

            let scores = scores.convert(DType::F64)?.to_vec::<f64>()?;
            for (scores, shares) in scores.chunks(columns).zip(shares.chunks(columns)) {
                let sum: f64 = scores.iter().map(|score| score.exp()).sum();
                for (score, share) in scores.iter().zip(shares) {
                    // The second term allows for the subnormals of `f16`.
                    let exact = score.exp() / sum;
                    ensure!((share - exact).abs() <= tolerance * (exact + 1e-4), "{share} should be {exact}");
                }
            }
            println!("{rows} rows of {columns} {dtype} on {device}: correct to {tolerance:e}");
        }
    }
    Ok(())
}
