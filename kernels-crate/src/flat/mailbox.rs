//! Passes a word from one block of a launch to another.

use crate::simt::Global;

/// Set in each of a mailbox's two words, whose low half is half the value.
const READY: u64 = 1 << 32;

/// Two words that start as zero. Each says itself that it is ready, which saves the round trips of two fences.
///
/// # Safety
///
/// One thread posts to a mailbox, once.
#[derive(Clone, Copy)]
pub struct Mailbox {
    low: Global<u64>,
    high: Global<u64>,
}

impl Mailbox {
    /// The second word is `gap` words after the first.
    #[inline(always)]
    pub fn new(first: Global<u64>, gap: usize) -> Self {
        Self { low: first, high: first.at(gap) }
    }

    #[inline(always)]
    pub unsafe fn post(self, value: u64) {
        self.low.publish(READY | u64::from(value as u32));
        self.high.publish(READY | value >> 32);
    }

    /// The value, and whether it has come.
    #[inline(always)]
    pub unsafe fn look(self) -> (u64, bool) {
        let (low, high) = (self.low.read_fresh(), self.high.read_fresh());
        (low & !READY | high << 32, low & high & READY != 0)
    }

    #[inline(always)]
    pub unsafe fn clear(self) {
        self.low.publish(0);
        self.high.publish(0);
    }
}
