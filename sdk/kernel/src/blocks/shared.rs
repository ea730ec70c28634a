//! Arrays in shared memory. At any time an array is either being written, each item by one thread, or viewed by all.

use super::{
    Block, State,
    stores::{Area, Destination, Sealed},
};
use bytemuck::Pod;
use core::{marker::PhantomData, ops::Index, slice};

/// An array of `ROWS` by `COLUMNS` items in the block's shared memory. A kernel declares it as a parameter, as CUDA C
/// declares a `__shared__` array, and the launch function takes no argument for it.
///
/// Each row is followed by `PADDING` unused items, which spread a column over the shared memory banks.
/// `Shared<T, LEN>` is a list, which counts as one column.
///
/// [`Block::fill`], [`Block::store`] and [`Block::store_patches`] write the whole array, and [`Block::share`] views it.
pub struct Shared<'a, T, const ROWS: usize, const COLUMNS: usize = 1, const PADDING: usize = 0> {
    start: *mut T,
    is_written: bool,
    /// See [`State::before_write`]. It stays set if a view is forgotten rather than dropped.
    is_claimed: bool,
    memory: PhantomData<&'a mut [T]>,
}

impl<T, const ROWS: usize, const COLUMNS: usize, const PADDING: usize> Shared<'_, T, ROWS, COLUMNS, PADDING> {
    /// # Safety
    ///
    /// `start` has room for the array and its padding, is aligned to 16 bytes, and is this array's alone.
    #[inline(always)]
    pub(crate) unsafe fn new(start: *mut T) -> Self {
        Self { start, is_written: false, is_claimed: false, memory: PhantomData }
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn assert_written(&self) {
        assert!(self.is_written, "the shared array has not been written: call `fill` or `store` first");
    }
}

impl<T, const ROWS: usize, const COLUMNS: usize, const PADDING: usize> Sealed<T>
    for &mut Shared<'_, T, ROWS, COLUMNS, PADDING>
{
    #[inline(always)]
    fn open(self, state: &State) -> Area<T> {
        state.before_write(self.is_claimed);
        (self.is_written, self.is_claimed) = (true, true);
        Area { start: self.start, pitch: COLUMNS + PADDING, extent: [ROWS, COLUMNS] }
    }
}

impl<T, const ROWS: usize, const COLUMNS: usize, const PADDING: usize> Destination<T, ROWS, COLUMNS>
    for &mut Shared<'_, T, ROWS, COLUMNS, PADDING>
{
}

/// A read-only view of a [`Shared`] array, in which any thread can read any item: `view[[y, x]]`, or `view[i]` in a list.
///
/// The array can be written again once the view has been dropped.
pub struct SharedView<'a, T, const ROWS: usize, const COLUMNS: usize = 1, const PADDING: usize = 0> {
    start: *const T,
    is_claimed: &'a mut bool,
    state: &'a State,
}

// SAFETY: only `drop` uses the state. A shared reference to the view can only read the items.
unsafe impl<T: Sync, const ROWS: usize, const COLUMNS: usize, const PADDING: usize> Sync
    for SharedView<'_, T, ROWS, COLUMNS, PADDING>
{
}

impl<T, const ROWS: usize, const COLUMNS: usize, const PADDING: usize>
    SharedView<'_, T, ROWS, COLUMNS, PADDING>
{
    /// The first item, which is aligned to 16 bytes. Rows are `COLUMNS + PADDING` items apart.
    #[inline(always)]
    pub(crate) fn pointer(&self) -> *const T {
        self.start
    }

    /// Row `y`. It panics if there is no such row.
    #[inline(always)]
    #[track_caller]
    pub fn row(&self, y: usize) -> &[T; COLUMNS] {
        assert!(y < ROWS, "the index is out of bounds for the shared array");
        // SAFETY: the row is within the array, all of which has been written, and the view borrows the array.
        unsafe { &*self.pointer().add(y * (COLUMNS + PADDING)).cast() }
    }
}

impl<T, const ROWS: usize, const COLUMNS: usize> SharedView<'_, T, ROWS, COLUMNS> {
    /// All the items of an array without padding, in row-major order.
    #[inline(always)]
    pub fn as_slice(&self) -> &[T] {
        // SAFETY: as for a row.
        unsafe { slice::from_raw_parts(self.start, ROWS * COLUMNS) }
    }
}

impl<T, const ROWS: usize, const COLUMNS: usize, const PADDING: usize> Index<[usize; 2]>
    for SharedView<'_, T, ROWS, COLUMNS, PADDING>
{
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, [y, x]: [usize; 2]) -> &T {
        &self.row(y)[x]
    }
}

impl<T, const LEN: usize> Index<usize> for SharedView<'_, T, LEN> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, index: usize) -> &T {
        &self.as_slice()[index]
    }
}

impl<T, const ROWS: usize, const COLUMNS: usize, const PADDING: usize> Drop
    for SharedView<'_, T, ROWS, COLUMNS, PADDING>
{
    #[inline(always)]
    fn drop(&mut self) {
        *self.is_claimed = false;
        self.state.has_reads.set(true);
    }
}

impl<'a, const THREADS: usize> Block<'a, THREADS> {
    /// Lets every thread read all of `array`, after a barrier if the block has written shared memory since its last one.
    /// So write all the arrays of a step first, and then share them.
    ///
    /// # Panics
    ///
    /// If the array has never been written.
    #[inline(always)]
    #[track_caller]
    pub fn share<'v, T: Pod, const ROWS: usize, const COLUMNS: usize, const PADDING: usize>(
        self,
        array: &'v mut Shared<'_, T, ROWS, COLUMNS, PADDING>,
    ) -> SharedView<'v, T, ROWS, COLUMNS, PADDING>
    where
        'a: 'v,
    {
        array.assert_written();
        self.state.before_read();
        array.is_claimed = true;
        SharedView { start: array.start, is_claimed: &mut array.is_claimed, state: self.state }
    }
}
