//! How a kernel walks tensors that have one shape and any strides.
//!
//! The shape is cut into tiles, along up to three *tile axes*. Along the other, *outer* axes a tile has one index.
//! A block takes a tile at a time, and each of its threads holds a *patch* of it: a few rows of a few columns.
//! The host chooses along which axes those lie, so one kernel serves all of these. The digits are threads:
//!
//! ```text
//! long rows, in vectors       three channels     a transposition
//! 0000 1111 2222 0000 1111      0 1 2              0000 1111      one operand is read in vectors
//!                               3 4 5              0000 1111      along the rows, and the other
//! odd rows, one by one          0 1 2              2222 3333      down the columns
//! 0 1 2 3 0 1 2 3 0 1 2 3       3 4 5              2222 3333
//! ```
//!
//! An element's address is then its patch's, plus a multiple of one stride for its row and of one for its column.

use super::number::DType;
#[cfg(not(host))]
use crate::intrinsics::multiply_high;

/// The most threads in a block.
pub const THREADS: usize = 256;
pub const TILE_AXES: usize = 3;
pub const OUTER_AXES: usize = 5;
/// The most elements in a walk, whose indices are 32-bit.
#[cfg(host)]
pub const MOST_ELEMENTS: usize = 1 << 30;

/// The columns of a patch that holds elements of `size` bytes. A row is at most one vector of 16 bytes.
pub const fn columns(size: usize) -> usize {
    if size == 8 { 2 } else { 4 }
}

/// Divides numbers below 2^31 by one multiplication, as Granlund and Montgomery do.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Divisor {
    multiplier: u32,
    shift: u32,
}

impl Divisor {
    #[cfg(host)]
    pub fn new(by: u32) -> Self {
        let shift = by.next_power_of_two().ilog2();
        Self { multiplier: (1_u64 << (31 + shift)).div_ceil(by.into()) as u32, shift }
    }

    #[cfg(not(host))]
    #[inline(always)]
    pub fn divide(self, number: u32) -> u32 {
        // SAFETY: `new` gives a shift below 32.
        unsafe { multiply_high(2 * number, self.multiplier).unchecked_shr(self.shift) }
    }
}

/// One digit of a number whose digits have mixed bases.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Digit {
    place: Divisor,
    next_place: Divisor,
    base: u32,
}

impl Digit {
    /// `place` is the product of the bases of the lower digits.
    #[cfg(host)]
    pub fn new(place: usize, base: usize) -> Self {
        Self {
            place: Divisor::new(place as u32),
            next_place: Divisor::new((place * base) as u32),
            base: base as u32,
        }
    }

    #[cfg(not(host))]
    #[inline(always)]
    pub fn of(self, number: u32) -> u32 {
        self.place.divide(number) - self.next_place.divide(number) * self.base
    }
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct TileAxis {
    pub len: u32,
    /// The digit of a tile's number that counts along this axis, and the indices from one tile to the next.
    pub tile: Digit,
    pub tile_step: u32,
    /// The same for a thread's number.
    pub thread: Digit,
    pub thread_step: u32,
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Walk {
    pub tile_axes: [TileAxis; TILE_AXES],
    /// The digit of a tile's number that is the index along each outer axis.
    pub outer_axes: [Digit; OUTER_AXES],
    pub has_outer_axes: u32,
    /// The tile axis along which the rows of a patch follow each other, and the indices from one to the next.
    pub row_axis: u32,
    pub row_step: u32,
    /// The same for its columns.
    pub column_axis: u32,
    pub column_step: u32,
    /// The indices along the rows' axis from one column to the next: `column_step` or 0.
    pub slant: u32,
    /// Those of a block that have a patch.
    pub threads: u32,
    /// Whether an edge cuts no row of a patch in two.
    pub keeps_rows_whole: u32,
}

impl Walk {
    /// Whether a patch's rows and columns lie along one axis, and so its elements in the order of their indices.
    #[inline(always)]
    pub fn has_runs(&self) -> bool {
        self.slant != 0
    }
}

/// The fastest way to reach a patch of an operand.
#[cfg_attr(
    not(host),
    expect(dead_code, reason = "the host constructs it, and passes it in a kernel's arguments")
)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Reach {
    OneByOne,
    /// Each row is an aligned vector.
    Rows,
    /// Each column is.
    Columns,
    /// All the elements are one.
    Same,
}

/// A tensor, as a walk sees it. Strides are in bytes.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Operand {
    pub address: u64,
    pub row_stride: i64,
    pub column_stride: i64,
    /// To the same element of the input that a program reads next, if that has the same strides, and else 0.
    pub next_input: i64,
    pub dtype: DType,
    pub reach: Reach,
    pub tile_strides: [i64; TILE_AXES],
    pub outer_strides: [i64; OUTER_AXES],
}
