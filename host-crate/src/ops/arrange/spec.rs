//! What the host and the kernel that joins many small arrays share.
//!
//! The result is a matrix, and each part is a range of its columns. Lengths count *units*: the widest accesses to which every
//! row is aligned.

use crate::spec::walk::Divisor;

pub const THREADS: usize = 256;
/// The units that a thread has in flight.
pub const BATCH: usize = 4;
/// The parts in one launch. Their table then takes half of the 4 KiB that a kernel's parameters may have.
pub const PARTS: usize = 64;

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

kernel_table! {
    /// Copies each part to its columns of `out`.
    JoinCall(out; JoinArgs) {
        /// The grid's y is the part, and its x covers the longest part. The key is the bytes of a unit.
        JOIN: usize = join, for "sm_75" { join_1(1) join_2(2) join_4(4) join_8(8) join_16(16) }
    }
}
