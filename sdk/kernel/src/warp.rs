//! Shorthands for the methods of [`Warp::current`]. Values are of any `Pod` type.
//!
//! # Safety
//!
//! Every thread of the warp makes the same call. A block's last warp may have fewer than 32 threads.
#![allow(clippy::missing_safety_doc, reason = "the module has the one rule")]

use crate::collective::{Payload, Warp};

/// This thread's index in its warp, from 0.
#[inline(always)]
pub fn lane() -> u32 {
    Warp::current().lane()
}

/// The number of threads in this warp.
#[inline(always)]
pub fn lanes() -> u32 {
    Warp::current().lanes()
}

/// The `value` of the thread in `lane`: see [`Warp::shuffle`].
#[inline(always)]
pub unsafe fn shuffle<T: Payload>(value: T, lane: u32) -> T {
    Warp::current().shuffle(value, lane)
}

/// The `value` of the thread `distance` lanes below: see [`Warp::shuffle_up`].
#[inline(always)]
pub unsafe fn shuffle_up<T: Payload>(value: T, distance: u32) -> T {
    Warp::current().shuffle_up(value, distance)
}

/// The `value` of the thread `distance` lanes above: see [`Warp::shuffle_down`].
#[inline(always)]
pub unsafe fn shuffle_down<T: Payload>(value: T, distance: u32) -> T {
    Warp::current().shuffle_down(value, distance)
}

/// The `value` of the thread in `lane() ^ mask`: see [`Warp::shuffle_xor`].
#[inline(always)]
pub unsafe fn shuffle_xor<T: Payload>(value: T, mask: u32) -> T {
    Warp::current().shuffle_xor(value, mask)
}

/// A word whose bit `n` is the `vote` of lane `n`.
#[inline(always)]
pub unsafe fn ballot(vote: bool) -> u32 {
    Warp::current().ballot(vote)
}

/// Combines the values of this lane and of all lanes below it: see [`Warp::inclusive_scan`].
#[inline(always)]
pub unsafe fn inclusive_scan<T: Payload>(value: T, combine: impl Fn(T, T) -> T) -> T {
    Warp::current().inclusive_scan(value, combine)
}

/// Combines the values of all lanes: see [`Warp::reduce`].
#[inline(always)]
pub unsafe fn reduce<T: Payload>(value: T, combine: impl Fn(T, T) -> T) -> T {
    Warp::current().reduce(value, combine)
}
