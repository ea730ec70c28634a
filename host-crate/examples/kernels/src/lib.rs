//! The raw kernels of the examples.

extern crate alloc;

pub mod blur;
pub mod hello;
pub mod kmers;
pub mod vector_add;
