//! What the host and the kernels that join, pad and roll arrays share.
//!
//! A join's result is a matrix, and each part is a range of its columns. Lengths count *units*: the widest accesses to which every
//! row is aligned.

use crate::spec::walk::Divisor;

pub const THREADS: usize = 256;
/// The parts in one launch. Their table then takes half of the 4 KiB that a kernel's parameters may have.
pub const PARTS: usize = 64;

/// The elements that a thread of a shift has in flight.
pub const SHIFT_BATCH: usize = 8;
/// The most axes of a shift.
pub const SHIFTED_AXES: usize = 4;

/// The units of `bytes` that a thread of a join has in flight.
pub const fn join_batch(bytes: usize) -> usize {
    if bytes >= 8 { 4 } else { 8 }
}

/// A contiguous array.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct JoinedPart {
    pub address: u64,
    /// The result's column that the part's first column becomes.
    pub first_column: u64,
    pub width: u32,
    pub len: u32,
    pub by_width: Divisor,
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct JoinArgs {
    pub parts: [JoinedPart; PARTS],
    pub out_width: u64,
}

/// Along this axis, the result's index `i` has the input's `i - before`, or else the border.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct ShiftedAxis {
    pub out_len: u32,
    pub by_out_len: Divisor,
    /// The input's length, and its stride in elements.
    pub len: u32,
    pub stride: u32,
    pub before: u32,
    /// That of a border which wraps or reflects, or 0 where the edge is repeated.
    pub period: u32,
    pub by_period: Divisor,
    /// A multiple of the period that is at least `before`.
    pub whole_periods: u32,
    /// Within a period, an index `i` past the input has the input's `mirror - i`.
    pub mirror: u32,
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct ShiftArgs {
    pub constant: u64,
    /// The innermost first.
    pub axes: [ShiftedAxis; SHIFTED_AXES],
    pub axis_count: u32,
    pub is_constant: u32,
    /// The elements of the result.
    pub len: u32,
}

kernel_table! {
    /// Pads or rolls `x`.
    ShiftCall(x, out; ShiftArgs) {
        /// A thread for each batch of the result's elements. The key is an integer type as wide as the elements.
        SHIFT: DType = shift, for "sm_75" { shift_u8(U8) shift_u16(U16) shift_u32(U32) shift_i64(I64) }
    }

    /// Copies each part to its columns of `out`.
    JoinCall(out; JoinArgs) {
        /// The grid's y is the part, and its x covers the longest part. The key is the bytes of a unit.
        JOIN: usize = join, for "sm_75" { join_1(1) join_2(2) join_4(4) join_8(8) join_16(16) }
    }
}
