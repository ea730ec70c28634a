//! The CUDA driver. Only `real`, `symbols` and `thread_state` name `cust`.

#[cfg(not(feature = "cuda"))]
mod absent;
mod info;
mod interface;
#[cfg(feature = "cuda")]
mod real;
#[cfg(feature = "cuda")]
mod symbols;
#[cfg(feature = "cuda")]
mod thread_state;

#[cfg(not(feature = "cuda"))]
pub use absent::{count, current, describe, open};
#[cfg(feature = "cuda")]
pub use real::{count, current, describe, open};
pub use {
    info::{Facts, GpuInfo},
    interface::{Dims, Direction, Driver, Function, PRESERVES_CURRENT_GPU, Program, Space},
};
