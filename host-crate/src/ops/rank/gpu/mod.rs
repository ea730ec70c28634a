//! Rank filters on a GPU: a tiled kernel where one fits the window, and otherwise radix selection on bit planes.

mod plan;
mod radix_select;
mod tiled;

pub use plan::plan;
