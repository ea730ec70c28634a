//! Sums, means, variances and extremes.

mod cpu;
mod fold;
mod gpu;
mod operation;
mod slices;
#[allow(dead_code, reason = "the kernels use the rest")]
mod spec;
mod tensors;

pub use tensors::Axes;
