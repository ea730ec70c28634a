//! The CUDA driver. Only `real`, `graphs`, `symbols` and `thread_state` name `cust`.

#[cfg(not(feature = "cuda"))]
mod absent;
mod command;
#[cfg(feature = "cuda")]
mod graphs;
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
    command::{Executable, GpuAction, GpuCommand, GraphDriver, fields_of},
    info::{Facts, GpuInfo},
    interface::{
        CaptureStatus, Dims, Direction, Driver, LoadedKernel, LoadedModule, PRESERVES_CURRENT_GPU, Space,
    },
};
