//! Block-wide primitives. Each warp works by shuffles, and the warps' results meet in shared memory.

use super::{
    atomic,
    payload::{self, MOST_BYTES, Payload},
    warp::{Warp, linear_thread},
};
use crate::simt::{self, Shared, WARP, shared};

/// The 16-byte vectors that hold one value for each warp of the largest block.
pub(super) const SCRATCH_VECTORS: usize = WARP * MOST_BYTES / 16;

/// Shared memory for one value from each warp. The function is not generic, so all calls in a kernel share one array.
#[inline(always)]
fn warp_totals() -> *mut u128 {
    simt::shared_array![u128; SCRATCH_VECTORS]
}

/// Refuses, at compile time, a type that the shared memory has no room for.
#[inline(always)]
pub(super) fn assert_fits<T>() {
    const {
        assert!(
            size_of::<T>() <= MOST_BYTES && align_of::<T>() <= 16,
            "a block combines values of up to 32 bytes"
        )
    }
}

/// The calling thread's block. Every thread of the block must call each `unsafe` method together.
///
/// The scans and the reduction have barriers of their own, so one may follow another directly. Their values have up to 32 bytes, and are
/// combined in thread order, so `combine` need only be associative. They share 1 KiB of static shared memory.
#[derive(Clone, Copy)]
pub struct Block {
    thread: u32,
    threads: u32,
    warp: Warp,
}

impl Block {
    /// A block of any shape.
    #[inline(always)]
    pub fn current() -> Self {
        let (thread, threads) = linear_thread();
        Self { thread, threads, warp: Warp::current() }
    }

    /// A one-dimensional block of `THREADS`, a multiple of 32. The index arithmetic of other shapes compiles away.
    #[inline(always)]
    pub fn linear<const THREADS: usize>() -> Self {
        const { assert!(THREADS.is_multiple_of(WARP), "a linear block has whole warps") };
        Self { thread: simt::thread_index(), threads: THREADS as u32, warp: Warp::full() }
    }

    /// This thread's linear index in the block, with x counting fastest.
    #[inline(always)]
    pub fn thread(self) -> u32 {
        self.thread
    }

    /// The number of threads in the block.
    #[inline(always)]
    pub fn threads(self) -> u32 {
        self.threads
    }

    #[inline(always)]
    fn warp_index(self) -> u32 {
        self.thread / WARP as u32
    }

    #[inline(always)]
    fn warps(self) -> u32 {
        self.threads.div_ceil(WARP as u32)
    }

    /// Combines the values of all threads. Every thread gets the result.
    #[inline(always)]
    pub unsafe fn reduce<T: Payload>(self, value: T, combine: impl Fn(T, T) -> T) -> T {
        let (scanned, totals) = self.scan_warps(value, &combine);
        fold(totals, self.warps(), &combine).unwrap_or(scanned)
    }

    /// Combines the values of this thread and of all threads before it.
    #[inline(always)]
    pub unsafe fn inclusive_scan<T: Payload>(self, value: T, combine: impl Fn(T, T) -> T) -> T {
        let (scanned, totals) = self.scan_warps(value, &combine);
        fold(totals, self.warp_index(), &combine).map_or(scanned, |before| combine(before, scanned))
    }

    /// Combines `initial`, which is the same in every thread, and the values of all threads before this one.
    #[inline(always)]
    pub unsafe fn exclusive_scan<T: Payload>(self, value: T, initial: T, combine: impl Fn(T, T) -> T) -> T {
        let (scanned, totals) = self.scan_warps(value, &combine);
        let in_warp = self.warp.shuffle_up(scanned, 1);
        let start =
            fold(totals, self.warp_index(), &combine).map_or(initial, |before| combine(initial, before));
        if self.warp.lane() == 0 { start } else { combine(start, in_warp) }
    }

    /// Scans within each warp, and leaves the warps' totals in shared memory. Returns this thread's result and the totals.
    #[inline(always)]
    unsafe fn scan_warps<T: Payload>(self, value: T, combine: &impl Fn(T, T) -> T) -> (T, *const T) {
        assert_fits::<T>();
        let (scanned, totals) = (self.warp.inclusive_scan(value, combine), warp_totals().cast::<T>());
        // Other warps may still be reading the totals of an earlier call.
        simt::sync_block();
        if self.warp.lane() == self.warp.lanes() - 1 {
            totals.add(self.warp_index() as usize).write(scanned);
        }
        simt::sync_block();
        (scanned, totals)
    }

    /// Whether any thread's `vote` is true.
    ///
    /// # Safety
    ///
    /// A barrier separates this call from the block's previous call of this method.
    #[inline(always)]
    pub unsafe fn any(self, vote: bool) -> bool {
        let (ballots, ballot) = (shared![u32; WARP], self.warp.ballot(vote));
        if self.warp.lane() == 0 {
            ballots.at(self.warp_index() as i32).write(ballot);
        }
        simt::sync_block();
        (0..self.warps()).fold(0, |all, warp| all | ballots.at(warp as i32).read()) != 0
    }

    /// Takes the next tile's index from `counter`, and gives it to every thread.
    ///
    /// Blocks need not start in the order of `blockIdx`. With tickets, every earlier tile belongs to a block that is
    /// already running, so waiting for an earlier tile cannot deadlock.
    ///
    /// # Safety
    ///
    /// `counter` is in global memory, and was zero when the launch began. A barrier separates this call from the block's
    /// previous call of this method.
    #[inline(always)]
    pub unsafe fn take_ticket(self, counter: *mut u32) -> u32 {
        let ticket = shared![u32; 1];
        if self.thread == 0 {
            ticket.write(atomic::increment_wrapping(counter, u32::MAX));
        }
        simt::sync_block();
        ticket.read()
    }

    /// A butterfly reduction into thread 0, for a commutative `combine` and a power of two of full warps.
    /// `scratch` has [`SCRATCH_VECTORS`], and is in use until the next barrier after the call.
    #[inline(always)]
    pub(super) unsafe fn reduce_commutative<T: Payload>(
        self,
        value: T,
        scratch: *mut u128,
        combine: impl Fn(T, T) -> T,
    ) -> T {
        let (totals, thread, warps) =
            (Shared::<u64>::new(scratch.cast()), self.thread as usize, self.warps() as usize);
        let address = |warp: usize, word: usize| totals.at((word * warps + warp) as i32);
        let mut value = self.warp.reduce_commutative(value, WARP as u32, &combine);
        if thread.is_multiple_of(WARP) {
            payload::store(value, |word| address(thread / WARP, word));
        }
        simt::sync_block();
        if thread < WARP {
            let total = payload::load(|word| address(thread % warps, word));
            value = self.warp.reduce_commutative(total, warps as u32, &combine);
        }
        value
    }

    /// A tree reduction into thread 0, for operations that have no identity. The threads that have a value must be the
    /// first ones of a block of full warps, and thread 0 must have one. `scratch` is as for the butterfly reduction.
    #[inline(always)]
    pub(super) unsafe fn reduce_present<T: Payload>(
        self,
        own: Option<T>,
        scratch: *mut u128,
        combine: impl Fn(T, T) -> T,
    ) -> T {
        let (lane, warp, zeros) = (self.warp.lane(), self.warp_index(), core::mem::zeroed());
        let (totals, has_total) = (scratch.cast::<T>(), shared![u32; WARP]);
        let of_warp = self.warp.reduce_present(own, &combine);
        if lane == 0 {
            totals.add(warp as usize).write(of_warp.unwrap_or(zeros));
            has_total.at(warp as i32).write(of_warp.is_some().into());
        }
        simt::sync_block();
        let is_present = lane < self.warps() && has_total.at(lane as i32).read() != 0;
        if warp != 0 {
            return zeros;
        }
        self.warp
            .reduce_present(is_present.then(|| totals.add(lane as usize).read()), &combine)
            .unwrap_or(zeros)
    }
}

/// Combines the first `count` of `totals`. Returns `None` if `count` is 0.
#[inline(always)]
unsafe fn fold<T: Payload>(totals: *const T, count: u32, combine: &impl Fn(T, T) -> T) -> Option<T> {
    (0..count as usize).map(|warp| totals.add(warp).read()).reduce(combine)
}
