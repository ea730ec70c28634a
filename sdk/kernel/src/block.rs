//! What all the threads of a block do together, in a block of any shape.
//!
//! Values are combined in the order of the threads, with x counting fastest, so `combine` need only be associative.
//! They have up to 32 bytes. A kernel that uses any of these has 1 KiB more of static shared memory.
//!
//! # Safety
//!
//! Every thread of the block makes the same call. Each call has barriers of its own.
#![allow(clippy::missing_safety_doc, reason = "the module has the one rule")]

use crate::{
    simt::{self, WARP},
    warp::{self, block_threads, thread_number},
};
use bytemuck::Pod;

const MOST_BYTES: usize = 32;

/// Room for a value from each warp. It is not generic, so that all calls share it.
#[inline(always)]
fn slots() -> *mut u128 {
    simt::shared_array![u128; WARP * MOST_BYTES / 16]
}

/// Scans each warp, and leaves the warps' totals in shared memory. Returns this thread's value and that place.
#[inline(always)]
unsafe fn scan_warps<T: Pod>(value: T, combine: &impl Fn(T, T) -> T) -> (T, *const T) {
    const {
        assert!(
            size_of::<T>() <= MOST_BYTES && align_of::<T>() <= 16,
            "a block combines values of up to 32 bytes"
        )
    };
    let (scanned, totals) = (warp::inclusive_scan(value, combine), slots().cast::<T>());
    // An earlier call may still be reading them.
    simt::sync_block();
    if warp::lane() == warp::lanes() - 1 {
        totals.add(thread_number() as usize / WARP).write(scanned);
    }
    simt::sync_block();
    (scanned, totals)
}

/// The first `count` of `totals`, combined, unless that is none.
#[inline(always)]
unsafe fn fold<T: Pod>(totals: *const T, count: u32, combine: &impl Fn(T, T) -> T) -> Option<T> {
    (0..count as usize).map(|warp| totals.add(warp).read()).reduce(combine)
}

/// The values of all threads, combined. Every thread gets it.
#[inline(always)]
pub unsafe fn reduce<T: Pod>(value: T, combine: impl Fn(T, T) -> T) -> T {
    let (scanned, totals) = scan_warps(value, &combine);
    fold(totals, block_threads().div_ceil(WARP as u32), &combine).unwrap_or(scanned)
}

/// The values of this thread and those before it, combined.
#[inline(always)]
pub unsafe fn inclusive_scan<T: Pod>(value: T, combine: impl Fn(T, T) -> T) -> T {
    let (scanned, totals) = scan_warps(value, &combine);
    fold(totals, thread_number() / WARP as u32, &combine).map_or(scanned, |before| combine(before, scanned))
}

/// `initial` and the values of the threads before this one, combined. `initial` is the same in every thread.
#[inline(always)]
pub unsafe fn exclusive_scan<T: Pod>(value: T, initial: T, combine: impl Fn(T, T) -> T) -> T {
    let (scanned, totals) = scan_warps(value, &combine);
    let in_warp = warp::shuffle_up(scanned, 1);
    let start = fold(totals, thread_number() / WARP as u32, &combine)
        .map_or(initial, |before| combine(initial, before));
    if warp::lane() == 0 { start } else { combine(start, in_warp) }
}
