//! Many independent reductions or scans in one block, through shared memory.

use super::payload::{self, Payload};
use crate::simt::{self, Shared};

/// The threads of a one-dimensional block, as `count` interleaved segments of `len` threads each.
///
/// This is the layout for reducing or scanning down the columns of a matrix: adjacent threads have adjacent columns, so
/// their loads are coalesced.
///
/// ```text
///           segment 0   segment 1   segment 2
/// rank 0        0           1           2         each number is a thread's slot
/// rank 1        3           4           5
/// ```
///
/// Every thread of the block must call each `unsafe` method together.
#[derive(Clone, Copy)]
pub struct Segments {
    /// The number of segments.
    pub count: u32,
    /// The number of threads in each segment.
    pub len: u32,
    /// This thread's `rank * count + segment`, which is usually its index in the block.
    pub slot: u32,
}

impl Segments {
    /// Whether this thread has rank 0, and so gets its segment's reduction.
    #[inline(always)]
    pub fn is_leader(self) -> bool {
        self.slot < self.count
    }

    /// Does `N` reductions in each segment, and gives the results to its leader. `combine` must be commutative as well
    /// as associative. A thread that belongs to no segment has a `slot` of `count * len` or more.
    ///
    /// In each round, the upper half of the remaining ranks pass their values to the lower half.
    ///
    /// # Safety
    ///
    /// `scratch` is shared memory with room for `N` values, each rounded up to 8 bytes, for each thread of the block.
    /// It is in use until the next barrier after the call.
    #[inline(always)]
    pub unsafe fn reduce<T: Payload, const N: usize>(
        self,
        mut values: [T; N],
        scratch: *mut u64,
        combine: impl Fn(T, T) -> T,
    ) -> [T; N] {
        let (scratch, stride) = (Shared::new(scratch), simt::block_size() as i32);
        let address = |slot: u32, index: usize, word: usize| {
            scratch.at(slot as i32).at((index * payload::words::<T>() + word) as i32 * stride)
        };
        let mut ranks = self.len;
        while ranks > 1 {
            let (staying, active) = (ranks.div_ceil(2) * self.count, ranks * self.count);
            if (staying..active).contains(&self.slot) {
                for index in 0..N {
                    payload::store(values[index], |word| address(self.slot, index, word));
                }
            }
            simt::sync_block();
            if self.slot + staying < active {
                for index in 0..N {
                    let other = payload::load(|word| address(self.slot + staying, index, word));
                    values[index] = combine(values[index], other);
                }
            }
            ranks = ranks.div_ceil(2);
        }
        values
    }

    /// Returns the combination of the values of the lower ranks in this thread's segment, and that of the whole segment.
    /// `combine` must be associative. This is a Hillis-Steele scan.
    ///
    /// # Safety
    ///
    /// Every thread belongs to a segment. `scratch` is shared memory with room for one value, rounded up to 8 bytes, for
    /// each thread of the block. It is in use until the next barrier after the call; this method starts with one.
    #[inline(always)]
    pub unsafe fn exclusive_scan<T: Payload>(
        self,
        mut value: T,
        identity: T,
        scratch: *mut u64,
        combine: impl Fn(T, T) -> T,
    ) -> (T, T) {
        let (scratch, stride, rank) =
            (Shared::new(scratch), simt::block_size() as i32, self.slot / self.count);
        let address = |other: u32, word: usize| {
            scratch.at((self.slot - rank * self.count + other * self.count) as i32).at(word as i32 * stride)
        };
        let of_rank = |other: u32| payload::load(|word| address(other, word));
        let mut distance = 1;
        loop {
            simt::sync_block();
            payload::store(value, |word| address(rank, word));
            simt::sync_block();
            if distance >= self.len {
                return (if rank == 0 { identity } else { of_rank(rank - 1) }, of_rank(self.len - 1));
            }
            let below = of_rank(rank.saturating_sub(distance));
            if rank >= distance {
                value = combine(below, value);
            }
            distance *= 2;
        }
    }
}
