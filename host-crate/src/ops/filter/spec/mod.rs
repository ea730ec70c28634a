//! What the host and the filter kernels must agree on.

pub mod args;
pub mod kernels;
pub mod tuning;
pub mod zeros;
