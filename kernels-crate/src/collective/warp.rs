//! Warp-wide primitives. They exchange registers by shuffles and votes, and use no shared memory.

use super::payload::{self, Payload};
use crate::simt::{self, WARP};
use cuda_std::thread;

/// The steps of a scan or a reduction over one warp.
const LOG2_WARP: u32 = WARP.ilog2();

/// This thread's linear index in a block of any shape, with x counting fastest, and the block's size.
#[inline(always)]
pub(super) fn linear_thread() -> (u32, u32) {
    let row = thread::thread_idx_z() * thread::block_dim_y() + thread::thread_idx_y();
    let threads = thread::block_dim_x() * thread::block_dim_y() * thread::block_dim_z();
    (row * thread::block_dim_x() + thread::thread_idx_x(), threads)
}

/// The calling thread's warp. Every thread of the warp must call each `unsafe` method together.
#[derive(Clone, Copy)]
pub struct Warp {
    lane: u32,
    lanes: u32,
}

impl Warp {
    /// The warp in a block of any shape. The block's last warp may have fewer than 32 threads.
    #[inline(always)]
    pub fn current() -> Self {
        let (thread, threads) = linear_thread();
        let lane = thread % WARP as u32;
        Self { lane, lanes: (threads - (thread - lane)).min(WARP as u32) }
    }

    /// The warp in a one-dimensional block whose size is a multiple of 32. The checks for a partial warp compile away.
    #[inline(always)]
    pub fn full() -> Self {
        Self { lane: simt::thread_index() % WARP as u32, lanes: WARP as u32 }
    }

    /// This thread's index in the warp, from 0.
    #[inline(always)]
    pub fn lane(self) -> u32 {
        self.lane
    }

    /// The number of threads in the warp.
    #[inline(always)]
    pub fn lanes(self) -> u32 {
        self.lanes
    }

    /// The `value` of the thread in `lane`. The warp must have that lane.
    #[inline(always)]
    pub unsafe fn shuffle<T: Payload>(self, value: T, lane: u32) -> T {
        by_registers(value, |register| simt::shuffle(register, lane))
    }

    /// The `value` of the thread `distance` lanes below, or this thread's own if there is no such lane.
    #[inline(always)]
    pub unsafe fn shuffle_up<T: Payload>(self, value: T, distance: u32) -> T {
        // The instruction reads only five bits of the distance.
        let distance = if distance < WARP as u32 { distance } else { 0 };
        by_registers(value, |register| simt::shuffle_up(register, distance))
    }

    /// The `value` of the thread `distance` lanes above, or this thread's own if there is no such lane.
    #[inline(always)]
    pub unsafe fn shuffle_down<T: Payload>(self, value: T, distance: u32) -> T {
        self.shuffle_or_own(value, self.lane.saturating_add(distance))
    }

    /// The `value` of the thread in `lane() ^ mask`, or this thread's own if there is no such lane.
    #[inline(always)]
    pub unsafe fn shuffle_xor<T: Payload>(self, value: T, mask: u32) -> T {
        self.shuffle_or_own(value, self.lane ^ mask)
    }

    #[inline(always)]
    unsafe fn shuffle_or_own<T: Payload>(self, value: T, lane: u32) -> T {
        self.shuffle(value, if lane < self.lanes { lane } else { self.lane })
    }

    /// A word whose bit `n` is the `vote` of lane `n`.
    #[inline(always)]
    pub unsafe fn ballot(self, vote: bool) -> u32 {
        simt::ballot(vote)
    }

    /// Whether any lane's `vote` is true.
    #[inline(always)]
    pub unsafe fn any(self, vote: bool) -> bool {
        self.ballot(vote) != 0
    }

    /// Whether every lane's `vote` is true.
    #[inline(always)]
    pub unsafe fn all(self, vote: bool) -> bool {
        !self.any(!vote)
    }

    /// Combines, in lane order, the values of this lane and of the `lanes_before` lanes just below it: those of its
    /// segment. A segment may start before lane 0. `combine` must be associative.
    ///
    /// This is a Kogge-Stone scan: after step `n`, each lane holds the combination of up to `2^n` lanes.
    #[inline(always)]
    pub unsafe fn segmented_inclusive_scan<T: Payload>(
        self,
        mut value: T,
        lanes_before: u32,
        combine: impl Fn(T, T) -> T,
    ) -> T {
        for step in 0..LOG2_WARP {
            let below = self.shuffle_up(value, 1 << step);
            if 1 << step <= lanes_before.min(self.lane) {
                value = combine(below, value);
            }
        }
        value
    }

    /// Combines, in lane order, the values of this lane and of all lanes below it. `combine` must be associative.
    #[inline(always)]
    pub unsafe fn inclusive_scan<T: Payload>(self, value: T, combine: impl Fn(T, T) -> T) -> T {
        self.segmented_inclusive_scan(value, self.lane, combine)
    }

    /// Combines, in lane order, `initial` and the values of all lanes below this one. `combine` must be associative.
    #[inline(always)]
    pub unsafe fn exclusive_scan<T: Payload>(self, value: T, initial: T, combine: impl Fn(T, T) -> T) -> T {
        let below = self.shuffle_up(self.inclusive_scan(value, &combine), 1);
        if self.lane == 0 { initial } else { combine(initial, below) }
    }

    /// Combines the values of all lanes in lane order. Every lane gets the result. `combine` must be associative.
    #[inline(always)]
    pub unsafe fn reduce<T: Payload>(self, value: T, combine: impl Fn(T, T) -> T) -> T {
        self.shuffle(self.inclusive_scan(value, combine), self.lanes - 1)
    }

    /// A butterfly reduction within each aligned group of `width` lanes. Every lane gets its group's result.
    /// `combine` must be commutative as well as associative.
    ///
    /// # Safety
    ///
    /// `width` is a power of two that divides [`lanes`](Self::lanes).
    #[inline(always)]
    pub unsafe fn reduce_commutative<T: Payload>(
        self,
        mut value: T,
        width: u32,
        combine: impl Fn(T, T) -> T,
    ) -> T {
        for step in 0..LOG2_WARP {
            let distance = (WARP as u32 / 2) >> step;
            if distance < width {
                value = combine(value, self.shuffle(value, self.lane ^ distance));
            }
        }
        value
    }

    /// A tree reduction into lane 0, for operations that have no identity. The lanes that have a value must be the
    /// first ones of a full warp.
    #[inline(always)]
    pub(super) unsafe fn reduce_present<T: Payload>(
        self,
        own: Option<T>,
        combine: impl Fn(T, T) -> T,
    ) -> Option<T> {
        let count = self.ballot(own.is_some()).count_ones();
        let mut value = own.unwrap_or(core::mem::zeroed());
        for step in 0..LOG2_WARP {
            let other = self.shuffle(value, self.lane ^ 1 << step);
            // `combine` sees only real values, since a user's function may panic on the zeros that stand for none.
            if self.lane.is_multiple_of(2 << step) && self.lane + (1 << step) < count {
                value = combine(value, other);
            }
        }
        own.map(|_| value)
    }
}

/// Passes each 32-bit register of `value` through `shuffle`.
#[inline(always)]
unsafe fn by_registers<T: Payload>(value: T, shuffle: impl Fn(u32) -> u32) -> T {
    payload::from_words(|index| {
        let word = payload::word(&value, index);
        let low = u64::from(shuffle(word as u32));
        if T::BYTES > 8 * index + 4 { low | u64::from(shuffle((word >> 32) as u32)) << 32 } else { low }
    })
}
