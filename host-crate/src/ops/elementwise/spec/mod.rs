//! What the host and the element-wise kernels must agree on.

pub mod kernels;
pub mod op;
