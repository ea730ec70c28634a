//! Arithmetic and conversion, element by element.

mod bypass;
mod cpu;
mod declaration;
mod gpu;
mod operation;
mod slices;
mod spec;
mod tensors;

pub(super) use declaration::{ADD, CONVERT, MULTIPLY, SUBTRACT};
