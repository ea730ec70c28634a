//! Which capture of our own, if any, takes the calls of this thread.
//!
//! A recording belongs to a thread and not to a stream. A tensor's methods run on the stream that made the tensor, and
//! would otherwise run at once and be missing from the graph.

use super::capture::Capture;
use std::{cell::Cell, ptr, sync::Arc};

thread_local! {
    /// Borrowed by a frame of [`with`] on this thread, or null.
    static CURRENT: Cell<*const Arc<Capture>> = const { Cell::new(ptr::null()) };
}

pub fn is_active() -> bool {
    !CURRENT.get().is_null()
}

pub fn current() -> Option<Arc<Capture>> {
    // SAFETY: `with` borrows the capture for as long as the pointer is set.
    unsafe { CURRENT.get().as_ref() }.cloned()
}

/// Runs `work` with its calls going to `capture`, or, with `None`, to their streams.
pub fn with<T>(capture: Option<&Arc<Capture>>, work: impl FnOnce() -> T) -> T {
    /// Restores the outer recording, after a panic too.
    struct RestoreOnDrop(*const Arc<Capture>);

    impl Drop for RestoreOnDrop {
        fn drop(&mut self) {
            CURRENT.set(self.0)
        }
    }

    let _outer = RestoreOnDrop(CURRENT.replace(capture.map_or(ptr::null(), ptr::from_ref)));
    work()
}
