//! A stream, with the memory that the launches on it share.

use super::{
    driver::Driver,
    memory::Allocation,
    stream::{Foreign, RawStream},
};
use crate::error::{Error, Result, error};
use std::sync::{
    Arc, OnceLock,
    atomic::{AtomicU32, Ordering},
};

pub struct Queue {
    pub stream: Arc<RawStream>,
    /// Device memory that is zero between launches. They run one at a time, so they can share it.
    pub scratch: OnceLock<Allocation>,
    /// A pinned word that a kernel sets when a result that stays on the device overflows.
    pub overflow: OnceLock<Allocation>,
    /// The paced launches since the last wait.
    pub unawaited: AtomicU32,
}

impl Queue {
    /// On a new stream, or on the `foreign` one.
    pub fn new(driver: &Arc<dyn Driver>, foreign: Option<Foreign>) -> Result<Self> {
        let stream = Arc::new(RawStream::new(driver, foreign)?);
        Ok(Self { stream, scratch: OnceLock::new(), overflow: OnceLock::new(), unawaited: AtomicU32::new(0) })
    }

    /// Waits for the work so far, and reports a failure or an overflow in it.
    pub fn synchronize(&self) -> Result<()> {
        self.stream.synchronize()?;
        let overflowed = self.overflow.get().is_some_and(|word| flag(word).swap(0, Ordering::Relaxed) != 0);
        if overflowed { Err(overflow()) } else { Ok(()) }
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        self.stream.retire()
    }
}

/// The word of [`Queue::overflow`].
pub fn flag(word: &Allocation) -> &AtomicU32 {
    // SAFETY: it is aligned host memory, and the host touches it only through this atomic.
    unsafe { AtomicU32::from_ptr(word.address() as *mut u32) }
}

/// The error for an integer result that does not fit.
pub fn overflow() -> Error {
    error!(Overflow, "the exact result does not fit in 64 bits; convert the elements to f64 first")
}
