//! What the host and the stream compaction kernels share.
//!
//! A mask is contiguous bytes, and keeps a *row* for each byte that is not 0. A row is `width` *units*, and a unit is the
//! widest integer that the rows' size and alignment allow. A kept row's *rank* is its index in the output.

use crate::{
    ops::{gather::spec::WideDivisor, scan::spec::LEVELS},
    spec::walk::Divisor,
};

/// Threads in a block.
pub const THREADS: usize = 256;
/// The bytes of the mask in one thread's run: one for each bit of a `u64`. With half as many, the tiles' fixed latency of
/// ticket, load and look-back was the limit, and not the memory's bandwidth.
pub const RUN: usize = 64;
/// The bytes of the mask in one block's tile.
pub const TILE: usize = THREADS * RUN;
/// Runs start at addresses that are multiples of this, so the first run may start before the mask.
pub const MASK_ALIGNMENT: usize = 16;
/// The loads that a thread has in flight while it copies rows.
pub const BATCH: usize = 8;
/// The most axes of a mask.
pub const AXES: usize = 8;

/// The top bit of each byte of `word` that is not 0.
#[inline(always)]
pub fn nonzero_tops(word: u32) -> u32 {
    const LOW_BITS: u32 = 0x7f7f_7f7f;
    // The addition carries into a byte's top bit unless its low bits are all 0.
    (((word & LOW_BITS) + LOW_BITS) | word) & !LOW_BITS
}

/// A bit for each byte of these little-endian `words`, which is set if that byte is not 0.
#[inline(always)]
#[allow(clippy::needless_range_loop, reason = "the indices name registers")]
pub fn nonzero_bits(words: [u32; RUN / 4]) -> u64 {
    /// Multiplying by this moves bits 0, 8, 16 and 24 to bits 28 to 31, and no other partial product reaches those.
    const GATHER: u32 = 1 << 28 | 1 << 21 | 1 << 14 | 1 << 7;
    let mut bits = 0;
    // A range, since LLVM does not unroll an array's iterator here, and the words would go through local memory.
    for index in 0..RUN / 4 {
        bits |= u64::from((nonzero_tops(words[index]) >> 7).wrapping_mul(GATHER) >> 28) << (4 * index);
    }
    bits
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct CountArgs {
    pub len: u32,
    /// The blocks of all the launches that count this mask.
    pub blocks: u32,
}

/// One launch's part of a mask.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct MaskScanArgs {
    /// The address of the `u64` count of the rows that earlier launches kept, or 0 in the first launch.
    pub count_before: u64,
    /// Where to write that count with this launch's rows added.
    pub count_after: u64,
    /// Rows of this rank and above are counted, but not written.
    pub capacity: u64,
    pub len: u32,
    /// The index of each level's first node in the look-back's tree.
    pub level_starts: [u32; LEVELS],
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct CompactRowsArgs {
    pub scan: MaskScanArgs,
    pub width: u32,
    pub by_width: Divisor,
}

/// An element's coordinate along this axis is `flat_index / place % len`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct MaskAxis {
    pub place: WideDivisor,
    pub len: WideDivisor,
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct CompactIndicesArgs {
    pub scan: MaskScanArgs,
    /// The flat index of this launch's first byte of the mask.
    pub start: u64,
    pub axes: [MaskAxis; AXES],
    pub axis_count: u32,
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct GatherRowsArgs {
    pub capacity: u64,
    pub width: u64,
}

kernel_table! {
    /// Writes the number of bytes that are not 0 to the `u64` at `count`, in the last of a mask's launches. The `u64` at `tally` is 0
    /// before the first launch, and again after the last.
    CountCall(mask, tally, count; CountArgs) {
        /// A grid-stride loop of population counts.
        COUNT: () = count, for "sm_75" { compact_count() }
    }

    /// Copies the kept rows of `x` to `out`. `tree` is a zeroed look-back tree, and there is a block for each tile.
    CompactRowsCall(mask, tree, x, out; CompactRowsArgs) {
        /// A single pass with decoupled look-back, for narrow rows. The key is the unit.
        ROWS: DType = rows, for "sm_75" {
            compact_rows_u8(U8) compact_rows_u16(U16) compact_rows_u32(U32) compact_rows_i64(I64)
        }
        /// The inverse, which copies the first rows of `out` to the kept rows of `x`.
        EXPAND: DType = expand, for "sm_75" {
            compact_expand_u8(U8) compact_expand_u16(U16) compact_expand_u32(U32) compact_expand_i64(I64)
        }
    }

    /// Writes an `i64` for each axis of each kept byte's index. `tree` and the grid are as above.
    CompactIndicesCall(mask, tree, out; CompactIndicesArgs) {
        /// A single pass with decoupled look-back.
        INDICES: () = indices, for "sm_75" { compact_indices() }
    }

    /// Copies the rows of `x` that the first `count` of the `i64` `indices` name.
    GatherRowsCall(indices, count, x, out; GatherRowsArgs) {
        /// A warp for each piece of a wide row. The key is the unit.
        GATHER: DType = gather, for "sm_75" {
            compact_gather_u8(U8) compact_gather_u16(U16) compact_gather_u32(U32) compact_gather_i64(I64)
        }
    }
}
