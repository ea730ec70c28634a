//! What the threads of a block do together on a flat array.

mod grid_stride;
mod vectors;

pub use {grid_stride::for_each_element, vectors::VectorSplit};
