//! Sums, means, variances and extremes.

mod along;
mod axes;
mod cpu;
mod fold;
mod gpu;
mod min_max;
mod missing;
mod operation;
mod slices;
#[allow(dead_code, reason = "the kernels use the rest")]
mod spec;
mod statistic;
mod tensors;

pub use {axes::Axes, statistic::Statistic};
