//! Contains a codec's panics.

use anyhow::{Result, anyhow};
use std::{
    panic::{self, AssertUnwindSafe},
    sync::Once,
};

/// Runs a codec. Some panic on damaged or extreme input, which is then an error like any other.
pub fn guarded<T>(codec: impl FnOnce() -> Result<T>) -> Result<T> {
    thread_local!(static GUARDED: std::cell::Cell<bool> = const { std::cell::Cell::new(false) });
    static QUIET: Once = Once::new();
    QUIET.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !GUARDED.get() {
                usual(info)
            }
        }));
    });
    GUARDED.set(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(codec));
    GUARDED.set(false);
    outcome.unwrap_or_else(|_| Err(anyhow!("the codec cannot handle it; the file may be damaged")))
}
