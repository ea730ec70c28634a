//! Cuts a space into sheets: some rows of some columns, few enough to stay in a core's first cache.

use super::space::{OperandId, Space};
use crate::tensor::MAX_AXES;
use std::ptr;

/// The most elements of a sheet.
pub const SHEET_ELEMENTS: usize = 2048;
/// A loop over fewer elements than this is not worth its start.
const SHORT: usize = 32;

/// Columns are along the space's axis 0, and rows along its axis 1.
pub struct Sheets {
    pub space: Space,
    /// The sheets that have the same results, and how many such groups there are. With no reduction, each is a group.
    pub sheets_in_group: usize,
    pub groups: usize,
    extents: [usize; MAX_AXES],
    digits: [(usize, usize); MAX_AXES],
}

#[derive(Clone, Copy)]
pub struct Sheet {
    pub rows: usize,
    pub columns: usize,
    /// Of its first element.
    indices: [usize; MAX_AXES],
}

impl Sheet {
    pub fn len(&self) -> usize {
        self.rows * self.columns
    }
}

impl Sheets {
    /// For work that writes at each index. The space is simplified for the output.
    pub fn for_storing(mut space: Space) -> Self {
        let Some(crossing) = space.crossing_axis() else { return Self::filled(space, SHEET_ELEMENTS) };
        space.bring(crossing, 1);
        Self::new(space, (SHEET_ELEMENTS / space.axes[1].len).max(2 * SHORT))
    }

    /// For a reduction whose sheets have at most `most_results`. Either its columns are reduced or its rows are, or both.
    pub fn for_reducing(mut space: Space, most_results: usize) -> Self {
        if space.axes[0].len < SHORT {
            let longest = (0..MAX_AXES).rev().max_by_key(|&axis| space.axes[axis].len.min(SHEET_ELEMENTS));
            space.bring(longest.unwrap_or(0), 0);
        }
        if !space.axes[0].is_reduced {
            match space.reduced_axis() {
                0 => {}
                axis => space.bring(axis, 1),
            }
            return Self::new(space, most_results);
        }
        let mut sheets = Self::new(space, SHEET_ELEMENTS);
        if sheets.extents[1] > most_results {
            sheets = Self::with_extents(space, sheets.extents[0], most_results);
        }
        sheets
    }

    /// The same with up to `columns` by `rows` in a sheet, for one that is read where it lies and needs no register.
    pub fn widened(self, columns: usize, rows: usize) -> Self {
        let [across, down, ..] = self.space.axes;
        Self::with_extents(self.space, columns.min(across.len), rows.min(down.len))
    }

    /// With an axis for the rows that makes a sheet worth its start, if there is one.
    fn filled(mut space: Space, most_columns: usize) -> Self {
        let elements = |axis: usize| (space.axes[0].len * space.axes[axis].len).min(8 * SHORT);
        space.bring((1..MAX_AXES).rev().max_by_key(|&axis| elements(axis)).unwrap_or(1), 1);
        Self::new(space, most_columns)
    }

    fn new(space: Space, most_columns: usize) -> Self {
        let columns = space.axes[0].len.min(most_columns);
        Self::with_extents(space, columns, space.axes[1].len.min(SHEET_ELEMENTS / columns))
    }

    fn with_extents(space: Space, columns: usize, rows: usize) -> Self {
        let mut extents = [1; MAX_AXES];
        (extents[0], extents[1]) = (columns, rows);
        let (sheets_in_group, groups) = space.tile_counts(&extents);
        Self { space, sheets_in_group, groups, extents, digits: space.digits(&extents, None) }
    }

    /// The sheets of a group have consecutive numbers.
    pub fn sheet(&self, number: usize) -> Sheet {
        let mut indices = [0; MAX_AXES];
        for (axis, &(place, base)) in self.digits.iter().enumerate().filter(|(_, digit)| digit.1 > 1) {
            indices[axis] = number / place % base * self.extents[axis];
        }
        let len = |axis: usize| self.extents[axis].min(self.space.axes[axis].len - indices[axis]);
        Sheet { rows: len(1), columns: len(0), indices }
    }

    pub fn cells(&self, sheet: &Sheet, operand: OperandId) -> Cells {
        let stride = |axis: usize| self.space.axes[axis].strides[operand];
        let offset: isize = (0..MAX_AXES).map(|axis| sheet.indices[axis] as isize * stride(axis)).sum();
        let first = (self.space.addresses[operand] as *mut u8).wrapping_offset(offset);
        Cells { first, row_stride: stride(1), column_stride: stride(0) }
    }
}

/// Where a sheet lies in one operand. Strides are in bytes.
#[derive(Clone, Copy)]
pub struct Cells {
    pub first: *mut u8,
    pub row_stride: isize,
    pub column_stride: isize,
}

impl Cells {
    /// Row by row from `first`, with no gaps.
    pub fn packed(first: *mut u8, sheet: &Sheet, size: usize) -> Self {
        Self { first, row_stride: (sheet.columns * size) as isize, column_stride: size as isize }
    }

    pub fn is_packed(&self, sheet: &Sheet, size: usize) -> bool {
        self.has_packed_rows(sheet, size)
            && (sheet.rows == 1 || self.row_stride == (sheet.columns * size) as isize)
    }

    pub fn has_packed_rows(&self, sheet: &Sheet, size: usize) -> bool {
        sheet.columns == 1 || self.column_stride == size as isize
    }

    #[inline(always)]
    pub fn at(&self, row: usize, column: usize) -> *mut u8 {
        self.first.wrapping_offset(row as isize * self.row_stride + column as isize * self.column_stride)
    }

    fn transposed(self) -> Self {
        Self { first: self.first, row_stride: self.column_stride, column_stride: self.row_stride }
    }

    /// # Safety
    ///
    /// Both hold `sheet`'s elements of `size` bytes, and are apart. No other thread has `to`.
    pub unsafe fn copy_to(self, to: Self, sheet: &Sheet, size: usize) {
        let copy = match size {
            1 => copy::<u8>,
            2 => copy::<u16>,
            4 => copy::<u32>,
            _ => copy::<u64>,
        };
        // SAFETY: as the caller says.
        unsafe {
            if sheet.columns < SHORT / 2 && sheet.rows > sheet.columns {
                copy(self.transposed(), to.transposed(), sheet.columns, sheet.rows)
            } else {
                copy(self, to, sheet.rows, sheet.columns)
            }
        }
    }
}

/// # Safety
///
/// As for [`Cells::copy_to`], with elements of `T`.
unsafe fn copy<T: Copy>(from: Cells, to: Cells, rows: usize, columns: usize) {
    let size = size_of::<T>() as isize;
    for row in 0..rows {
        let (source, target) = (from.at(row, 0).cast::<T>(), to.at(row, 0).cast::<T>());
        // SAFETY: as the caller says.
        unsafe {
            if (from.column_stride, to.column_stride) == (size, size) {
                ptr::copy_nonoverlapping(source, target, columns)
            } else if (from.column_stride, to.column_stride) == (0, size) {
                let element = source.read();
                (0..columns).for_each(|column| target.add(column).write(element))
            } else {
                (0..columns).for_each(|column| {
                    to.at(row, column).cast::<T>().write(from.at(row, column).cast::<T>().read())
                })
            }
        }
    }
}
