//! The driver's settings for each thread. They are the caller's, so we change them only for the length of a driver call.

use super::interface::PRESERVES_CURRENT_GPU;
use cust::sys::{self, CUcontext, CUresult, CUstreamCaptureMode};
use std::{ptr, sync::atomic::Ordering};

/// Null if the thread has none.
pub fn current_context() -> Result<CUcontext, CUresult> {
    let mut current = ptr::null_mut();
    // SAFETY: it writes one handle.
    match unsafe { sys::cuCtxGetCurrent(&mut current) } {
        CUresult::CUDA_SUCCESS => Ok(current),
        code => Err(code),
    }
}

/// The context that was current on this thread, which is made so again on drop.
pub struct CallersContext(CUcontext);

impl CallersContext {
    /// For a thread that is about to leave `current` for the context of GPU `index`. `None` if that one may stay.
    pub fn saved(current: CUcontext, index: usize) -> Option<Self> {
        let must_return = !current.is_null() || (index != 0 && PRESERVES_CURRENT_GPU.load(Ordering::Relaxed));
        must_return.then(|| Self(current))
    }
}

impl Drop for CallersContext {
    fn drop(&mut self) {
        // SAFETY: the driver gave the handle. If its owner has destroyed the context, this fails and ours stays.
        unsafe { sys::cuCtxSetCurrent(self.0) };
    }
}

/// Until it is dropped, this thread may allocate, free, query and wait while some stream is being captured. By default
/// each of those invalidates the capture, even one that another thread began on a stream that we never use.
pub struct RelaxedCapture(CUstreamCaptureMode);

impl RelaxedCapture {
    /// `None` if the driver has failed, which the next call reports.
    pub fn enter() -> Option<Self> {
        let mut mode = CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
        // SAFETY: it swaps one value of that enum.
        let code = unsafe { sys::cuThreadExchangeStreamCaptureMode(&mut mode) };
        (code == CUresult::CUDA_SUCCESS).then(|| Self(mode))
    }
}

impl Drop for RelaxedCapture {
    fn drop(&mut self) {
        // SAFETY: as on entering.
        unsafe { sys::cuThreadExchangeStreamCaptureMode(&mut self.0) };
    }
}
