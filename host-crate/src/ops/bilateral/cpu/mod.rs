//! The bilateral blur on the CPU.
//!
//! A thread copies a tile and its halo into one plane of floats for each channel. It then takes each run of adjacent
//! pixels through all their neighbours, with the sums in SIMD registers.

mod plan;
mod runs;

pub use plan::BilateralCpuPlan;
