//! Kernels as users write them.
#![allow(unsafe_op_in_unsafe_fn, clippy::missing_safety_doc, reason = "only their tests launch them")]

pub mod blocks;
pub mod broken;
pub mod collectives;
pub mod fields;
pub mod general;
pub mod mismatched;
pub mod random;
pub mod raw;
pub mod safe;
pub mod tensor_cores;

// The examples' block kernels, which are tested and timed here.
#[path = "../../../../sdk/examples/kernels/src/matrix_product.rs"]
pub mod matrix_product;
#[path = "../../../../sdk/examples/kernels/src/softmax.rs"]
pub mod softmax;
