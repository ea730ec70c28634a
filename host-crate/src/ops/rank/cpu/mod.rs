//! Rank filters on the CPU.
//!
//! A thread copies a `HaloTile` of keys, borders included, and one of four methods turns it into rows of results.

mod histograms;
mod maxima;
mod medians;
mod plan;
mod radix_select;
mod tile;

pub use plan::Plan;
