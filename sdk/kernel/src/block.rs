//! Shorthands for the methods of [`Block::current`]. Values are of any `Pod` type of up to 32 bytes.
//!
//! # Safety
//!
//! Every thread of the block makes the same call. Each call has barriers of its own.
#![allow(clippy::missing_safety_doc, reason = "the module has the one rule")]

use crate::collective::{Block, Payload};

/// Combines the values of all threads: see [`Block::reduce`].
#[inline(always)]
pub unsafe fn reduce<T: Payload>(value: T, combine: impl Fn(T, T) -> T) -> T {
    Block::current().reduce(value, combine)
}

/// Combines the values of this thread and of all threads before it: see [`Block::inclusive_scan`].
#[inline(always)]
pub unsafe fn inclusive_scan<T: Payload>(value: T, combine: impl Fn(T, T) -> T) -> T {
    Block::current().inclusive_scan(value, combine)
}

/// Combines `initial` and the values of all threads before this one: see [`Block::exclusive_scan`].
#[inline(always)]
pub unsafe fn exclusive_scan<T: Payload>(value: T, initial: T, combine: impl Fn(T, T) -> T) -> T {
    Block::current().exclusive_scan(value, initial, combine)
}
