//! Relaxed atomics whose address space is known, so that each is one instruction with no fence.
//!
//! Unlike the other primitives, these may be called by any single thread.

pub use crate::simt::{
    atomic_add_global as add_global, atomic_add_shared as add_shared, atomic_increment as increment_wrapping,
    load_relaxed, store_relaxed,
};
