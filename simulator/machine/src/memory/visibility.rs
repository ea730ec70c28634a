//! Stores to device memory that no fence has followed. Later blocks of the launch may not read them.

use super::Memory;
use crate::lanes::WARP;
use std::ops::Range;

#[derive(Default)]
pub struct Unfenced {
    /// Each warp's stores since the block's last barrier.
    of_warps: [Vec<Range<u64>>; WARP],
    /// The block's stores before that barrier, which the fence of any thread covers.
    of_block: Vec<Range<u64>>,
    /// Those of the blocks that have ended.
    hidden: Vec<Range<u64>>,
}

#[inline]
fn append(ranges: &mut Vec<Range<u64>>, range: Range<u64>) {
    match ranges.last_mut() {
        Some(last) if last.end == range.start => last.end = range.end,
        _ => ranges.push(range),
    }
}

impl Unfenced {
    #[inline]
    pub fn store(&mut self, warp: usize, range: Range<u64>) {
        append(&mut self.of_warps[warp], range)
    }

    pub fn barrier(&mut self) {
        self.of_warps.iter_mut().for_each(|ranges| self.of_block.append(ranges));
    }

    pub fn fence(&mut self, warp: usize) {
        self.of_warps[warp].clear();
        self.of_block.clear();
    }

    pub fn end_block(&mut self, memory: &mut Memory) {
        self.barrier();
        for range in self.of_block.drain(..) {
            memory.publish(&range, false);
            append(&mut self.hidden, range);
        }
    }

    pub fn end_launch(&mut self, memory: &mut Memory) {
        self.hidden.drain(..).for_each(|range| memory.publish(&range, true));
    }
}
