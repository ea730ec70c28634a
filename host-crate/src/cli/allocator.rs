//! Ends the program with a message where a failed allocation would abort it.

use ironwarp::{formats::internal::allocation_may_fail, system::command::exit_now};
use std::{
    alloc::{GlobalAlloc, Layout, System},
    io::{self, Write},
};

/// The system's allocator. The library's own large allocations may fail, and then fail one file. Where any other does, such
/// as a codec's, Rust would abort; this ends the program as any failure does, with a message and status 1.
struct Backstop;

#[global_allocator]
static BACKSTOP: Backstop = Backstop;

fn checked(memory: *mut u8) -> *mut u8 {
    if memory.is_null() && !allocation_may_fail() {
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
