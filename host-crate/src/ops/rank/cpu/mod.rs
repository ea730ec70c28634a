//! Rank filters on the CPU.
//!
//! A thread copies one tile of keys with its halo, and one of four methods computes the tile's outputs: `maxima`,
//! `medians`, `histograms` or `radix_select`.

mod histograms;
mod maxima;
mod medians;
mod plan;
mod radix_select;
mod tile;

pub use plan::RankCpuPlan;
