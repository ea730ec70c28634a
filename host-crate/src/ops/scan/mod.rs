//! Running sums along an axis.

mod cpu;
mod gpu;
mod lines;
mod methods;
mod operation;
#[allow(dead_code, reason = "the kernels use the rest")]
mod spec;
