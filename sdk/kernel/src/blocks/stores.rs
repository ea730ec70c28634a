//! Writes a whole shared array or output tile. A closure only returns values: this file decides which thread stores
//! which item, so every item is written exactly once.

use super::{Block, IS_GPU, State, Thread};
use crate::drivers::vectors::{self, unrolled};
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

/// The position of item `turn * THREADS + thread` in rows of `COLUMNS`. Where one size divides the other, the turn adds a
/// constant, which becomes an instruction's immediate offset.
#[inline(always)]
fn striped<const THREADS: usize, const COLUMNS: usize>(thread: Thread, turn: usize) -> [usize; 2] {
    let ([y, x], first) = (thread.position::<COLUMNS>(), turn * THREADS);
    if THREADS.is_multiple_of(COLUMNS) || COLUMNS.is_multiple_of(THREADS) {
        [first / COLUMNS + y, first % COLUMNS + x]
    } else {
        let item = (first + thread.index()) as u32;
        [(item / COLUMNS as u32) as usize, (item % COLUMNS as u32) as usize]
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
        let (area, turns) = (destination.open(self.state), (ROWS * COLUMNS).div_ceil(THREADS));
        self.for_threads(
            #[inline(always)]
            |thread| {
                for batch in 0..turns.div_ceil(BATCH) {
                    let position = |i: usize| striped::<THREADS, COLUMNS>(thread, batch * BATCH + i);
                    let mut items = [MaybeUninit::<T>::uninit(); BATCH];
                    unrolled!(i < min(BATCH, (ROWS * COLUMNS).div_ceil(THREADS)), {
                        if area.contains(position(i)) {
                            items[i].write(item(thread, position(i)));
                        }
                    });
                    unrolled!(i < min(BATCH, (ROWS * COLUMNS).div_ceil(THREADS)), {
                        if area.contains(position(i)) {
                            // SAFETY: the item was computed above, and its position is this thread's alone.
                            unsafe { area.at(position(i)).write(items[i].assume_init()) }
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
