//! What the host and the element-wise kernels share.

pub mod kernels;
pub mod op;
