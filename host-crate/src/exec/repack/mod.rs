//! Copies between any two sets of strides. It is how every operation comes to take any view.

mod spec;
mod strided;
mod views;

pub use views::{Temporary, copy};
