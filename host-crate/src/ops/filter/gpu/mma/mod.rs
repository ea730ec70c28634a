//! The candidates of the kernel families that use the tensor cores (`mma.sync`, from sm_80 on).
//!
//! Their windows are measured in *blocks* of 16 inputs, the K dimension of one MMA. The kernels' `mma/band.rs` explains
//! how a filter becomes a product with a band matrix.

mod blur_weights;
pub mod general;
mod halves;
pub mod separable_block;
pub mod separable_warp;
pub mod two_pass;

/// How many window sizes a family offers for one filter: the smallest that holds the taps, and the next. A larger
/// window only multiplies more zeros, but its kernel has another tile shape, which may suit the image better.
const WINDOWS_OFFERED: usize = 2;
