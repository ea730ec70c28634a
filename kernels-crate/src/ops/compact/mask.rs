//! Reads a mask of bytes as bits, and counts them.

use super::spec::{CountArgs, MASK_ALIGNMENT, RUN, THREADS, TILE, nonzero_bits, nonzero_tops};
use crate::{
    collective::{Block, atomic},
    simt::{self, Global},
};
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The low bits of the tally, which hold the count. No GPU's memory has a mask as long as that.
const COUNT_BITS: u32 = 42;

/// A mask, addressed from the aligned address at or before its first byte, so that whole runs are vector loads.
///
/// ```text
/// position   0       head                              end
///            [ ...... mask ][ run 1       ][ run 2 ... ]
/// ```
pub struct AlignedMask {
    origin: Global<u8>,
    /// The position of the mask's first byte.
    pub head: u32,
    pub end: u32,
}

impl AlignedMask {
    #[inline(always)]
    pub fn new(mask: Global<u8>, len: u32) -> Self {
        let head = (mask.address() % MASK_ALIGNMENT) as u32;
        Self { origin: mask.skip(-i64::from(head)), head, end: head + len }
    }

    /// A bit for each position of the run from `start`, which is set if the mask has a byte there that is not 0.
    #[inline(always)]
    pub unsafe fn bits(&self, start: u32) -> u64 {
        if (start >= self.head) & (start + RUN as u32 <= self.end) {
            let vectors = self.origin.at(start as usize).cast::<[u32; 4]>();
            let mut words = [0; RUN / 4];
            for v in 0..RUN / 16 {
                let vector = vectors.at(v).read_words();
                (0..4).for_each(|i| words[4 * v + i] = vector[i]);
            }
            return nonzero_bits(words);
        }
        let mut bits = 0;
        for position in start.max(self.head)..self.end.min(start + RUN as u32) {
            bits |= u64::from(self.origin.at(position as usize).read() != 0) << (position - start);
        }
        bits
    }

    /// This thread's share of the bytes of the tile from `start` that are not 0. A count needs no runs, so the loads are coalesced.
    #[inline(always)]
    unsafe fn count_in_tile(&self, start: u32) -> u32 {
        let thread = simt::thread_index();
        if (start < self.head) | (start + TILE as u32 > self.end) {
            return self.bits(start + thread * RUN as u32).count_ones();
        }
        let (vectors, mut count) = (self.origin.at(start as usize).cast::<[u32; 4]>().at(thread as usize), 0);
        for v in 0..RUN / 16 {
            let words = vectors.at(v * THREADS).read_words();
            // The four words' top bits are shifted apart, so that one population count serves them all.
            count += (0..4).fold(0, |bits, i| bits | nonzero_tops(words[i]) >> i).count_ones();
        }
        count
    }

    /// Prefetches the run from `start` into the L2 cache, if the mask has all of it.
    #[inline(always)]
    pub unsafe fn prefetch(&self, start: u32) {
        if start + RUN as u32 <= self.end {
            self.origin.at(start as usize).prefetch();
            self.origin.at(start as usize + RUN / 2).prefetch();
        }
    }
}

/// The kernel that counts.
///
/// # Safety
///
/// `mask` has `args.len` bytes.
#[inline(always)]
pub unsafe fn count(mask: Global<u8>, tally: Global<u8>, count: Global<u8>, args: &CountArgs) {
    simt::launch_bounds::<THREADS, 4>();
    let (mask, mut own) = (AlignedMask::new(mask, args.len), 0);
    // Backwards, so that the compaction that follows finds the mask's start in the L2 cache.
    let mut tile = mask.end.div_ceil(TILE as u32) as i32 - 1 - simt::block_index()[0] as i32;
    while tile >= 0 {
        own += mask.count_in_tile(tile as u32 * TILE as u32);
        tile -= simt::grid_size() as i32;
    }
    let total = Block::linear::<THREADS>().reduce(own, |a, b| a + b);
    if simt::thread_index() == 0 {
        // One atomic adds both to the count and to the blocks that are done, so the last block needs no fence.
        let (tally, own) = (tally.cast::<u64>().pointer(), 1 << COUNT_BITS | u64::from(total));
        let all = AtomicU64::from_ptr(tally).fetch_add(own, Relaxed) + own;
        if all >> COUNT_BITS == u64::from(args.blocks) {
            count.cast::<u64>().write(all % (1 << COUNT_BITS));
            atomic::store_relaxed(tally, 0);
        }
    }
}
