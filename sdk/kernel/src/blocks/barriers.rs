//! Places the barriers between the writes and the reads of shared memory.
//!
//! Naively, every write of a shared array has a barrier before it and one after it. Two flags save most of those: a
//! barrier comes only before the first read after any writes, and before the first write after any reads. The flags
//! change only in block-uniform code, so all threads agree on them, and LLVM folds nearly all their tests.

use super::{IS_GPU, scope::privileged};
use crate::simt;
use core::cell::Cell;

/// What a block keeps track of. On a GPU, every thread has an equal copy.
///
/// It is not `Default`, since a user who could make one could open a `Destination` without writing it.
pub struct State {
    /// Whether a shared array has been written since the last barrier.
    pub(crate) has_writes: Cell<bool>,
    /// Whether a view of a shared array has ended since the last barrier. Other threads may still be reading it.
    pub(crate) has_reads: Cell<bool>,
    /// The number of tiles and rows that are not completely stored, and on the CPU of unfinished loops over the threads.
    pub(crate) unstored: Cell<u32>,
}

impl State {
    #[inline(always)]
    pub(crate) fn new() -> Self {
        Self { has_writes: Cell::new(false), has_reads: Cell::new(false), unstored: Cell::new(0) }
    }

    /// CUDA's `__syncthreads`. The CPU needs none, since it ends one loop over the threads before it starts the next.
    #[inline(always)]
    pub(crate) fn barrier(&self) {
        if IS_GPU {
            // SAFETY: only block-uniform code can reach a `State`.
            privileged(|| unsafe { simt::sync_block() });
        }
        self.has_writes.set(false);
        self.has_reads.set(false);
    }

    /// Comes before a write of a shared array. An array `is_claimed` if it has been written or viewed, and no view of
    /// it has ended since.
    #[inline(always)]
    pub(crate) fn before_write(&self, is_claimed: bool) {
        if is_claimed | self.has_reads.get() {
            self.barrier();
        }
        self.has_reads.set(false);
        self.has_writes.set(true);
    }

    /// Comes before a view of a shared array.
    #[inline(always)]
    pub(crate) fn before_read(&self) {
        if self.has_writes.get() {
            self.barrier();
        }
    }
}
