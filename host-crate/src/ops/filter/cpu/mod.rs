//! Filters on the CPU.
//!
//! A task takes a band of rows. Each output's arithmetic is the same wherever the bands fall, so the
//! number of threads does not change the result.

#[cfg(target_arch = "x86_64")]
mod fixed;
mod float;
mod lines;
mod plan;
mod rows;
#[cfg(target_arch = "x86_64")]
mod words;

pub use plan::Plan;
