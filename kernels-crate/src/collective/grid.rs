//! A reduction over all the threads of a launch.

use super::{
    atomic,
    block::{Block, SCRATCH_VECTORS, assert_fits},
    flagged::FlaggedWord,
    payload::{self, Payload},
};
use crate::simt::{self, shared};

/// Reduces a value from each thread of a one-dimensional grid, in one launch.
///
/// 1. Each block takes a ticket from an atomic counter as it starts.
/// 2. Each block reduces its own values, and publishes the result in its own slot in global memory.
/// 3. The block with the last ticket knows that every other block has started, so it can wait for their slots without
///    deadlock. It reduces the slots.
///
/// The order of the operations depends only on the sizes of the grid and the block, so floating-point results have the
/// same bits on every run. That order is not thread order: `combine` must be commutative as well as associative.
/// The counter and the slots are zero again when the launch ends.
pub struct GridReduction {
    block: Block,
    slots: *mut u64,
    /// Only thread 0 has it.
    ticket: u32,
}

/// Shared memory for one value from each warp. It is apart from [`Block`]'s own, which saves a barrier.
#[inline(always)]
fn scratch() -> *mut u128 {
    simt::shared_array![u128; SCRATCH_VECTORS]
}

impl GridReduction {
    /// Takes this block's ticket. Call it first in the kernel, so that other work hides the atomic's latency.
    ///
    /// # Safety
    ///
    /// `block` has a power of two of full warps. `counter` and `slots` are zeroed global memory that no other launch is
    /// using, and `slots` has, for each block, two words for each 8 bytes of the value. A kernel has one such reduction.
    #[inline(always)]
    pub unsafe fn start(block: Block, counter: *mut u32, slots: *mut u64) -> Self {
        let blocks = simt::grid_size();
        let takes_ticket = block.thread() == 0 && blocks > 1;
        let ticket = if takes_ticket { atomic::increment_wrapping(counter, blocks - 1) } else { 0 };
        Self { block, slots, ticket }
    }

    /// Reduces every thread's `value`. Exactly one thread of the grid gets the result.
    #[inline(always)]
    pub unsafe fn finish<T: Payload>(self, value: T, identity: T, combine: impl Fn(T, T) -> T) -> Option<T> {
        let block = self.block;
        self.finish_with(value, identity, &combine, |own| block.reduce_commutative(own, scratch(), &combine))
    }

    /// As [`finish`](Self::finish), for an operation that has no identity. A thread with no value passes `None`.
    ///
    /// # Safety
    ///
    /// In each block, the threads that have a value are the first ones, and thread 0 has one.
    #[inline(always)]
    pub unsafe fn finish_present<T: Payload>(
        self,
        value: Option<T>,
        combine: impl Fn(T, T) -> T,
    ) -> Option<T> {
        let block = self.block;
        let accumulate =
            |so_far: Option<T>, next: T| Some(so_far.map_or(next, |so_far| combine(so_far, next)));
        self.finish_with(value, None, accumulate, |own| block.reduce_present(own, scratch(), &combine))
    }

    /// `A` is one thread's accumulator. `reduce_block` gives thread 0 the block's result, and has a barrier.
    #[inline(always)]
    unsafe fn finish_with<A, T: Payload>(
        self,
        own: A,
        empty: A,
        accumulate: impl Fn(A, T) -> A,
        reduce_block: impl Fn(A) -> T,
    ) -> Option<T> {
        assert_fits::<T>();
        let (thread, blocks) = (self.block.thread() as usize, simt::grid_size() as usize);
        let is_last = shared![u32; 1];
        if thread == 0 {
            is_last.write((self.ticket == blocks as u32 - 1).into());
        }
        let mut total = reduce_block(own);
        if blocks > 1 {
            if thread == 0 {
                let block = simt::block_index()[0] as usize;
                for word in 0..payload::words::<T>() {
                    self.slot(block, word).publish(payload::word(&total, word));
                }
            }
            if is_last.read() == 0 {
                return None;
            }
            // The first warp may still be reading the scratch.
            simt::sync_block();
            let (mut own, mut block) = (empty, thread);
            while block < blocks {
                own = accumulate(own, self.take_slot(block));
                block += self.block.threads() as usize;
            }
            total = reduce_block(own);
        }
        (thread == 0).then_some(total)
    }

    /// One word of a block's slot. Adjacent blocks have adjacent words, so the last block's polling is coalesced.
    #[inline(always)]
    fn slot(&self, block: usize, word: usize) -> FlaggedWord {
        let blocks = simt::grid_size() as usize;
        FlaggedWord::new(self.slots.wrapping_add(2 * word * blocks + block), blocks)
    }

    /// Spins until `block` has published its result, and clears the slot.
    #[inline(always)]
    unsafe fn take_slot<T: Payload>(&self, block: usize) -> T {
        let (mut value, mut is_ready) = (core::mem::zeroed(), false);
        while !is_ready {
            is_ready = true;
            value = payload::from_words(|word| {
                let (value, is_published) = self.slot(block, word).poll();
                is_ready &= is_published;
                value
            });
        }
        (0..payload::words::<T>()).for_each(|word| self.slot(block, word).clear());
        value
    }
}
