//! What the host and the resize kernels share.

pub mod args;
pub mod kernels;
pub mod sum;
