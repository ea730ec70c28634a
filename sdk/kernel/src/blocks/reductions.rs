//! Block-wide reductions and scans. A GPU runs those of [`collective`], and the CPU combines in the same order, so that
//! floats round alike on both.

use super::{
    Block, IS_GPU, PerThread, Thread,
    scope::{privileged, uniform},
};
use crate::{collective, simt::WARP};
use alloc::vec::Vec;
use bytemuck::Pod;

/// `combine`, under the rules of block-uniform code. All threads fold the same totals of the warps, so they get the same
/// result even from a function that is not associative.
#[inline(always)]
fn checked<T>(combine: &impl Fn(T, T) -> T) -> impl Fn(T, T) -> T {
    #[inline(always)]
    move |a, b| uniform(|| combine(a, b))
}

impl<const THREADS: usize> Block<'_, THREADS> {
    /// Combines a `value` from each thread into one for the whole block. This is the only way from a thread's value to
    /// block-uniform code.
    ///
    /// `combine` should be associative, and need not be commutative. A value has up to 32 bytes.
    #[inline(always)]
    pub fn reduce<T: Pod + Send>(
        self,
        value: impl Fn(Thread) -> T + Sync,
        combine: impl Fn(T, T) -> T + Sync,
    ) -> T {
        let values = self.values(value);
        if !IS_GPU {
            let (scanned, before) = self.scan_on_cpu(&values, &combine);
            return before[THREADS / WARP - 1]
                .map_or(scanned[THREADS - 1], |before| combine(before, scanned[THREADS - 1]));
        }
        let (own, combine) = (values[self.own_thread()], checked(&combine));
        // SAFETY: this is block-uniform code, so every thread makes the call.
        privileged(
            #[inline(always)]
            || unsafe {
                if THREADS == WARP {
                    collective::Warp::full().reduce(own, combine)
                } else {
                    collective::Block::linear::<THREADS>().reduce(own, combine)
                }
            },
        )
    }

    /// Gives each thread the combination of `initial` and the values of all threads before it: an exclusive prefix sum,
    /// if `combine` adds. The values and `combine` are as for [`reduce`](Self::reduce).
    #[inline(always)]
    pub fn exclusive_scan<T: Pod + Send + Sync>(
        self,
        value: impl Fn(Thread) -> T + Sync,
        initial: T,
        combine: impl Fn(T, T) -> T + Sync,
    ) -> PerThread<T> {
        let values = self.values(value);
        if !IS_GPU {
            let (scanned, before) = self.scan_on_cpu(&values, &combine);
            return self.each(|thread| {
                let [warp, lane] = thread.position::<WARP>();
                let start = before[warp].map_or(initial, |before| combine(initial, before));
                if lane == 0 { start } else { combine(start, scanned[thread.index() - 1]) }
            });
        }
        let (own, combine) = (values[self.own_thread()], checked(&combine));
        // SAFETY: this is block-uniform code, so every thread makes the call.
        let scanned = privileged(
            #[inline(always)]
            || unsafe { collective::Block::linear::<THREADS>().exclusive_scan(own, initial, combine) },
        );
        self.each(|_| scanned)
    }

    /// As `each`. It refuses a large type in the CPU's build too.
    #[inline(always)]
    fn values<T: Pod + Send>(self, value: impl Fn(Thread) -> T + Sync) -> PerThread<T> {
        const { assert!(size_of::<T>() <= 32, "a block combines values of up to 32 bytes") };
        self.each(value)
    }

    /// Each warp's inclusive Kogge-Stone scan, and for each warp the combination of all warps before it.
    fn scan_on_cpu<T: Copy>(
        self,
        values: &PerThread<T>,
        combine: &impl Fn(T, T) -> T,
    ) -> (Vec<T>, Vec<Option<T>>) {
        let (mut scanned, mut before, mut total) = (Vec::with_capacity(THREADS), Vec::new(), None);
        self.for_threads(|thread| scanned.push(values[thread]));
        for warp in scanned.as_chunks_mut::<WARP>().0 {
            for distance in (0..WARP.ilog2()).map(|step| 1 << step) {
                for lane in (distance..WARP).rev() {
                    warp[lane] = combine(warp[lane - distance], warp[lane]);
                }
            }
            before.push(total);
            total = Some(total.map_or(warp[WARP - 1], |total| combine(total, warp[WARP - 1])));
        }
        (scanned, before)
    }
}
