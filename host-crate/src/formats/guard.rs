//! Turns a codec's panic into an error, and marks the allocations whose failure is handled.

use anyhow::{Result, anyhow};
use std::{
    cell::Cell,
    panic::{self, AssertUnwindSafe},
    sync::Once,
};

/// Runs a codec. Some panic on damaged or extreme input, which is then an error like any other.
pub fn guarded<T>(codec: impl FnOnce() -> Result<T>) -> Result<T> {
    thread_local!(static GUARDED: Cell<bool> = const { Cell::new(false) });
    static QUIET: Once = Once::new();
    QUIET.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !GUARDED.get() {
                usual(info)
            }
        }));
    });
    let was_guarded = GUARDED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(codec));
    GUARDED.set(was_guarded);
    outcome.unwrap_or_else(|_| Err(anyhow!("the codec cannot handle it; the file may be damaged")))
}

thread_local!(static MAY_FAIL: Cell<bool> = const { Cell::new(false) });

/// Runs an allocation whose caller deals with a failure.
pub fn may_fail<T>(allocate: impl FnOnce() -> T) -> T {
    MAY_FAIL.set(true);
    let outcome = allocate();
    MAY_FAIL.set(false);
    outcome
}

/// Whether this thread is inside `may_fail`. The command's allocator asks.
pub fn allocation_may_fail() -> bool {
    MAY_FAIL.get()
}
