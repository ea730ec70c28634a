//! Kernels whose types depend on a feature that is set for the GPU and not for the host.

use bytemuck::{Pod, Zeroable};
use ironwarp_kernel::{kernel, map, reduce, stencil};

#[cfg(feature = "for-the-gpu-alone")]
mod side {
    pub type Real = f64;
    pub type Word = f32;
    pub const WIDTH: usize = 5;
}

#[cfg(not(feature = "for-the-gpu-alone"))]
mod side {
    pub type Real = f32;
    pub type Word = i32;
    pub const WIDTH: usize = 3;
}

pub use side::*;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Gain {
    pub factors: [Real; 8 / size_of::<Real>()],
}

#[map]
pub fn wider_operand(a: Real) -> Real {
    a
}

#[map]
pub fn wider_result(a: u8) -> Real {
    a.into()
}

#[map]
pub fn other_operand(_: u8, word: Word) -> u8 {
    word as u8
}

#[map]
pub fn other_uniform(#[uniform] gain: Gain, a: u8) -> u8 {
    a * gain.factors[0] as u8
}

#[stencil]
pub fn wider_window(window: [[u8; WIDTH]; 1]) -> u8 {
    window[0][0]
}

#[reduce(|a: Real| a as u32)]
pub fn wider_input(a: u32, b: u32) -> u32 {
    a + b
}

#[kernel]
pub unsafe fn wider_buffer(values: *mut [Real]) {
    (*values).fill(1.0)
}
