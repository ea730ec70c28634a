//! Passes a 64-bit value from one block of a launch to another.

use super::atomic;

/// The flag in each of the two memory words. The low half of each word holds half of the value.
const READY: u64 = 1 << 32;

/// A 64-bit value that one thread publishes, and that threads of other blocks poll for.
///
/// The value is stored as two words, each with its own ready flag. A reader that sees both flags therefore has the whole
/// value, and neither side needs a memory fence, which would cost a round trip to L2.
///
/// # Safety
///
/// Both words are in global memory and start as zero. One thread publishes, once. Any single thread may call each method.
#[derive(Clone, Copy)]
pub struct FlaggedWord {
    low: *mut u64,
    high: *mut u64,
}

impl FlaggedWord {
    /// The second memory word is `stride` words after `first`.
    #[inline(always)]
    pub fn new(first: *mut u64, stride: usize) -> Self {
        Self { low: first, high: first.wrapping_add(stride) }
    }

    /// Makes `value` visible to other blocks.
    #[inline(always)]
    pub unsafe fn publish(self, value: u64) {
        atomic::store_relaxed(self.low, READY | u64::from(value as u32));
        atomic::store_relaxed(self.high, READY | value >> 32);
    }

    /// Returns the value, and whether it has been published. The value means nothing until then.
    #[inline(always)]
    pub unsafe fn poll(self) -> (u64, bool) {
        let (low, high) = (atomic::load_relaxed(self.low), atomic::load_relaxed(self.high));
        (low & !READY | high << 32, low & high & READY != 0)
    }

    /// Zeroes both words for the next launch. No other thread may still be polling.
    #[inline(always)]
    pub unsafe fn clear(self) {
        atomic::store_relaxed(self.low, 0);
        atomic::store_relaxed(self.high, 0);
    }
}
