//! Moves rows of any length between memory and the threads' registers, as CUB's `BlockLoad` and `BlockStore` do.
//!
//! A *part* is `N` items for each thread. The threads take groups of four consecutive items in turn, so that a group is
//! one vector access and a warp's accesses are coalesced:
//!
//! ```text
//! | thread 0: items 0..4 | thread 1: items 0..4 | ... | thread 0: items 4..8 | thread 1: items 4..8 | ...
//! ```
//!
//! The arrangement depends on neither the type nor the alignment, so a kernel may load one type and store another, and
//! its results do not depend on where its data lies.

use super::{Block, IS_GPU, PerThread, Thread};
use crate::{drivers::vectors, simt, unroll};
use bytemuck::Pod;
use core::marker::PhantomData;

/// 16 bytes of `f32`, the widest access.
const GROUP: usize = 4;

/// This block's row of an output of two axes. The grid has one block for each row.
///
/// [`Block::append`] stores the row part by part. A kernel that returns before it has stored the whole row panics.
pub struct Row<'a, T> {
    /// The first item that has not been stored, and the number of items from there on.
    next: *mut T,
    remaining: usize,
    index: usize,
    memory: PhantomData<&'a mut [T]>,
}

// SAFETY: a shared reference gives only the row's position.
unsafe impl<T> Sync for Row<'_, T> {}

impl<T> Row<'_, T> {
    /// # Safety
    ///
    /// `output` is a contiguous array with rows of `width`, and has row `index`. No other `Row` is made of that row.
    #[inline(always)]
    pub(crate) unsafe fn new(output: *mut T, width: usize, index: usize) -> Self {
        Self { next: output.add(index * width), remaining: width, index, memory: PhantomData }
    }

    /// Which row of the output it is.
    #[inline(always)]
    pub fn index(&self) -> usize {
        self.index
    }

    /// The number of items that have not been stored yet.
    #[inline(always)]
    pub fn remaining(&self) -> usize {
        self.remaining
    }
}

impl Thread {
    /// Where this thread's item number `item` lies within a part of [`Block::load`] or [`Block::append`].
    #[inline(always)]
    pub fn offset_of(self, item: usize) -> usize {
        (item / GROUP * self.threads() + self.index()) * GROUP + item % GROUP
    }
}

/// Whether each group of the `len` items at `start` is whole and aligned.
#[inline(always)]
fn has_vectors<T, const N: usize>(start: *const T, len: usize) -> bool {
    const { assert!(N > 0 && N.is_multiple_of(GROUP), "a thread's items must be a multiple of 4") };
    IS_GPU && len.is_multiple_of(GROUP) & vectors::suits::<[T; GROUP]>(start.addr())
}

/// One thread's view of a part. Each item is then a constant offset from one address, and one comparison with a constant.
struct Share<T> {
    first: *mut T,
    /// The part's items from `first` on, which is negative if the thread has none.
    remaining: i32,
    threads: usize,
}

impl<T> Share<T> {
    #[inline(always)]
    fn new(thread: Thread, start: *mut T, len: usize) -> Self {
        let offset = thread.offset_of(0);
        Self {
            first: start.wrapping_add(offset),
            remaining: len as i32 - offset as i32,
            threads: thread.threads(),
        }
    }

    /// Calls `access` with the number and the address of every `STEP`th of the thread's `N` items that the part has.
    #[inline(always)]
    fn visit<const N: usize, const STEP: usize>(&self, mut access: impl FnMut(usize, *mut T)) {
        unroll::<N>(
            #[inline(always)]
            |item| {
                let offset = item / GROUP * GROUP * self.threads + item % GROUP;
                if item.is_multiple_of(STEP) && (offset as i32) < self.remaining {
                    access(item, self.first.wrapping_add(offset));
                }
            },
        );
    }
}

/// Loads groups of up to 8 bytes, each into one register, and unpacks them only once all the loads are in flight. Left to
/// itself, LLVM splits each load, and waits for it before the next.
///
/// # Safety
///
/// The share's groups are whole and aligned. All of `items` are the padding.
#[inline(always)]
unsafe fn load_packed<T: Pod, const N: usize>(share: &Share<T>, items: &mut [T; N]) {
    let (groups, mut padding) = (items.as_mut_ptr().cast::<[T; GROUP]>(), 0_i64);
    (&raw mut padding).cast::<[T; GROUP]>().write(groups.read());
    let mut packed = [padding; N];
    share.visit::<N, GROUP>(|item, from| {
        packed[item] =
            if size_of::<T>() == 2 { from.cast::<i64>().read() } else { from.cast::<u32>().read().into() };
    });
    unroll::<N>(|item| {
        if item.is_multiple_of(GROUP) {
            let word = simt::opaque_wide(packed[item]);
            groups.add(item / GROUP).write((&raw const word).cast::<[T; GROUP]>().read());
        }
    });
}

impl<const THREADS: usize> Block<'_, THREADS> {
    /// Gives each thread `N` items of `part`, with `padding` for those beyond its end. `N` is a multiple of 4, up to 64.
    ///
    /// The loads are vectors if `part` is aligned to four items, and its length is a multiple of four.
    ///
    /// # Panics
    ///
    /// If `part` has more than `N * THREADS` items. Divide a longer row with `chunks`.
    #[inline(always)]
    #[track_caller]
    pub fn load<T: Pod + Send + Sync, const N: usize>(self, part: &[T], padding: T) -> PerThread<[T; N]> {
        assert!(part.len() <= N * THREADS, "the slice has more items than the block's threads can hold");
        let has_vectors = has_vectors::<T, N>(part.as_ptr(), part.len());
        self.each(
            #[inline(always)]
            |thread| {
                let (mut items, share) =
                    ([padding; N], Share::new(thread, part.as_ptr().cast_mut(), part.len()));
                let to = items.as_mut_ptr();
                // SAFETY: each item that is read lies within the slice, and each that is written within the array.
                unsafe {
                    if has_vectors && matches!(size_of::<T>(), 1 | 2) {
                        load_packed(&share, &mut items);
                    } else if has_vectors {
                        share.visit::<N, GROUP>(|item, from| {
                            to.add(item).cast::<[T; GROUP]>().write(vectors::read(from.cast()))
                        });
                    } else {
                        share.visit::<N, 1>(|item, from| to.add(item).write(from.read()));
                    }
                }
                items
            },
        )
    }

    /// Stores the next part of `row`: `N` items from each thread, arranged as [`load`](Self::load) gives them. Items
    /// beyond the row's end are dropped.
    #[inline(always)]
    pub fn append<T: Pod, const N: usize>(self, row: &mut Row<T>, items: impl Fn(Thread) -> [T; N] + Sync) {
        let (start, len) = (row.next, row.remaining.min(N * THREADS));
        (row.next, row.remaining) = (start.wrapping_add(len), row.remaining - len);
        self.state.unstored.update(|count| count - u32::from(len > 0 && row.remaining == 0));
        let has_vectors = has_vectors::<T, N>(start, len);
        self.for_threads(
            #[inline(always)]
            |thread| {
                let (items, share) = (items(thread), Share::new(thread, start, len));
                let from = items.as_ptr();
                // SAFETY: each address lies within this part of the row, and is this thread's alone.
                unsafe {
                    if has_vectors {
                        share.visit::<N, GROUP>(|item, to| {
                            vectors::write(to.cast(), from.add(item).cast::<[T; GROUP]>().read())
                        });
                    } else {
                        share.visit::<N, 1>(|item, to| to.write(from.add(item).read()));
                    }
                }
            },
        );
    }
}
