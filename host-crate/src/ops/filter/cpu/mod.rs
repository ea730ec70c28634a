//! Filters on the CPU.
//!
//! A task takes a tile of an image, or follows one through the slices of a volume. Each output's arithmetic is the same
//! wherever the tiles fall, so the number of threads does not change the result.

#[cfg(target_arch = "x86_64")]
mod fixed;
mod float;
mod lines;
mod method;
mod narrow;
mod plan;
mod samples;
mod slices;
mod task;
mod tiles;
#[cfg(target_arch = "x86_64")]
mod words;

pub use plan::CpuFilterPlan;
