//! Walks tensors of any strides, a patch to a thread, and runs programs on them. `spec::walk` has the picture.

mod fast_paths;
mod interpreter;
mod patch;
mod position;

pub use {
    interpreter::GpuInterpreter,
    patch::{Patch, PatchPointer, unpack},
    position::{PatchPosition, ThreadPosition, advance},
};
