//! What the host and the rank kernels share.

pub mod args;
pub mod kernels;
pub mod key;
pub mod network;
