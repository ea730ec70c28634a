//! What the threads of a block do together on a flat array.

mod traverse;
mod vectors;

pub use {traverse::visit, vectors::Cut};
