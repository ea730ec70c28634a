//! Arithmetic and conversion, element by element.

mod bypass;
mod cpu;
mod gpu;
mod operation;
mod slices;
mod spec;
mod tensors;

pub use cpu::convert;
