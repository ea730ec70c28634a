//! What the host and the rank kernels agree on.

pub mod args;
pub mod kernels;
pub mod key;
pub mod network;
