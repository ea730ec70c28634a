//! Copies successive tiles of arrays into shared memory, ahead of their use.
//!
//! ```text
//! for step in 0..steps { copy tile step; barrier; use tile step; barrier }
//! ```
//!
//! 1. The copies are asynchronous (`cp.async`), into a ring of stages. Each step starts the copy that is `STAGES - 1` steps
//!    ahead, into the stage that the previous step has read, so one barrier for each step is enough.
//! 2. The chunks of 16 bytes in each row are swizzled, so that `ldmatrix` has no bank conflicts. Padding would do that too,
//!    but slows the copies.
//! 3. A tile that is aligned and lies within its array needs no test for each chunk, and no branch.

use super::{
    CHUNK, Half, Matrix,
    instructions::{copy_async_if, has_sm_80},
};
use crate::{
    Array, Block, Thread,
    blocks::{IS_GPU, scope::privileged},
    drivers::{
        Invocation, SharedParameter,
        vectors::{self, unrolled},
    },
    simt,
};
use core::{marker::PhantomData, mem, ops::Index};

const CHUNK_BYTES: usize = 16;

/// The chunks that span all 32 banks of shared memory.
const BANK_CHUNKS: usize = 8;

/// The chunks that a thread copies with no loop. Without `cp.async`, they are in its registers at once.
const BATCH: usize = 8;

/// A ring of `STAGES` tiles in shared memory, each of `ROWS` by `COLUMNS` items, for [`Block::pipeline`]. A kernel declares
/// it as a parameter, as it does a [`Shared`](crate::Shared) array.
///
/// There are 2 to 5 stages, and a tile's sides are multiples of 8.
pub struct Stages<'a, T, const ROWS: usize, const COLUMNS: usize, const STAGES: usize> {
    start: *mut T,
    memory: PhantomData<&'a mut [T]>,
}

// SAFETY: the bytes hold every stage, and a row is whole chunks.
unsafe impl<'a, T: Half, const ROWS: usize, const COLUMNS: usize, const STAGES: usize> SharedParameter<'a>
    for Stages<'a, T, ROWS, COLUMNS, STAGES>
{
    const BYTES: usize = {
        assert!(matches!(STAGES, 2..=5), "a pipeline has 2 to 5 stages");
        assert!(
            ROWS * COLUMNS > 0 && (ROWS | COLUMNS).is_multiple_of(CHUNK),
            "the sides of a stage must be multiples of 8"
        );
        STAGES * ROWS * COLUMNS * size_of::<T>()
    };

    #[inline(always)]
    unsafe fn at(invocation: &'a Invocation, offset: usize) -> Self {
        Self { start: invocation.shared(offset).cast(), memory: PhantomData }
    }
}

impl<T: Half, const ROWS: usize, const COLUMNS: usize, const STAGES: usize>
    Stages<'_, T, ROWS, COLUMNS, STAGES>
{
    /// The tile of `array` at `origin`, and then each tile to the right of the last.
    #[inline(always)]
    pub fn across<'c>(
        &'c mut self,
        array: Array<'c, T, 2>,
        origin: [usize; 2],
    ) -> TileCopies<'c, T, ROWS, COLUMNS, STAGES> {
        TileCopies::new::<1>(self.start, array, origin)
    }

    /// The tile of `array` at `origin`, and then each tile below the last.
    #[inline(always)]
    pub fn down<'c>(
        &'c mut self,
        array: Array<'c, T, 2>,
        origin: [usize; 2],
    ) -> TileCopies<'c, T, ROWS, COLUMNS, STAGES> {
        TileCopies::new::<0>(self.start, array, origin)
    }
}

/// The index in a stage of the item at `[top + row, x]`. If `top` is known to be a multiple of 8, it only adds an offset.
///
/// `ldmatrix` reads the same chunk of eight rows at once. Where a row's chunks are a multiple of 2, 4 or 8, that many of
/// the eight would share their banks, so each of those rows has its chunks in another order.
#[inline(always)]
fn swizzled<const COLUMNS: usize>(top: u32, row: u32, x: u32) -> u32 {
    let orders = 1 << ((COLUMNS / CHUNK) | BANK_CHUNKS).trailing_zeros();
    let order = (top % CHUNK as u32 + row) / (BANK_CHUNKS as u32 / orders) % orders;
    (top + row) * COLUMNS as u32 + (x ^ (order * CHUNK as u32))
}

/// A tile that has arrived in shared memory. Warps load fragments from it, and any thread can read `tile[[y, x]]`.
pub struct StagedTile<T, const ROWS: usize, const COLUMNS: usize> {
    start: *mut T,
    /// The same in a GPU's shared state space.
    address: u32,
}

impl<T, const ROWS: usize, const COLUMNS: usize> StagedTile<T, ROWS, COLUMNS> {
    #[inline(always)]
    fn address_of(&self, index: u32) -> u32 {
        self.address + index * size_of::<T>() as u32
    }
}

// SAFETY: the user gets only a reference, which ends before the stage is written again.
unsafe impl<T: Sync, const ROWS: usize, const COLUMNS: usize> Sync for StagedTile<T, ROWS, COLUMNS> {}

impl<T, const ROWS: usize, const COLUMNS: usize> Index<[usize; 2]> for StagedTile<T, ROWS, COLUMNS> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, [y, x]: [usize; 2]) -> &T {
        assert!(y < ROWS && x < COLUMNS, "the index is out of bounds for the staged tile");
        // SAFETY: the swizzle keeps an item within its row, and the whole tile has arrived.
        unsafe { &*self.start.add(swizzled::<COLUMNS>(0, y as u32, x as u32) as usize) }
    }
}

// SAFETY: the swizzle moves whole chunks within a row.
unsafe impl<T: Half, const ROWS: usize, const COLUMNS: usize> Matrix<T> for StagedTile<T, ROWS, COLUMNS> {
    const SHARED_SHAPE: Option<[usize; 2]> = Some([ROWS, COLUMNS]);

    #[inline(always)]
    fn item(&self, position: [usize; 2]) -> T {
        self[position]
    }

    #[inline(always)]
    unsafe fn address(&self, top: u32, row: u32, left: u32) -> u32 {
        self.address_of(swizzled::<COLUMNS>(top, row, left))
    }
}

/// Successive tiles of an array, and the stages that they pass through: from [`Stages::across`] or [`Stages::down`].
/// Items beyond the array's edge are zeros.
pub struct TileCopies<'a, T, const ROWS: usize, const COLUMNS: usize, const STAGES: usize> {
    stages: *mut T,
    array: Array<'a, T, 2>,
    origin: [usize; 2],
    /// The rows and columns from one tile to the next.
    stride: [usize; 2],
}

impl<'a, T: Half, const ROWS: usize, const COLUMNS: usize, const STAGES: usize>
    TileCopies<'a, T, ROWS, COLUMNS, STAGES>
{
    #[inline(always)]
    fn new<const AXIS: usize>(stages: *mut T, array: Array<'a, T, 2>, origin: [usize; 2]) -> Self {
        let mut stride = [0; 2];
        stride[AXIS] = [ROWS, COLUMNS][AXIS];
        Self { stages, array, origin, stride }
    }

    /// The rows that a block copies at each turn, with one chunk for each thread.
    const fn turn_rows(threads: usize) -> usize {
        assert!(
            COLUMNS <= threads * CHUNK,
            "a stage can have at most 8 columns for each thread of the block"
        );
        threads / (COLUMNS / CHUNK)
    }

    /// The row and column in a tile of the first chunk of `thread`. The threads left over from whole rows have none.
    #[inline(always)]
    fn first_chunk<const THREADS: usize>(thread: Thread) -> Option<[u32; 2]> {
        let (index, per_row) = (thread.index() as u32, (COLUMNS / CHUNK) as u32);
        let row = index / per_row;
        (row < const { Self::turn_rows(THREADS) } as u32).then_some([row, index % per_row * CHUNK as u32])
    }

    /// The turns that a thread takes with no loop.
    const fn batch_turns(threads: usize) -> usize {
        let turns = ROWS.div_ceil(Self::turn_rows(threads));
        if turns < BATCH { turns } else { BATCH }
    }
}

/// What [`Block::pipeline`] copies: a [`TileCopies`], or a pair of such with the same number of stages. Pairs nest.
///
/// # Safety
///
/// Either method of copying writes all of each tile, each item by one thread.
#[diagnostic::on_unimplemented(
    message = "a pipeline cannot copy `{Self}`",
    label = "pass `stages.across(..)` or `stages.down(..)`, or a pair of those with the same number of stages"
)]
pub unsafe trait Copies<const STAGES: usize> {
    /// A [`StagedTile`], or a pair.
    type Tiles;

    #[doc(hidden)]
    unsafe fn tiles(&self, stage: u32) -> Self::Tiles;

    /// The number of steps whose tiles lie within their arrays, with every row aligned to 16 bytes.
    #[doc(hidden)]
    fn whole_steps(&self) -> usize;

    /// Starts this thread's copies of `step`, if it `is_whole`.
    #[doc(hidden)]
    unsafe fn copy_whole<const THREADS: usize>(
        &self,
        thread: Thread,
        is_whole: bool,
        step: usize,
        stage: u32,
    );

    /// Starts this thread's copies of any `step`, with a test for each chunk.
    #[doc(hidden)]
    unsafe fn copy_checked<const THREADS: usize>(&self, thread: Thread, step: usize, stage: u32);
}

// SAFETY: in both methods, each chunk belongs to one thread and turn.
unsafe impl<T: Half, const ROWS: usize, const COLUMNS: usize, const STAGES: usize> Copies<STAGES>
    for TileCopies<'_, T, ROWS, COLUMNS, STAGES>
{
    type Tiles = StagedTile<T, ROWS, COLUMNS>;

    #[inline(always)]
    unsafe fn tiles(&self, stage: u32) -> Self::Tiles {
        let first = if IS_GPU { privileged(|| simt::shared_address(self.stages.cast())) } else { 0 };
        let offset = stage * (ROWS * COLUMNS * size_of::<T>()) as u32;
        StagedTile { start: self.stages.byte_add(offset as usize), address: first + offset }
    }

    #[inline(always)]
    fn whole_steps(&self) -> usize {
        let ([height, width], [top, left]) = (self.array.shape(), self.origin);
        let [down, across] = [height.saturating_sub(top) / ROWS, width.saturating_sub(left) / COLUMNS];
        let is_aligned = self.array.as_slice().as_ptr().addr().is_multiple_of(CHUNK_BYTES)
            & (width | left).is_multiple_of(CHUNK);
        let steps = if self.stride[0] > 0 { down } else { across };
        if is_aligned & (down > 0) & (across > 0) { steps } else { 0 }
    }

    #[inline(always)]
    unsafe fn copy_whole<const THREADS: usize>(
        &self,
        thread: Thread,
        is_whole: bool,
        step: usize,
        stage: u32,
    ) {
        let Some([y, x]) = Self::first_chunk::<THREADS>(thread) else { return };
        let (tile, width, turn_rows) = (self.tiles(stage), self.array.shape()[1], Self::turn_rows(THREADS));
        // The pointers are only used if the step is whole, and wrap otherwise.
        let items = |[rows, columns]: [usize; 2]| rows.wrapping_mul(width).wrapping_add(columns);
        let mut from = (self.array.as_slice().as_ptr().wrapping_add(items(self.origin)))
            .wrapping_add(items([y as usize, x as usize]))
            .wrapping_add(step.wrapping_mul(items(self.stride)));
        for batch in 0..ROWS.div_ceil(turn_rows * BATCH) {
            let rows_above = |turn: usize| ((batch * BATCH + turn) * turn_rows) as u32;
            let exists = |turn: usize| is_whole & (y + rows_above(turn) < ROWS as u32);
            let index = |turn: usize| swizzled::<COLUMNS>(rows_above(turn), y, x);
            let mut advance = || {
                let next = from.wrapping_add(items([turn_rows, 0]));
                mem::replace(&mut from, next)
            };
            if privileged(has_sm_80) {
                unrolled!(turn < Self::batch_turns(THREADS), {
                    let (exists, to, from) = (exists(turn), tile.address_of(index(turn)), advance());
                    privileged(|| copy_async_if(exists, to, from));
                });
            } else if is_whole {
                let mut chunks = [[0_u32; 4]; BATCH];
                unrolled!(
                    turn < Self::batch_turns(THREADS),
                    if exists(turn) {
                        chunks[turn] = vectors::read(advance().cast());
                    }
                );
                unrolled!(
                    turn < Self::batch_turns(THREADS),
                    if exists(turn) {
                        vectors::write(tile.start.add(index(turn) as usize).cast(), chunks[turn]);
                    }
                );
            }
        }
    }

    #[inline(always)]
    unsafe fn copy_checked<const THREADS: usize>(&self, thread: Thread, step: usize, stage: u32) {
        let Some([mut y, x]) = Self::first_chunk::<THREADS>(thread) else { return };
        let (tile, [height, width]) = (self.tiles(stage), self.array.shape());
        let start = |axis: usize| self.origin[axis].wrapping_add(step.wrapping_mul(self.stride[axis]));
        let column = start(1).wrapping_add(x as usize);
        let columns_inside = width.saturating_sub(column).min(CHUNK) as u32;
        while y < ROWS as u32 {
            let (row, index) = (start(0).wrapping_add(y as usize), swizzled::<COLUMNS>(0, y, x));
            let inside = if row < height { columns_inside } else { 0 };
            let from =
                self.array.as_slice().as_ptr().wrapping_add(row.wrapping_mul(width).wrapping_add(column));
            if privileged(has_sm_80) & (inside == CHUNK as u32) & from.addr().is_multiple_of(CHUNK_BYTES) {
                privileged(|| copy_async_if(true, tile.address_of(index), from));
            } else {
                let mut items = [T::ZERO; CHUNK];
                unrolled!(
                    i < CHUNK,
                    if (i as u32) < inside {
                        items[i] = from.add(i).read();
                    }
                );
                vectors::write(tile.start.add(index as usize).cast(), items);
            }
            y += Self::turn_rows(THREADS) as u32;
        }
    }
}

// SAFETY: both parts keep the promise.
unsafe impl<A: Copies<STAGES>, B: Copies<STAGES>, const STAGES: usize> Copies<STAGES> for (A, B) {
    type Tiles = (A::Tiles, B::Tiles);

    #[inline(always)]
    unsafe fn tiles(&self, stage: u32) -> Self::Tiles {
        (self.0.tiles(stage), self.1.tiles(stage))
    }

    #[inline(always)]
    fn whole_steps(&self) -> usize {
        self.0.whole_steps().min(self.1.whole_steps())
    }

    #[inline(always)]
    unsafe fn copy_whole<const THREADS: usize>(
        &self,
        thread: Thread,
        is_whole: bool,
        step: usize,
        stage: u32,
    ) {
        self.0.copy_whole::<THREADS>(thread, is_whole, step, stage);
        self.1.copy_whole::<THREADS>(thread, is_whole, step, stage);
    }

    #[inline(always)]
    unsafe fn copy_checked<const THREADS: usize>(&self, thread: Thread, step: usize, stage: u32) {
        self.0.copy_checked::<THREADS>(thread, step, stage);
        self.1.copy_checked::<THREADS>(thread, step, stage);
    }
}

impl<const THREADS: usize> Block<'_, THREADS> {
    /// Calls `body(step, tiles)` for each of `steps`, once that step's tiles have arrived in shared memory. The tiles of
    /// the next `STAGES - 1` steps are copied meanwhile.
    ///
    /// `body` is block-uniform code, as the kernel's own is.
    #[inline(always)]
    pub fn pipeline<C: Copies<STAGES>, const STAGES: usize>(
        self,
        steps: usize,
        copies: C,
        mut body: impl FnMut(usize, &C::Tiles),
    ) {
        let whole_steps = copies.whole_steps().min(steps);
        // An earlier pipeline's last step may still be reading the stages.
        self.state.barrier();
        for step in 0..STAGES - 1 {
            // SAFETY: no thread reads any stage.
            unsafe { self.start_copies(&copies, step, [whole_steps, steps], step as u32) };
        }
        let (mut arrived, mut free) = (0, STAGES as u32 - 1);
        for step in 0..steps {
            wait_for_oldest::<STAGES>();
            self.state.barrier();
            // SAFETY: every thread has ended the previous step, which read `free`, and has awaited its part of `arrived`.
            let tiles = unsafe {
                self.start_copies(&copies, step.wrapping_add(STAGES - 1), [whole_steps, steps], free);
                copies.tiles(arrived)
            };
            body(step, &tiles);
            (free, arrived) = (arrived, if arrived == STAGES as u32 - 1 { 0 } else { arrived + 1 });
        }
    }

    /// Commits one group of copies, which is empty after the last step.
    #[inline(always)]
    unsafe fn start_copies<const STAGES: usize>(
        self,
        copies: &impl Copies<STAGES>,
        step: usize,
        [whole_steps, steps]: [usize; 2],
        stage: u32,
    ) {
        self.for_threads(
            #[inline(always)]
            |thread| {
                if (whole_steps..steps).contains(&step) {
                    copies.copy_checked::<THREADS>(thread, step, stage);
                }
                copies.copy_whole::<THREADS>(thread, step < whole_steps, step, stage);
            },
        );
        if IS_GPU {
            privileged(|| simt::commit_copies());
        }
    }
}

/// Waits for the oldest of this thread's `STAGES - 1` groups of copies. A pipeline within another's body commits later
/// groups, which can only make the outer one wait for more.
#[inline(always)]
fn wait_for_oldest<const STAGES: usize>() {
    if IS_GPU {
        // SAFETY: it only waits. On sm_75 it is a comment, as the commit is.
        privileged(|| unsafe {
            match STAGES {
                2 => simt::wait_for_copies::<0>(),
                3 => simt::wait_for_copies::<1>(),
                4 => simt::wait_for_copies::<2>(),
                _ => simt::wait_for_copies::<3>(),
            }
        });
    }
}
