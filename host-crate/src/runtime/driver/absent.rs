//! Stands in for the driver in a build without GPUs.

use super::{command::GraphDriver, info::GpuInfo};
use crate::error::{Result, error};
use std::sync::Arc;

fn absent<T>() -> Result<T> {
    Err(error!(NoGpu, "ironwarp was built without its `cuda` feature"))
}

pub fn count() -> Result<usize> {
    absent()
}

pub fn current() -> Result<Option<usize>> {
    absent()
}

pub fn describe(_: usize) -> Result<GpuInfo> {
    absent()
}

pub fn open(_: usize) -> Result<Arc<dyn GraphDriver>> {
    absent()
}
