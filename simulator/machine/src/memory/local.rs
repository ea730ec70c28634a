//! The local memory of a warp's threads: a stack of frames for each.

use super::{JUNK, STACK_START};
use crate::lanes::WARP;

#[derive(Default)]
pub struct Stacks([Vec<u8>; WARP]);

impl Stacks {
    /// Makes `lane`'s stack end at `top`, an address.
    pub fn resize(&mut self, lane: usize, top: u64) {
        self.0[lane].resize((top - STACK_START) as usize, JUNK)
    }

    #[inline]
    pub fn bytes(&mut self, lane: usize, address: u64, len: usize) -> Result<&mut [u8], String> {
        let from = self.0[lane].get_mut(address.wrapping_sub(STACK_START) as usize..);
        from.and_then(|from| from.get_mut(..len))
            .ok_or_else(|| format!("an access of {len} bytes of the thread's stack is out of bounds"))
    }

    /// Copies between two places that are within `lane`'s stack.
    pub fn copy(&mut self, lane: usize, from: u64, to: u64, len: usize) {
        let [from, to] = [from, to].map(|address| (address - STACK_START) as usize);
        self.0[lane].copy_within(from..from + len, to)
    }
}
