//! Writes a whole shared array or output tile. A closure only returns values: this file decides which thread stores
//! which item, so every item is written exactly once.

use super::{Block, IS_GPU, State, Thread};
use crate::{
    Array,
    drivers::vectors::{self, unrolled},
    simt,
};
use bytemuck::Pod;
use core::mem::MaybeUninit;

/// The items that a thread of [`Block::fill`] computes before it stores any, so that their loads are in flight together.
const BATCH: usize = 8;

/// What a block can write: `&mut` of a [`Shared`](super::Shared) array, or a [`Tile`](super::Tile) by value.
#[diagnostic::on_unimplemented(
    message = "a block cannot write `{Self}`",
    label = "pass `&mut` of a `Shared` array, or a `Tile` by value"
)]
pub trait Destination<T, const ROWS: usize, const COLUMNS: usize>: Sealed<T> {}

pub trait Sealed<T> {
    /// Waits until no thread reads the old items. The caller must then write every item of the area, each by one thread.
    fn open(self, state: &State) -> Area<T>;
}

/// Rows of items in memory.
pub struct Area<T> {
    pub(crate) start: *mut T,
    /// The items from one row to the next.
    pub(crate) pitch: usize,
    /// The rows and columns to write.
    pub(crate) extent: [usize; 2],
}

impl<T> Area<T> {
    /// The same area, with an extent that is opaque to LLVM, which would otherwise widen each comparison to 64 bits.
    #[inline(always)]
    pub(super) fn narrowed(self) -> Self {
        let narrow = |len: usize| if IS_GPU { simt::opaque(len as i32) as u32 as usize } else { len };
        Self { extent: [narrow(self.extent[0]), narrow(self.extent[1])], ..self }
    }

    #[inline(always)]
    pub(crate) fn contains(&self, [y, x]: [usize; 2]) -> bool {
        // A tile's sides fit 32 bits, in which a comparison is one instruction.
        ((y as u32) < self.extent[0] as u32) & ((x as u32) < self.extent[1] as u32)
    }

    #[inline(always)]
    pub(crate) fn at(&self, [y, x]: [usize; 2]) -> *mut T {
        self.start.wrapping_add(y * self.pitch + x)
    }
}

/// A position, as a part that depends on the thread and a part that depends on the turn. With the two apart, a thread
/// computes one address, and each turn adds an offset that is a constant or is the same for all threads.
#[derive(Clone, Copy)]
struct Place {
    of_thread: [usize; 2],
    of_turn: [usize; 2],
}

impl Place {
    /// Of item `turn * THREADS + thread` in rows of `COLUMNS`.
    #[inline(always)]
    fn striped<const THREADS: usize, const COLUMNS: usize>(thread: Thread, turn: usize) -> Self {
        let first = turn * THREADS;
        if THREADS.is_multiple_of(COLUMNS) || COLUMNS.is_multiple_of(THREADS) {
            Self { of_thread: thread.position::<COLUMNS>(), of_turn: [first / COLUMNS, first % COLUMNS] }
        } else {
            let (item, columns) = ((first + thread.index()) as u32, COLUMNS as u32);
            Self { of_thread: [(item / columns) as usize, (item % columns) as usize], of_turn: [0; 2] }
        }
    }

    #[inline(always)]
    fn position(self) -> [usize; 2] {
        [self.of_thread[0] + self.of_turn[0], self.of_thread[1] + self.of_turn[1]]
    }

    #[inline(always)]
    fn address<T>(self, area: &Area<T>) -> *mut T {
        area.at(self.of_thread).wrapping_add(self.of_turn[0] * area.pitch).wrapping_add(self.of_turn[1])
    }
}

impl<const THREADS: usize> Block<'_, THREADS> {
    /// Sets each item of `destination` to `item(thread, [y, x])`, for a destination of any size.
    ///
    /// Consecutive threads take consecutive items of a row, so the accesses are coalesced. `item` is not called for
    /// positions beyond an output's edge.
    #[inline(always)]
    pub fn fill<T: Pod, const ROWS: usize, const COLUMNS: usize>(
        self,
        destination: impl Destination<T, ROWS, COLUMNS>,
        item: impl Fn(Thread, [usize; 2]) -> T + Sync,
    ) {
        self.fill_places(
            destination,
            #[inline(always)]
            |thread, place| item(thread, place.position()),
        );
    }

    /// Fills `destination` with the items of `source` from the row and column `origin` on, and with `padding` beyond
    /// the edges of `source`. It needs less index arithmetic than [`fill`](Self::fill) with `get_or`.
    #[inline(always)]
    pub fn copy<T: Pod, const ROWS: usize, const COLUMNS: usize>(
        self,
        destination: impl Destination<T, ROWS, COLUMNS>,
        source: Array<T, 2>,
        [top, left]: [usize; 2],
        padding: T,
    ) {
        let ([height, width], first) = (source.shape(), source.as_slice().as_ptr().cast_mut());
        let source = Area {
            start: first.wrapping_add(top.wrapping_mul(width).wrapping_add(left)),
            pitch: width,
            extent: [height.saturating_sub(top).min(ROWS), width.saturating_sub(left).min(COLUMNS)],
        }
        .narrowed();
        self.fill_places(
            destination,
            #[inline(always)]
            |_, place| {
                // SAFETY: the area lies within the array.
                if source.contains(place.position()) {
                    unsafe { place.address(&source).read() }
                } else {
                    padding
                }
            },
        );
    }

    #[inline(always)]
    fn fill_places<T: Pod, const ROWS: usize, const COLUMNS: usize>(
        self,
        destination: impl Destination<T, ROWS, COLUMNS>,
        item: impl Fn(Thread, Place) -> T,
    ) {
        let (area, turns) = (destination.open(self.state), (ROWS * COLUMNS).div_ceil(THREADS));
        self.for_threads(
            #[inline(always)]
            |thread| {
                for batch in 0..turns.div_ceil(BATCH) {
                    let place = |i: usize| Place::striped::<THREADS, COLUMNS>(thread, batch * BATCH + i);
                    let mut items = [MaybeUninit::<T>::uninit(); BATCH];
                    unrolled!(i < min(BATCH, (ROWS * COLUMNS).div_ceil(THREADS)), {
                        if area.contains(place(i).position()) {
                            items[i].write(item(thread, place(i)));
                        }
                    });
                    unrolled!(i < min(BATCH, (ROWS * COLUMNS).div_ceil(THREADS)), {
                        if area.contains(place(i).position()) {
                            // SAFETY: the item was computed above, and its position is this thread's alone.
                            unsafe { place(i).address(&area).write(items[i].assume_init()) }
                        }
                    });
                }
            },
        );
    }

    /// Stores one item from each thread, in row-major order. `destination` must have as many items as the block has threads.
    #[inline(always)]
    pub fn store<T: Pod, const ROWS: usize, const COLUMNS: usize>(
        self,
        destination: impl Destination<T, ROWS, COLUMNS>,
        item: impl Fn(Thread) -> T + Sync,
    ) {
        self.store_patches(
            destination,
            #[inline(always)]
            |thread| [[item(thread)]],
        );
    }

    /// Stores a patch of `HEIGHT` by `WIDTH` items from each thread, as a register-tiled kernel has them. The patches
    /// must cover `destination` exactly, and lie in it in row-major order. A patch's rows are stored as vectors where
    /// they are aligned.
    #[inline(always)]
    pub fn store_patches<
        T: Pod,
        const ROWS: usize,
        const COLUMNS: usize,
        const HEIGHT: usize,
        const WIDTH: usize,
    >(
        self,
        destination: impl Destination<T, ROWS, COLUMNS>,
        patch: impl Fn(Thread) -> [[T; WIDTH]; HEIGHT] + Sync,
    ) {
        const {
            assert!(
                ROWS.is_multiple_of(HEIGHT)
                    && COLUMNS.is_multiple_of(WIDTH)
                    && (ROWS / HEIGHT) * (COLUMNS / WIDTH) == THREADS,
                "the threads' items must cover the destination exactly; `fill` takes any size"
            )
        };
        let area = destination.open(self.state);
        let has_vectors = IS_GPU
            && WIDTH > 1
            && area.extent[1].is_multiple_of(WIDTH)
            && vectors::suits::<[T; WIDTH]>(area.start.addr() | (area.pitch * size_of::<T>()));
        self.for_threads(
            #[inline(always)]
            |thread| {
                let (items, across) = (patch(thread), COLUMNS / WIDTH);
                let [top, left] = [thread.index() / across * HEIGHT, thread.index() % across * WIDTH];
                // SAFETY: each position is within the area, and in this thread's patch alone.
                crate::unroll::<HEIGHT>(
                    #[inline(always)]
                    |y| unsafe {
                        if !has_vectors {
                            for x in 0..WIDTH {
                                if area.contains([top + y, left + x]) {
                                    area.at([top + y, left + x]).write(items[y][x]);
                                }
                            }
                        } else if area.contains([top + y, left]) {
                            vectors::write(area.at([top + y, left]).cast(), items[y]);
                        }
                    },
                );
            },
        );
    }
}

/// `Ord::min` is not a `const fn`.
const fn min(a: usize, b: usize) -> usize {
    if a < b { a } else { b }
}
