//! Rank filters on a GPU: a tuned kernel on tiles where one fits, and else a search through bit planes.

mod plan;
mod planes;
mod tiles;

pub use plan::plan;
