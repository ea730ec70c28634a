//! What the host and the kernels of a running sum must agree on.
//!
//! The elements lie as `[outer][len][inner]`, with no gaps, and are summed along the middle axis. The `len` elements
//! that share a sum are a *line*. Lines are numbered as `[outer][inner]`.

use crate::{
    float16::f16,
    spec::{number::Number, walk::Divisor},
};

/// Threads in a block.
pub const THREADS: usize = 256;
/// The vectors of results that a thread has of a tile, where lines are rows. It is odd, as [`RUN`] is.
pub const VECTORS: usize = 9;
/// The sums of tiles form a tree with this many levels, and 32 children to a node.
pub const LEVELS: usize = 4;
/// The elements that a thread has of a line at a time, where lines are columns. Runs of an odd length start in
/// different banks of shared memory.
pub const RUN: usize = 15;

/// A running sum: an `f64`, or an `i64` that wraps.
pub trait PrefixSum: Number {
    /// Also says whether it has wrapped.
    fn plus(self, other: Self) -> (Self, bool);
}

impl PrefixSum for f64 {
    #[inline(always)]
    fn plus(self, other: Self) -> (Self, bool) {
        (self + other, false)
    }
}

impl PrefixSum for i64 {
    #[inline(always)]
    fn plus(self, other: Self) -> (Self, bool) {
        self.overflowing_add(other)
    }
}

/// An element, with the types in which it is summed and in which the sums are stored.
pub trait Summand: Number {
    type Sum: PrefixSum;
    type Stored: Number;

    #[inline(always)]
    fn to_sum(self) -> Self::Sum {
        Self::Sum::from_value(self.to_value(), false)
    }

    #[inline(always)]
    fn stored(sum: Self::Sum) -> Self::Stored {
        Self::Stored::from_value(sum.to_value(), false)
    }
}

macro_rules! summands {
    ($($($ty:ty),* => $sum:ty, $stored:ty;)*) => {$($(
        impl Summand for $ty {
            type Sum = $sum;
            type Stored = $stored;
        }
    )*)*};
}

summands! {
    u8, u16, i16, i32, u32, i64 => i64, i64;
    f16, f32 => f64, f32;
    f64 => f64, f64;
}

/// The sums of each line's elements outside a launch. An address is 0 where there are none.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Carries {
    /// Of those that came before.
    pub before: u64,
    /// Where to write the sums up to the end.
    pub after: u64,
    /// A `u32` that is set to 1 if a sum wraps.
    pub overflow: u64,
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct RowsArgs {
    pub carries: Carries,
    pub elements: u32,
    pub len: u32,
    pub by_len: Divisor,
    /// How many nodes come before each level of the tree.
    pub level_starts: [u32; LEVELS],
}

/// What a launch on columns does with each part of a line.
#[cfg_attr(
    not(host),
    expect(dead_code, reason = "the host constructs it, and passes it in a kernel's arguments")
)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum ColumnsPhase {
    /// It writes the part's sum to `parts`, which lies as `[outer][part][inner]`.
    Totals,
    /// It writes running sums, from what `parts` has for the part before.
    Sums,
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct ColumnsArgs {
    pub carries: Carries,
    pub phase: ColumnsPhase,
    pub lines: u32,
    pub len: u32,
    pub inner: u32,
    pub parts: u32,
    /// A multiple of `segment_len * RUN`.
    pub part_len: u32,
    /// The lines of a block, and the threads of each.
    pub segments: u32,
    pub segment_len: u32,
    /// Whether a block has whole rows, which are too short to move as they lie.
    pub is_narrow: u32,
}

kernel_table! {
    /// For an `inner` of 1. `tree` is two zero words for each node. The first node is the counter of tickets.
    RowsCall(x, out, tree; RowsArgs) {
        /// By element type.
        LOOK_BACK: DType = look_back, for "sm_75" {
            scan_look_back_u8(U8) scan_look_back_u16(U16) scan_look_back_i16(I16)
            scan_look_back_i32(I32) scan_look_back_u32(U32) scan_look_back_i64(I64)
            scan_look_back_f16(F16) scan_look_back_f32(F32) scan_look_back_f64(F64)
        }
    }

    /// For any `inner`.
    ColumnsCall(x, out, parts; ColumnsArgs) {
        /// By element type, as is the next. A line has a team of threads.
        COLUMNS: DType = columns, for "sm_75" {
            scan_columns_u8(U8) scan_columns_u16(U16) scan_columns_i16(I16)
            scan_columns_i32(I32) scan_columns_u32(U32) scan_columns_i64(I64)
            scan_columns_f16(F16) scan_columns_f32(F32) scan_columns_f64(F64)
        }
        /// A line has one thread, and one part.
        SERIAL: DType = serial, for "sm_75" {
            scan_serial_u8(U8) scan_serial_u16(U16) scan_serial_i16(I16)
            scan_serial_i32(I32) scan_serial_u32(U32) scan_serial_i64(I64)
            scan_serial_f16(F16) scan_serial_f32(F32) scan_serial_f64(F64)
        }
    }
}
