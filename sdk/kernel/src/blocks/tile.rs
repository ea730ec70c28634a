//! The tile of an output that one block owns.

use super::{
    State,
    stores::{Area, Destination, Sealed},
};
use core::marker::PhantomData;

/// This block's tile of an output. The grid has one block for each tile. `Tile<T, LEN>` is a part of a list, which
/// counts as one column.
///
/// [`Block::fill`](super::Block::fill), [`store`](super::Block::store) or
/// [`store_patches`](super::Block::store_patches) consumes the tile, and skips what lies beyond the output's edge.
/// A kernel that returns without storing its tile panics.
pub struct Tile<'a, T, const ROWS: usize, const COLUMNS: usize = 1> {
    area: Area<T>,
    origin: [usize; 2],
    memory: PhantomData<&'a mut [T]>,
}

// SAFETY: a shared reference gives only the tile's position.
unsafe impl<T, const ROWS: usize, const COLUMNS: usize> Sync for Tile<'_, T, ROWS, COLUMNS> {}

impl<T, const ROWS: usize, const COLUMNS: usize> Tile<'_, T, ROWS, COLUMNS> {
    /// # Safety
    ///
    /// `output` is a contiguous array of this shape, in which the tile at `index` starts. No other `Tile` is made of it.
    #[inline(always)]
    pub(crate) unsafe fn new(output: *mut T, [height, width]: [usize; 2], index: [usize; 2]) -> Self {
        let [top, left] = [index[0] * ROWS, index[1] * COLUMNS];
        let extent = [ROWS.min(height - top), COLUMNS.min(width - left)];
        let area = Area { start: output.add(top * width + left), pitch: width, extent };
        Self { area, origin: [top, left], memory: PhantomData }
    }

    /// The output's row and column of the tile's first item.
    #[inline(always)]
    pub fn origin(&self) -> [usize; 2] {
        self.origin
    }

    /// The rows and columns that lie within the output: fewer than the tile's at the output's edge.
    #[inline(always)]
    pub fn extent(&self) -> [usize; 2] {
        self.area.extent
    }
}

impl<T, const ROWS: usize, const COLUMNS: usize> Sealed<T> for Tile<'_, T, ROWS, COLUMNS> {
    #[inline(always)]
    fn open(self, state: &State) -> Area<T> {
        state.unstored.update(|count| count - 1);
        self.area.narrowed()
    }
}

impl<T, const ROWS: usize, const COLUMNS: usize> Destination<T, ROWS, COLUMNS>
    for Tile<'_, T, ROWS, COLUMNS>
{
}
