//! Stream compaction in a single pass, with decoupled look-back.
//!
//! ```text
//! rank = 0
//! for i in 0..len:
//!     if mask[i] != 0: out[rank] = x[i]; rank += 1
//! ```
//!
//! 1. Each block takes a tile by ticket. Each thread loads 64 bytes of the mask, as the bits of a `u64`.
//! 2. A block scan of the population counts gives each thread its rank within the tile, and a look-back gives the tile's rank.
//! 3. Each thread writes the offsets of its set bits to shared memory, at their ranks within the tile.
//! 4. The block walks that list. Its stores are then coalesced, and it loads only the sectors of `x` that have kept rows.
//! 5. Indices are stored with the evict-first policy, so they leave in the L2 cache what the count before has read of the mask.

use super::{
    mask::AlignedMask,
    spec::{BATCH, CompactIndicesArgs, CompactRowsArgs, MaskAxis, MaskScanArgs, RUN, THREADS, TILE},
};
use crate::{
    collective::{Block, Warp},
    ops::scan::look_back::{TileSummary, look_back},
    simt::{self, Global, ParamPtr, Shared, WARP, shared},
    spec::number::Number,
};
use core::mem::offset_of;

/// The blocks for each multiprocessor. Six would leave 40 registers for each thread, and the kernels would spill.
const RESIDENT_BLOCKS: usize = 5;

/// A block prefetches the mask of the tile that is so far ahead, since a look-back waits for the slowest load of all earlier tiles.
/// From twice as far, the stores would evict it from the L2 cache before its use.
const PREFETCH_TILES: u32 = 256;

/// The coordinates that a thread computes at once, for a mask of several axes.
const COORDINATES: usize = 4;

/// The rows that one tile keeps.
struct KeptRows {
    /// The offset of each within the tile.
    offsets: Shared<u16>,
    /// How many of them fit in the output.
    count: u32,
    /// The rank of the first.
    rank: u64,
    /// The launch's index of offset 0. In the first tile it may be negative.
    origin: i64,
}

/// Where the offset of this rank within the tile is stored. A word of padding after each run avoids bank conflicts in step 3
/// where the mask is dense.
const fn slot(rank: usize) -> usize {
    rank + rank / RUN * 2
}

impl KeptRows {
    /// Steps 1 to 3. The whole block calls this together.
    #[inline(always)]
    unsafe fn find(mask: Global<u8>, tree: Global<u8>, args: &MaskScanArgs) -> Self {
        let (block, thread) = (Block::linear::<THREADS>(), simt::thread_index());
        let (offsets, rank_and_total) = (shared![u16; slot(TILE)], shared![u64; 2]);
        let (mask, tile) = (AlignedMask::new(mask, args.len), block.take_ticket(tree.cast().pointer()));
        let bits = mask.bits(tile * TILE as u32 + thread * RUN as u32);
        mask.prefetch((tile + PREFETCH_TILES) * TILE as u32 + thread * RUN as u32);
        let end = block.inclusive_scan(bits.count_ones(), |a, b| a + b);

        // The last warp knows the tile's total.
        if thread as usize >= THREADS - WARP {
            let total = Warp::full().shuffle(end, WARP as u32 - 1);
            let summary = TileSummary { tile, reach: tile, total: i64::from(total), has_one_row: true };
            let mut rank = look_back(tree.cast(), summary, &args.level_starts) as u64;
            if thread as usize == THREADS - 1 {
                if args.count_before != 0 {
                    rank += Global::new(args.count_before as *const u64).read();
                }
                if tile + 1 == simt::grid_size() {
                    Global::new(args.count_after as *const u64).write(rank + u64::from(total));
                }
                rank_and_total.write(rank);
                rank_and_total.at(1).write(total.into());
            }
        }

        let mut rank = end - bits.count_ones();
        for half in 0..2 {
            let (mut bits, start) = ((bits >> (32 * half)) as u32, thread * RUN as u32 + 32 * half);
            while bits != 0 {
                offsets.at(slot(rank as usize) as i32).write((start + bits.trailing_zeros()) as u16);
                (bits, rank) = (bits & (bits - 1), rank + 1);
            }
        }
        simt::sync_block();
        let (rank, total) = (rank_and_total.read(), rank_and_total.at(1).read());
        let count = total.min(args.capacity.saturating_sub(rank)) as u32;
        Self { offsets, count, rank, origin: i64::from(tile * TILE as u32) - i64::from(mask.head) }
    }

    #[inline(always)]
    unsafe fn offset(&self, row: u32) -> u32 {
        self.offsets.at(slot(row as usize) as i32).read().into()
    }
}

/// The kernel for narrow rows, whose unit is `T`. If it `EXPANDS`, it copies the other way, from `out` to `x`.
///
/// # Safety
///
/// `x` has a row for each byte of the mask, and `out` has its capacity in rows.
#[inline(always)]
pub unsafe fn rows<T: Number, const EXPANDS: bool>(
    mask: Global<u8>,
    tree: Global<u8>,
    x: Global<u8>,
    out: Global<u8>,
    args: &CompactRowsArgs,
) {
    simt::launch_bounds::<THREADS, RESIDENT_BLOCKS>();
    let (kept, width) = (KeptRows::find(mask, tree, &args.scan), args.width);
    let x = x.skip(kept.origin * i64::from(width) * size_of::<T>() as i64).cast::<T>();
    let out = out.cast::<T>().at((kept.rank * u64::from(width)) as usize);
    let in_x = |unit: u32| {
        let row = args.by_width.divide(unit);
        x.at((unit + (kept.offset(row) - row) * width) as usize)
    };
    let (mut first, units) = (simt::thread_index(), kept.count * width);
    while first < units {
        let mut batch = [T::ZERO; BATCH];
        for i in 0..BATCH {
            let unit = first + (i * THREADS) as u32;
            if unit < units {
                batch[i] = if EXPANDS { out.at(unit as usize) } else { in_x(unit) }.read();
            }
        }
        for i in 0..BATCH {
            let unit = first + (i * THREADS) as u32;
            if unit < units {
                if EXPANDS { in_x(unit) } else { out.at(unit as usize) }.write(batch[i]);
            }
        }
        first += (BATCH * THREADS) as u32;
    }
}

/// The kernel for indices.
///
/// # Safety
///
/// The mask has at least one axis, and `out` has its capacity in rows.
#[inline(always)]
pub unsafe fn indices(
    mask: Global<u8>,
    tree: Global<u8>,
    out: Global<u8>,
    args: &CompactIndicesArgs,
    whole: ParamPtr<CompactIndicesArgs>,
) {
    simt::launch_bounds::<THREADS, RESIDENT_BLOCKS>();
    let (kept, axes) = (KeptRows::find(mask, tree, &args.scan), args.axis_count);
    let first = args.start.wrapping_add_signed(kept.origin);
    let out = out.cast::<u64>().at(kept.rank as usize * axes as usize);
    if axes == 1 {
        return flat_indices(&kept, first, out);
    }
    // A thread for each coordinate, so that the stores are coalesced. A thread stays with one axis.
    let (rows_at_once, thread) = (THREADS as u32 / axes, simt::thread_index());
    let (mut row, axis) = (thread / axes, thread % axes);
    let MaskAxis { place, len } = whole.field(offset_of!(CompactIndicesArgs, axes)).at(axis).read();
    let end = if row < rows_at_once { kept.count } else { 0 };
    while row < end {
        // The divisions of a batch are independent, and so hide each other's latency.
        let mut coordinates = [0; COORDINATES];
        for i in 0..COORDINATES {
            let offset = kept.offset((row + i as u32 * rows_at_once).min(end - 1));
            coordinates[i] = len.divide(place.divide(first.wrapping_add(offset.into())).0).1;
        }
        for i in 0..COORDINATES {
            if row < end {
                out.at((row * axes + axis) as usize).write_once(coordinates[i]);
            }
            row += rows_at_once;
        }
    }
}

/// Step 4 for a mask of one axis, whose tile starts at the index `first`.
#[inline(always)]
unsafe fn flat_indices(kept: &KeptRows, first: u64, out: Global<u64>) {
    // The threads start up to a warp before the first row, so that each warp's store fills whole cache lines.
    let lead = (out.address() / size_of::<u64>() % WARP) as u32;
    let mut start = simt::thread_index();
    while start < kept.count + lead {
        for i in 0..BATCH {
            let row = (start + (i * THREADS) as u32).wrapping_sub(lead);
            if row < kept.count {
                out.at(row as usize).write_once(first.wrapping_add(kept.offset(row).into()));
            }
        }
        start += (BATCH * THREADS) as u32;
    }
}
