//! Stencils of `Window`s.
#![forbid(unsafe_code)]

use bytemuck::{Pod, Zeroable};
use core::sync::atomic::{AtomicU32, Ordering};
use ironwarp_kernel::{Float, Window, f16, stencil, unroll};

#[inline(always)]
fn pair<T: Float>(u: Window<T, 3, 3, 3>, [z, y, x]: [i32; 3]) -> T::Wide {
    u.at([-z, -y, -x]).widen() + u.at([z, y, x]).widen()
}

#[inline(always)]
fn laplacian<T: Float>(u: Window<T, 3, 3, 3>) -> T::Wide {
    pair(u, [1, 0, 0]) + pair(u, [0, 1, 0]) + pair(u, [0, 0, 1]) - T::Wide::from_f32(6.0) * u.centre().widen()
}

#[stencil(T = [f16, f32])]
pub fn seven_points<T: Float>(u: Window<T, 3, 3, 3>) -> T {
    T::narrow(laplacian(u))
}

#[stencil]
pub fn react(u: Window<f32, 3, 3, 3>, v: Window<f32, 3, 3, 3>) -> (f32, f32) {
    let reaction = u.centre() * v.centre() * v.centre();
    (u.centre() + 0.1 * laplacian(u) - reaction, v.centre() + 0.05 * laplacian(v) + reaction)
}

#[stencil]
pub fn box_sum(u: Window<f32, 3, 3, 3>) -> f32 {
    let mut sum = 0.0;
    unroll::<27>(|i| sum += u.at([i / 9, i / 3 % 3, i % 3].map(|nth| nth as i32 - 1)));
    sum
}

#[stencil]
pub fn five_points(u: Window<f32, 3, 3>) -> f32 {
    u.at([-1, 0]) + u.at([1, 0]) + u.at([0, -1]) + u.at([0, 1]) - 4.0 * u.centre()
}

/// A number that changes with every item of a window with even and odd sides.
#[stencil]
pub fn uneven(u: Window<u64, 4, 3, 2>) -> u64 {
    (0..24).fold(0, |digest, i| {
        digest.wrapping_mul(31).wrapping_add(u.at([i / 6 - 2, i / 2 % 3 - 1, i % 2 - 1]))
    })
}

/// The offset is known only at run time.
#[stencil]
pub fn shifted(line: Window<u16, 15>, by: i32) -> u16 {
    line.at([by])
}

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C, align(8))]
pub struct Cell {
    pub mass: u32,
    pub kind: u32,
}

/// Takes one parameter of every role, and counts its calls.
#[stencil(cost = 5000)]
pub fn of_everything(
    #[index] [y, x]: [u32; 2],
    cells: Window<Cell, 3, 1>,
    weights: &[u32],
    pixels: Window<[u8; 3], 1, 5>,
    #[uniform] gain: u32,
    is_open: bool,
    calls: &[AtomicU32],
) -> (Cell, [u32; 2], bool) {
    calls[0].fetch_add(1, Ordering::Relaxed);
    let (above, [_, green, _]) = (cells.at([-1, 0]), pixels.at([0, 2]));
    (Cell { mass: gain * above.mass + weights[above.kind as usize], kind: green.into() }, [y, x], !is_open)
}

#[stencil]
pub fn plus_index(#[index] i: u64, u: Window<u64, 3, 1>, earlier: u64) -> u64 {
    i + u.at([1, 0]) + earlier
}
