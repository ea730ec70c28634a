//! Tables of atomics, in global or shared memory.
//!
//! A block kernel cannot use `core`'s atomics, through which a closure could pass its thread's value to block-uniform
//! code. Every operation here takes a [`Thread`], so block-uniform code cannot read a table.

use super::{
    Block, Shared, Thread,
    scope::{per_thread, privileged},
    stores::Sealed as _,
};
use crate::{Array, AtomicF32, AtomicF64, Coordinate};
use bytemuck::Pod;
use core::{
    slice,
    sync::atomic::{AtomicI32, AtomicI64, AtomicU32, AtomicU64, Ordering::Relaxed},
};

/// A table of `N` axes, which the threads update with relaxed atomics. Each operation returns the earlier value, and
/// panics if the index is out of bounds.
pub struct Atomics<'a, T: AtomicNumber, const N: usize>(pub(crate) Array<'a, T::Atomic, N>);

impl<T: AtomicNumber, const N: usize> Clone for Atomics<'_, T, N> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: AtomicNumber, const N: usize> Copy for Atomics<'_, T, N> {}

impl<T: AtomicNumber, const N: usize> Atomics<'_, T, N> {
    /// The length of each axis.
    #[inline(always)]
    pub fn shape(&self) -> [usize; N] {
        self.0.shape()
    }

    /// CUDA's `atomicAdd`. Integers wrap, and floats are as for [`AtomicF32`].
    #[inline(always)]
    #[track_caller]
    pub fn add(&self, _: Thread, index: [impl Coordinate; N], value: T) -> T {
        let atomic = &self.0[index];
        privileged(|| T::fetch_add(atomic, value))
    }

    /// CUDA's `atomicMin`.
    #[inline(always)]
    #[track_caller]
    pub fn min(&self, _: Thread, index: [impl Coordinate; N], value: T) -> T {
        let atomic = &self.0[index];
        privileged(|| T::fetch_min(atomic, value))
    }

    /// CUDA's `atomicMax`.
    #[inline(always)]
    #[track_caller]
    pub fn max(&self, _: Thread, index: [impl Coordinate; N], value: T) -> T {
        let atomic = &self.0[index];
        privileged(|| T::fetch_max(atomic, value))
    }

    /// Replaces the item by `change` of it, in a compare-and-swap loop.
    #[inline(always)]
    #[track_caller]
    pub fn update(&self, _: Thread, index: [impl Coordinate; N], change: impl Fn(T) -> T) -> T {
        let atomic = &self.0[index];
        privileged(|| T::fetch_update(atomic, |old| per_thread(|| change(old))))
    }
}

impl<const THREADS: usize> Block<'_, THREADS> {
    /// Calls `work` in every thread, with a shared list as a table of atomics, such as the block's own histogram.
    ///
    /// # Panics
    ///
    /// If the list has never been written.
    #[inline(always)]
    #[track_caller]
    pub fn scatter<T: AtomicNumber, const LEN: usize>(
        self,
        list: &mut Shared<T, LEN>,
        work: impl Fn(Thread, Atomics<T, 1>) + Sync,
    ) {
        list.assert_written();
        // The list has been claimed by its last write, or viewed since. In either case a barrier now lies between.
        let start = list.open(self.state).start;
        // SAFETY: the items have been written, are aligned to their size, and are used only as atomics until a barrier.
        let table = Atomics(unsafe { Array::from_parts(slice::from_raw_parts(start.cast(), LEN), [LEN]) });
        self.for_threads(
            #[inline(always)]
            |thread| work(thread, table),
        );
    }
}

/// `u32`, `i32`, `u64`, `i64`, `f32` or `f64`.
#[diagnostic::on_unimplemented(
    message = "a GPU has no atomics of `{Self}`",
    label = "write `u32`, `i32`, `u64`, `i64`, `f32` or `f64`"
)]
pub trait AtomicNumber: Pod + Sealed {
    #[doc(hidden)]
    type Atomic: Sync + 'static;
    #[doc(hidden)]
    fn fetch_add(atomic: &Self::Atomic, value: Self) -> Self;
    #[doc(hidden)]
    fn fetch_min(atomic: &Self::Atomic, value: Self) -> Self;
    #[doc(hidden)]
    fn fetch_max(atomic: &Self::Atomic, value: Self) -> Self;
    #[doc(hidden)]
    fn fetch_update(atomic: &Self::Atomic, change: impl Fn(Self) -> Self) -> Self;
}

/// The operations run with no checks by the link step, so none may be the user's.
pub trait Sealed {}

macro_rules! atomic_numbers {
    ($($number:ty: $atomic:ty),*; |$table:ident, $value:ident, $change:ident| $add:expr, $min:expr, $max:expr, $update:expr) => {$(
        impl Sealed for $number {}

        impl AtomicNumber for $number {
            type Atomic = $atomic;

            #[inline(always)]
            fn fetch_add($table: &$atomic, $value: Self) -> Self {
                $add
            }
            #[inline(always)]
            fn fetch_min($table: &$atomic, $value: Self) -> Self {
                $min
            }
            #[inline(always)]
            fn fetch_max($table: &$atomic, $value: Self) -> Self {
                $max
            }
            #[inline(always)]
            fn fetch_update($table: &$atomic, $change: impl Fn(Self) -> Self) -> Self {
                $update
            }
        }
    )*};
}
atomic_numbers!(
    u32: AtomicU32, i32: AtomicI32, u64: AtomicU64, i64: AtomicI64;
    |atomic, value, change| atomic.fetch_add(value, Relaxed),
    atomic.fetch_min(value, Relaxed),
    atomic.fetch_max(value, Relaxed),
    atomic.update(Relaxed, Relaxed, change)
);
atomic_numbers!(
    f32: AtomicF32, f64: AtomicF64;
    |atomic, value, change| atomic.fetch_add(value),
    atomic.update(|old| old.min(value)),
    atomic.update(|old| old.max(value)),
    atomic.update(change)
);
