//! Rank filters on a GPU: a tuned kernel on tiles where one fits, and else a search through bit planes.

mod plan;
mod radix_select;
mod tiled;

pub use plan::plan;
