//! What the host and the resize kernels agree on.

pub mod args;
pub mod kernels;
pub mod sum;
