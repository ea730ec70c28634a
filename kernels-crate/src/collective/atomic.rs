//! Relaxed atomics whose address space is known, so that each is one instruction with no fence.
//!
//! # Safety
//!
//! The pointer is aligned, and points into the memory that the function names. Any single thread may call these.

pub use crate::simt::{
    atomic_add_global as add_global, atomic_add_shared as add_shared, atomic_increment as increment_wrapping,
    load_relaxed, store_relaxed,
};
