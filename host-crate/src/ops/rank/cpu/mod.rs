//! Rank filters on the CPU.
//!
//! A thread copies a `Brick` of keys, borders included, and one of four methods turns it into rows of results.

mod brick;
mod counts;
mod extremes;
mod medians;
mod plan;
mod planes;

pub use plan::Plan;
