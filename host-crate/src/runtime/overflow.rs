//! Reports an integer overflow in a result that stays on the device.
//!
//! The kernel sets a flag, which is a word of pinned memory. The next `Device::synchronize` of its stream reads the flag.

use super::{
    driver::Space,
    memory::{Allocation, Pool},
    users::Access,
};
use crate::error::{Error, Result, error};
use parking_lot::Mutex;
use std::{
    mem,
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering},
    },
};

/// A stream that watches this many flags forgets those of graphs that have been dropped.
const MOST_FLAGS: usize = 32;

/// The flags that work on one stream may set: the stream's own, and those of the graphs that it has launched.
#[derive(Default)]
pub struct WatchedFlags(Mutex<Watched>);

#[derive(Default)]
struct Watched {
    flags: Vec<Allocation>,
    /// Whether a flag was set when it was forgotten.
    has_overflowed: bool,
}

impl WatchedFlags {
    pub fn watch(&self, flag: &Allocation) {
        let Watched { flags, has_overflowed } = &mut *self.0.lock();
        if flags.iter().any(|known| known.is_same(flag)) {
            return;
        }
        if flags.len() >= MOST_FLAGS {
            let is_finished =
                |flag: &mut Allocation| flag.is_unshared() && flag.settle(Access::Write).is_ok();
            flags.extract_if(.., is_finished).for_each(|flag| *has_overflowed |= reset(&flag));
        }
        flags.push(flag.share());
    }

    /// Fails if any flag is set, and resets them all. The stream has just been synchronised.
    pub fn report(&self) -> Result<()> {
        let Watched { flags, has_overflowed } = &mut *self.0.lock();
        flags.iter().for_each(|flag| *has_overflowed |= reset(flag));
        if mem::take(has_overflowed) { Err(overflow()) } else { Ok(()) }
    }
}

/// A flag that is not set.
pub fn new_flag(pool: &Arc<Pool>) -> Result<Allocation> {
    pool.take_idle(Space::Pinned, size_of::<u32>()).inspect(|flag| _ = reset(flag))
}

/// Returns whether `flag` was set.
fn reset(flag: &Allocation) -> bool {
    // SAFETY: it is aligned host memory, and the host touches it only through this atomic.
    unsafe { AtomicU32::from_ptr(flag.address() as *mut u32) }.swap(0, Ordering::Relaxed) != 0
}

/// The error for an integer result that does not fit.
pub fn overflow() -> Error {
    error!(Overflow, "the exact result does not fit in 64 bits; convert the elements to f64 first")
}
