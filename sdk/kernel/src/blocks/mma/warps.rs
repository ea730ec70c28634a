//! Closures that run once for each warp, and a value for each warp.
//!
//! Such a closure is *warp-uniform*: it follows the rules of block-uniform code, and its only further input is the warp's
//! index. All 32 lanes therefore take the same branches, as `mma` and `ldmatrix` require.

use crate::{
    Block,
    blocks::{IS_GPU, scope::uniform},
    simt::WARP,
};
use core::{marker::PhantomData, ops::Index};

/// One warp of a block, which every operation on a fragment needs.
///
/// It is neither `Send` nor `Sync`, so a closure that sees a single thread or item cannot use it, and no value that
/// outlives the warp's closure can hold it.
#[derive(Clone, Copy)]
pub struct Warp {
    index: u32,
    /// A GPU thread's index in its warp. Only the fragments' own code reads it.
    pub(super) lane: u32,
    uniform: PhantomData<*const ()>,
}

impl Warp {
    /// CUDA's `threadIdx.x / 32`.
    #[inline(always)]
    pub fn index(self) -> usize {
        self.index as usize
    }

    /// The warp's row and column, with the block's warps laid out in rows of `COLUMNS`.
    #[inline(always)]
    pub fn position<const COLUMNS: usize>(self) -> [usize; 2] {
        [self.index() / COLUMNS, self.index() % COLUMNS]
    }
}

/// A value for each warp, which a GPU keeps in registers. A closure reads its warp's value as `values[warp]`.
pub struct PerWarp<T> {
    #[cfg(target_arch = "nvptx64")]
    values: [T; 1],
    #[cfg(not(target_arch = "nvptx64"))]
    values: alloc::vec::Vec<T>,
}

#[inline(always)]
fn slot(warp: Warp) -> usize {
    if IS_GPU { 0 } else { warp.index() }
}

impl<T> Index<Warp> for PerWarp<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, warp: Warp) -> &T {
        &self.values[slot(warp)]
    }
}

impl<const THREADS: usize> Block<'_, THREADS> {
    /// Calls `work` with the calling thread's warp on a GPU, and with each warp in turn on the CPU.
    #[inline(always)]
    pub(super) fn for_warps(self, mut work: impl FnMut(Warp)) {
        let warp = |thread: usize| Warp {
            index: (thread / WARP) as u32,
            lane: (thread % WARP) as u32,
            uniform: PhantomData,
        };
        if IS_GPU {
            uniform(
                #[inline(always)]
                || work(warp(self.own_thread().index())),
            )
        } else {
            self.loop_on_cpu(
                (THREADS / WARP) as u32,
                #[inline(always)]
                |index| work(warp(index as usize * WARP)),
            )
        }
    }

    /// Calls `value` in every warp, and keeps what each call returns.
    #[inline(always)]
    pub fn each_warp<T: Copy + Send>(self, value: impl Fn(Warp) -> T + Sync) -> PerWarp<T> {
        #[cfg(target_arch = "nvptx64")]
        {
            let mut own = core::mem::MaybeUninit::uninit();
            self.for_warps(
                #[inline(always)]
                |warp| _ = own.write(value(warp)),
            );
            // SAFETY: the closure has run.
            PerWarp { values: [unsafe { own.assume_init() }] }
        }
        #[cfg(not(target_arch = "nvptx64"))]
        {
            let mut values = alloc::vec::Vec::with_capacity(THREADS / WARP);
            self.for_warps(
                #[inline(always)]
                |warp| values.push(value(warp)),
            );
            PerWarp { values }
        }
    }

    /// Calls `change` in every warp, with that warp's value.
    #[inline(always)]
    pub fn update_warps<T>(self, values: &mut PerWarp<T>, change: impl Fn(Warp, &mut T) + Sync) {
        self.for_warps(
            #[inline(always)]
            |warp| change(warp, &mut values.values[slot(warp)]),
        );
    }
}
