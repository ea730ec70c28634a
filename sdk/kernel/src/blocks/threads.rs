//! A thread, and a value for each thread.

use super::{
    Block, IS_GPU,
    scope::{per_thread, privileged},
};
use crate::simt;
use core::{hint::assert_unchecked, ops::Index};

/// One thread of a block. Only a closure gets one, and it cannot pass that to block-uniform code.
#[derive(Clone, Copy, Debug)]
pub struct Thread {
    index: u32,
    threads: u32,
}

impl Thread {
    /// CUDA's `threadIdx.x`.
    #[inline(always)]
    pub fn index(self) -> usize {
        self.index as usize
    }

    /// The thread's row and column, with the block's threads laid out in rows of `COLUMNS`.
    #[inline(always)]
    pub fn position<const COLUMNS: usize>(self) -> [usize; 2] {
        [self.index() / COLUMNS, self.index() % COLUMNS]
    }

    /// The number of threads in the block.
    #[inline(always)]
    pub(crate) fn threads(self) -> usize {
        self.threads as usize
    }
}

/// A value for each thread, which a GPU keeps in registers. A closure reads its thread's value as `values[thread]`.
///
/// The values are `Copy`, so that block-uniform code never runs a `Drop` or a `Clone` of the user's on one.
pub struct PerThread<T> {
    #[cfg(target_arch = "nvptx64")]
    own: T,
    #[cfg(not(target_arch = "nvptx64"))]
    pub(crate) all: alloc::vec::Vec<T>,
}

impl<T> PerThread<T> {
    #[inline(always)]
    fn get_mut(&mut self, _thread: Thread) -> &mut T {
        #[cfg(target_arch = "nvptx64")]
        return &mut self.own;
        #[cfg(not(target_arch = "nvptx64"))]
        return &mut self.all[_thread.index()];
    }
}

impl<T> Index<Thread> for PerThread<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, _thread: Thread) -> &T {
        #[cfg(target_arch = "nvptx64")]
        return &self.own;
        #[cfg(not(target_arch = "nvptx64"))]
        return &self.all[_thread.index()];
    }
}

impl<const THREADS: usize> Block<'_, THREADS> {
    /// The calling thread of a GPU.
    #[inline(always)]
    pub(crate) fn own_thread(self) -> Thread {
        let index = privileged(simt::thread_index);
        // SAFETY: the host launches blocks of this size. LLVM drops the bounds checks that this implies.
        unsafe { assert_unchecked(index < THREADS as u32) };
        Thread { index, threads: THREADS as u32 }
    }

    /// Calls `work` with the calling thread on a GPU, and with each thread in turn on the CPU.
    #[inline(always)]
    pub(crate) fn for_threads(self, mut work: impl FnMut(Thread)) {
        if IS_GPU {
            per_thread(
                #[inline(always)]
                || work(self.own_thread()),
            )
        } else {
            self.loop_on_cpu(
                THREADS as u32,
                #[inline(always)]
                |index| work(Thread { index, threads: THREADS as u32 }),
            )
        }
    }

    /// The CPU's loop over threads or warps. A kernel could catch a panic there, which may have left a tile half written.
    #[inline(always)]
    pub(crate) fn loop_on_cpu(self, count: u32, mut work: impl FnMut(u32)) {
        self.state.unstored.update(|count| count + 1);
        for index in 0..count {
            work(index);
        }
        self.state.unstored.update(|count| count - 1);
    }

    /// Calls `value` in every thread, and keeps what each call returns.
    #[inline(always)]
    pub fn each<T: Copy + Send>(self, value: impl Fn(Thread) -> T + Sync) -> PerThread<T> {
        #[cfg(target_arch = "nvptx64")]
        return PerThread {
            own: per_thread(
                #[inline(always)]
                || value(self.own_thread()),
            ),
        };
        #[cfg(not(target_arch = "nvptx64"))]
        {
            let mut all = alloc::vec::Vec::with_capacity(THREADS);
            self.for_threads(
                #[inline(always)]
                |thread| all.push(value(thread)),
            );
            PerThread { all }
        }
    }

    /// Calls `change` in every thread, with that thread's value.
    #[inline(always)]
    pub fn update<T>(self, values: &mut PerThread<T>, change: impl Fn(Thread, &mut T) + Sync) {
        self.for_threads(
            #[inline(always)]
            |thread| change(thread, values.get_mut(thread)),
        );
    }
}
