//! The CUDA driver. Only `real` and `symbols` name `cust`.

#[cfg(not(feature = "cuda"))]
mod absent;
mod info;
mod interface;
#[cfg(feature = "cuda")]
mod real;
#[cfg(feature = "cuda")]
mod symbols;

#[cfg(not(feature = "cuda"))]
pub use absent::{count, describe, open};
#[cfg(feature = "cuda")]
pub use real::{count, describe, open};
pub use {
    info::{Facts, GpuInfo},
    interface::{Dims, Direction, Driver, Function, Program, Space},
};
