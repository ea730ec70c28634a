//! A hot ball cools inside an insulated cube. The temperatures stay on the device from step to step.
//!
//! `cargo run --release -p ironwarp-examples --example heat_3d [SIDE]`
#![forbid(unsafe_code)]

use anyhow::{Result, ensure};
use ironwarp::{Border, Device, Tensor};
use ironwarp_examples::{gpu, size};
use std::mem;

const STEPS: usize = 20;
const RATE: f32 = 0.125;
const SEED: u64 = 1;

/// The first and the last temperatures.
fn simulate(device: &Device, side: usize) -> Result<(Tensor, Tensor)> {
    let first = gpu::hot_ball(device, [side; 3], side as u32, SEED)?;
    // A face's outer neighbour repeats the face, so no heat flows through it.
    let insulated = Border::Replicate;
    let mut now = gpu::diffuse(device, &first, RATE, insulated)?;
    let mut next = Tensor::zeros(device, now.shape(), now.dtype())?;
    for _ in 1..STEPS {
        gpu::diffuse_into(device, &now, RATE, insulated, &mut next)?;
        mem::swap(&mut now, &mut next);
    }
    Ok((first, now))
}

fn main() -> Result<()> {
    let (device, side) = (Device::auto()?, size(20));
    let (first, last) = simulate(&device, side)?;
    let ([coldest, hottest, heat], after) = (gpu::summary(&device, &first)?, gpu::summary(&device, &last)?);
    println!(
        "{side}^3 cells on {device}: the hottest went from {hottest:.2} to {:.2} in {STEPS} steps",
        after[1]
    );
    ensure!((after[2] - heat).abs() <= 1e-5 * heat, "the heat is not conserved");
    ensure!(coldest <= after[0] && after[1] <= hottest, "diffusion has made a new extreme");

    // The same reduction along y and x gives a summary of each plane.
    let planes = gpu::summary_along(&device, &last, [1, 2])?.to_vec::<f64>()?;
    let mean = |z: usize| planes[3 * z + 2] / (side * side) as f64;
    println!("the mean is {:.2} in the top plane, and {:.2} in the middle one", mean(0), mean(side / 2));
    ensure!(mean(0) <= mean(side / 2) || side < 4, "the middle is not the warmer");

    let on_cpu = simulate(&Device::cpu(), side)?.1;
    ensure!(last.to_vec::<f32>()? == on_cpu.to_vec::<f32>()?, "the temperatures differ from the CPU's");
    Ok(())
}
