//! What the 32 threads of a warp do together. Values of any [`Pod`] type move, a word at a time.
//!
//! # Safety
//!
//! Every thread of the warp makes the same call. A block's last warp may have fewer than 32.
#![allow(clippy::missing_safety_doc, reason = "the module has the one rule")]

use crate::simt::{self, WARP};
use bytemuck::Pod;
use core::mem::MaybeUninit;
use cuda_std::thread;

/// This thread's number in its block, with x counting fastest.
#[inline(always)]
pub(crate) fn thread_number() -> u32 {
    (thread::thread_idx_z() * thread::block_dim_y() + thread::thread_idx_y()) * thread::block_dim_x()
        + thread::thread_idx_x()
}

#[inline(always)]
pub(crate) fn block_threads() -> u32 {
    thread::block_dim_x() * thread::block_dim_y() * thread::block_dim_z()
}

/// This thread's place in its warp, from 0.
#[inline(always)]
pub fn lane() -> u32 {
    thread_number() % WARP as u32
}

/// How many threads this warp has.
#[inline(always)]
pub fn lanes() -> u32 {
    (block_threads() - (thread_number() - lane())).min(WARP as u32)
}

/// `value` as the thread in `lane` has it. The warp must have that lane.
#[inline(always)]
pub unsafe fn shuffle<T: Pod>(value: T, lane: u32) -> T {
    let mut result = MaybeUninit::<T>::uninit();
    let (from, to) = ((&raw const value).cast::<u8>(), result.as_mut_ptr().cast::<u8>());
    for index in 0..size_of::<T>().div_ceil(4) {
        let (mut word, bytes) = (0_u32, (size_of::<T>() - 4 * index).min(4));
        from.add(4 * index).copy_to_nonoverlapping((&raw mut word).cast(), bytes);
        word = simt::shuffle(word, lane);
        to.add(4 * index).copy_from_nonoverlapping((&raw const word).cast(), bytes);
    }
    result.assume_init()
}

#[inline(always)]
unsafe fn shuffle_if_there<T: Pod>(value: T, other: u32) -> T {
    shuffle(value, if other < lanes() { other } else { lane() })
}

/// `value` as the thread `distance` lanes below has it, or this thread's own if there is none.
#[inline(always)]
pub unsafe fn shuffle_up<T: Pod>(value: T, distance: u32) -> T {
    shuffle(value, lane().checked_sub(distance).unwrap_or(lane()))
}

/// `value` as the thread `distance` lanes above has it, or this thread's own if there is none.
#[inline(always)]
pub unsafe fn shuffle_down<T: Pod>(value: T, distance: u32) -> T {
    shuffle_if_there(value, lane().saturating_add(distance))
}

/// `value` as the thread in `lane() ^ mask` has it, or this thread's own if there is none.
#[inline(always)]
pub unsafe fn shuffle_xor<T: Pod>(value: T, mask: u32) -> T {
    shuffle_if_there(value, lane() ^ mask)
}

/// A word whose bit `n` is the `vote` of lane `n`.
#[inline(always)]
pub unsafe fn ballot(vote: bool) -> u32 {
    simt::ballot(vote)
}

/// The values of this lane and those below it, combined in order. `combine` must be associative.
#[inline(always)]
pub unsafe fn inclusive_scan<T: Pod>(mut value: T, combine: impl Fn(T, T) -> T) -> T {
    for step in 0..WARP.ilog2() {
        let below = shuffle_up(value, 1 << step);
        if lane() >= 1 << step {
            value = combine(below, value);
        }
    }
    value
}

/// The values of all lanes, combined in order. Every lane gets it. `combine` must be associative.
#[inline(always)]
pub unsafe fn reduce<T: Pod>(value: T, combine: impl Fn(T, T) -> T) -> T {
    shuffle(inclusive_scan(value, combine), lanes() - 1)
}
