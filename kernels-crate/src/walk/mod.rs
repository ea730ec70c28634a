//! Iteration over tensors of any strides, one patch to a thread, and the interpreter of expressions. `spec::walk` has
//! the picture.

mod fast_paths;
mod interpreter;
mod patch;
mod position;

pub use {
    interpreter::GpuInterpreter,
    patch::{Patch, PatchPointer, unpack},
    position::{PatchPosition, ThreadPosition, advance},
};
