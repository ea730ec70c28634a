//! Turns the two ways in which a codec can end the program, a panic and a failed allocation, into errors.

use anyhow::{Result, anyhow};
use ironwarp::system::command::exit_now;
use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
    io::{self, Write},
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
    GUARDED.set(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(codec));
    GUARDED.set(false);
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

/// The system's allocator. Our own large allocations [`may_fail`], and then fail one file. Where any other does, such
/// as a codec's, Rust would abort; this ends the program as any failure does, with a message and status 1.
struct Backstop;

#[global_allocator]
static BACKSTOP: Backstop = Backstop;

fn checked(memory: *mut u8) -> *mut u8 {
    if memory.is_null() && !MAY_FAIL.get() {
        let message = b"error: there is not enough memory; try fewer --threads, or a lower --max-pixels\n";
        // Standard error has no buffer to allocate.
        let _ = io::stderr().write_all(message);
        exit_now(1)
    }
    memory
}

// SAFETY: each method returns what the system's does, given the same arguments.
unsafe impl GlobalAlloc for Backstop {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        checked(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        checked(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        checked(unsafe { System.realloc(memory, layout, size) })
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        unsafe { System.dealloc(memory, layout) }
    }
}
