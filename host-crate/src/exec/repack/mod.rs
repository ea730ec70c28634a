//! Copies between views of any strides, and the temporaries that hold packed copies. With these the executor gives an
//! operation contiguous operands, whatever the caller passed.

mod copy;
mod spec;
mod strided;
mod temporary;

pub use {copy::copy, temporary::Temporary};
