//! The heat equation on a regular grid in three dimensions, by explicit finite differences.

use ironwarp_kernel::{Random, Window, map, reduce, stencil};

/// The first temperatures: a hot ball in the middle of a cube of `side` cells, and noise everywhere.
///
/// Each cell draws from a random stream of its own, so the field is the same on a GPU and on the CPU.
#[map]
pub fn hot_ball(#[index] [z, y, x]: [u32; 3], #[uniform] side: u32, #[uniform] seed: u64) -> f32 {
    let [dz, dy, dx] = [z, y, x].map(|at| (at as f32 + 0.5) / side as f32 - 0.5);
    let stream = (u64::from(z) * u64::from(side) + u64::from(y)) * u64::from(side) + u64::from(x);
    let noise = Random::new(seed, stream).normal_f32();
    if dz * dz + dy * dy + dx * dx < 0.3 * 0.3 { 100.0 + noise } else { 20.0 + noise }
}

/// One time step of one cell, with a 7-point stencil. It is stable while `rate` is at most 1/6.
///
/// `at` takes an offset along z, y and x. It loads only that neighbour, and applies the call's border at the volume's faces,
/// so there is no halo to fill and no index to test.
#[stencil]
pub fn diffuse(u: Window<f32, 3, 3, 3>, #[uniform] rate: f32) -> f32 {
    let around = u.at([-1, 0, 0])
        + u.at([1, 0, 0])
        + u.at([0, -1, 0])
        + u.at([0, 1, 0])
        + u.at([0, 0, -1])
        + u.at([0, 0, 1]);
    u.centre() + rate * (around - 6.0 * u.centre())
}

/// The least temperature, the greatest, and their sum. The closure makes those three of one cell, and the function merges two sets.
#[reduce(|cell: f32| [cell.into(); 3])]
pub fn summary(a: [f64; 3], b: [f64; 3]) -> [f64; 3] {
    [a[0].min(b[0]), a[1].max(b[1]), a[2] + b[2]]
}
