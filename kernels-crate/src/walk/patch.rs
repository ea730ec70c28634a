//! Moves patches between memory and registers.
//!
//! Every load of a patch is issued before any is used, so that they are all in flight together.

use super::spot::Spot;
use crate::{
    simt::Global,
    spec::{
        number::Number,
        walk::{Operand, Reach},
    },
};
use core::mem::transmute_copy;

pub type Patch<T, const ROWS: usize, const COLUMNS: usize> = [[T; COLUMNS]; ROWS];

/// Where a patch lies in one operand.
///
/// # Safety
///
/// Each method needs the operand to hold elements of the type that it is given, at every index of the walk.
/// The elements of a patch that are outside are read as 0, and are not written.
#[derive(Clone, Copy)]
pub struct Place<'a, const ROWS: usize, const COLUMNS: usize> {
    spot: &'a Spot<'a, ROWS, COLUMNS>,
    first: Global<u8>,
    row_stride: i64,
    column_stride: i64,
    pub reach: Reach,
}

impl<'a, const ROWS: usize, const COLUMNS: usize> Place<'a, ROWS, COLUMNS> {
    /// `memory` is address 0. An address that comes from a kernel's pointer is known to be in device memory.
    #[inline(always)]
    pub fn new(memory: Global<u8>, spot: &'a Spot<'a, ROWS, COLUMNS>, operand: &Operand) -> Self {
        let Operand { row_stride, column_stride, reach, .. } = *operand;
        Self { spot, first: memory.skip(spot.address(operand)), row_stride, column_stride, reach }
    }

    #[inline(always)]
    pub fn element<T: Copy>(&self, row: usize, column: usize) -> Global<T> {
        let mut place = self.first;
        (0..row).for_each(|_| place = place.skip(self.row_stride));
        (0..column).for_each(|_| place = place.skip(self.column_stride));
        place.cast()
    }

    /// Whether [`read_rows`](Self::read_rows) may be used.
    #[inline(always)]
    pub fn has_vector_rows(&self) -> bool {
        (self.reach == Reach::Rows) & self.spot.has_whole_rows()
    }

    #[inline(always)]
    pub unsafe fn read_first<T: Number>(&self) -> T {
        if self.spot.has(0, 0) { self.element(0, 0).read() } else { T::ZERO }
    }

    /// `WHOLE` promises that the whole patch is inside.
    #[inline(always)]
    pub unsafe fn read_rows<T: Number, const WHOLE: bool>(&self) -> Patch<T, ROWS, COLUMNS> {
        // Words, so that no row is taken apart, and so awaited, before the next one's load.
        let mut words = [[0_u32; 4]; ROWS];
        for row in 0..ROWS {
            if WHOLE || self.spot.has(row, 0) {
                let from = self.element::<u32>(row, 0);
                match size_of::<[T; COLUMNS]>() {
                    4 => words[row][0] = from.read(),
                    8 => [words[row][0], words[row][1]] = from.cast::<[u32; 2]>().read(),
                    _ => words[row] = from.cast().read(),
                }
            }
        }
        let mut patch = [[T::ZERO; COLUMNS]; ROWS];
        for row in 0..ROWS {
            patch[row] = transmute_copy(&words[row]);
        }
        patch
    }

    #[inline(always)]
    pub unsafe fn read_one_by_one<T: Number>(&self) -> Patch<T, ROWS, COLUMNS> {
        let mut patch = [[T::ZERO; COLUMNS]; ROWS];
        for row in 0..ROWS {
            for column in 0..COLUMNS {
                if self.spot.has(row, column) {
                    patch[row][column] = self.element(row, column).read();
                }
            }
        }
        patch
    }

    /// A column is read in vectors as long as a row's.
    #[inline(always)]
    unsafe fn read_columns<T: Number>(&self) -> Patch<T, ROWS, COLUMNS> {
        let mut patch = [[T::ZERO; COLUMNS]; ROWS];
        for column in 0..COLUMNS {
            for part in 0..ROWS / COLUMNS {
                let vector = self.element::<[T; COLUMNS]>(0, column).at(part).read();
                (0..COLUMNS).for_each(|i| patch[part * COLUMNS + i][column] = vector[i]);
            }
        }
        patch
    }

    /// Reads in the fastest way, and passes each element through `convert`.
    #[inline(always)]
    pub unsafe fn read<T: Number, U: Number>(&self, convert: impl Fn(T) -> U) -> Patch<U, ROWS, COLUMNS> {
        if self.has_vector_rows() {
            map(&self.read_rows::<T, false>(), convert)
        } else if (self.reach == Reach::Columns) & self.spot.is_whole() {
            map(&self.read_columns(), convert)
        } else {
            map(&self.read_one_by_one(), convert)
        }
    }

    /// Passes each element through `convert`, and writes in the fastest way.
    #[inline(always)]
    pub unsafe fn write<T: Number, U: Number>(&self, patch: &Patch<T, ROWS, COLUMNS>, convert: impl Fn(T) -> U) {
        let patch = map(patch, convert);
        if self.has_vector_rows() {
            for row in 0..ROWS {
                if self.spot.has(row, 0) {
                    self.element(row, 0).write(patch[row]);
                }
            }
            return;
        }
        for row in 0..ROWS {
            for column in 0..COLUMNS {
                if self.spot.has(row, column) {
                    self.element(row, column).write(patch[row][column]);
                }
            }
        }
    }
}

#[inline(always)]
fn map<T: Copy, U: Number, const ROWS: usize, const COLUMNS: usize>(
    patch: &Patch<T, ROWS, COLUMNS>,
    convert: impl Fn(T) -> U,
) -> Patch<U, ROWS, COLUMNS> {
    let mut converted = [[U::ZERO; COLUMNS]; ROWS];
    for row in 0..ROWS {
        for column in 0..COLUMNS {
            converted[row][column] = convert(patch[row][column]);
        }
    }
    converted
}
