//! A stream, with the memory that the launches on it share.

use super::{
    driver::Driver,
    hot_kernels::HotKernels,
    memory::Allocation,
    overflow::WatchedFlags,
    stream::{ForeignStream, RawStream},
};
use crate::error::Result;
use std::sync::{Arc, OnceLock, atomic::AtomicU32};

pub struct Queue {
    pub stream: Arc<RawStream>,
    /// Device memory that is zero between launches. A stream runs one kernel at a time, so its kernels can share this.
    pub scratch: OnceLock<Allocation>,
    /// The overflow flag of the stream's own launches.
    pub overflow: OnceLock<Allocation>,
    pub watched: WatchedFlags,
    pub hot_kernels: HotKernels,
    /// The number of throttled launches since the last synchronisation. See `Launcher::throttled_by`.
    pub in_flight: AtomicU32,
}

impl Queue {
    /// On a new stream, or on the `foreign` one.
    pub fn new(driver: &Arc<dyn Driver>, foreign: Option<ForeignStream>) -> Result<Self> {
        Ok(Self {
            stream: Arc::new(RawStream::new(driver, foreign)?),
            scratch: OnceLock::new(),
            overflow: OnceLock::new(),
            watched: WatchedFlags::default(),
            hot_kernels: HotKernels::default(),
            in_flight: AtomicU32::new(0),
        })
    }

    /// Waits for the work so far, and reports a failure or an overflow in it.
    pub fn synchronize(&self) -> Result<()> {
        self.stream.synchronize().and_then(|()| self.watched.report())
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        self.stream.retire()
    }
}
