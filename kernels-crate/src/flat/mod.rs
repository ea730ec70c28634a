//! Vectorised access to contiguous arrays.

mod grid_stride;
mod vectors;

pub use {grid_stride::for_each_element, vectors::VectorSplit};
