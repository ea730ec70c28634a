//! The tile shapes of the filter kernels. They are compiled into the kernels, so they hold for every card. What the planner
//! chooses card by card is in `gpu/cards.rs`.
//!
//! *Resident* is the number of thread blocks on a multiprocessor that a kernel is compiled for (`minnctapersm`), which caps its
//! registers. In the MMA kernels a *block* is 16 inputs of a window, and a *tile* is 16x16 outputs. The times are from an H100
//! 80GB HBM3, on 3840x2160 images.

use crate::spec::number::DType;

/// The adjacent outputs that a thread of a column kernel sums at once, and the rows that a thread block of an FMA kernel writes.
pub const RUN: usize = 16;
/// The taps in one unrolled turn of an FMA kernel's inner loop. Lists of weights are padded to a multiple.
pub const TAP_GROUP: usize = 8;
/// Taps after which the kernels for long filters start a fresh sum, to limit rounding.
pub const TAP_SEGMENT: usize = 64;
/// The block size of `general_fma_column` and `two_pass_fma_vertical`.
pub const COLUMN_THREADS: usize = 128;
/// The largest block size of `two_pass_fma_horizontal`.
pub const HORIZONTAL_THREADS: usize = 128;

/// The largest block size of `separable_fma_column`, for sums of `bytes` bytes: what 48 KiB of shared memory can hold.
pub const fn tile_threads(bytes: usize) -> usize {
    2048 / bytes
}

/// The largest block size of `separable_fma_regtile`.
pub const REGTILE_THREADS: usize = 384;
/// The rows of a thread's register tile. The `regtile` kernels need at least `REGTILE_ROWS - 1` vertical taps.
pub const REGTILE_ROWS: usize = RUN / 2;
/// The adjacent pixels that a thread sums in the horizontal pass. The kernel needs at least as many horizontal taps.
pub const REGTILE_PIXELS: usize = 9;

/// The block size of `general_fma_regtile`.
pub const GENERAL_REGTILE_THREADS: usize = 128;

/// In the `vector`, `regtile` and `volume` kernels an integer sample enters as the subnormal `level * 2^-149`. Multiplying by
/// both of these brings the result back to levels. Their product, 2^149, would overflow `f32`.
pub const LEVEL_SCALES: [f32; 2] = [(1_u128 << 100) as f32, (1_u64 << 49) as f32];

/// The columns of samples, halo included, in the tile of a `regtile` kernel with so many `threads`.
pub const fn regtile_columns(threads: usize) -> usize {
    2 * threads
}

/// The rows of output that a thread of a `vector` kernel holds. A thread block's warps lie one above the other.
pub const VECTOR_ROWS: usize = 4;
pub const VECTOR_THREADS: usize = 32 * RUN / VECTOR_ROWS;

/// The shape of a `vector` kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VectorShape {
    /// Bytes of a row that a thread owns.
    pub vector: usize,
    /// The bytes of halo that it loads on each side.
    pub halo: usize,
    pub resident: usize,
}

/// For samples of `bytes` bytes.
pub const fn vector_shape(bytes: usize, channels: usize, taps: usize) -> VectorShape {
    let reach = taps / 2 * channels * bytes;
    VectorShape {
        vector: if bytes == 1 && taps == 5 { 8 } else { 16 },
        halo: if reach <= 4 { 4 } else { reach.next_power_of_two() },
        resident: if taps == 3 { 5 } else { 4 },
    }
}

impl VectorShape {
    /// The byte range, in a row of `bytes` bytes, of the vectors whose halos lie within the row.
    pub const fn inside(&self, bytes: usize) -> (usize, usize) {
        let first = self.halo.next_multiple_of(self.vector);
        let end = bytes.saturating_sub(self.halo) / self.vector * self.vector;
        (first, if end > first { end } else { first })
    }

    /// The thread blocks that the other samples of [`RUN`] rows need, at one thread for each sample of `bytes` bytes.
    pub const fn edge_blocks(&self, bytes: usize) -> usize {
        ((self.inside(0).0 + self.halo + self.vector - bytes) / bytes).div_ceil(VECTOR_THREADS / RUN)
    }
}

/// The shape of a `separable_mma_block` kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlockMmaShape {
    /// 16-pixel tiles that a warp holds side by side.
    pub tiles: usize,
    pub warps: usize,
    /// The depth of the `cp.async` pipeline, in buffers of 16 rows.
    pub stages: usize,
    /// Thread blocks on a multiprocessor.
    pub resident: usize,
    /// Whether each pass reloads its weights in every step, to lower register pressure.
    pub rereads: bool,
}

/// For a window of `window` blocks of 16 inputs, which serves a radius of `8 * (window - 1)`.
pub const fn block_mma_shape(channels: usize, window: usize) -> BlockMmaShape {
    let (tiles, warps, stages, resident) = match (channels, window) {
        // Grey, 13 taps: as fast as with 8 tiles.
        (1, ..=3) => (4, 4, 4, 3),
        // Grey, 105 taps: 27.4 us, against 28.8 with two tiles.
        (1, _) => (4, 4, 4, 2),
        (2, ..=3) => (2, 4, 4, 3),
        (2, ..=6) => (2, 4, 4, 2),
        // RGB, 13 taps: 6% faster than with one tile and 8 warps. 256 images of 224x224: 34 us, against 39 with 3 resident.
        (3, 2) => (2, 4, 3, 4),
        // RGBA, 13 taps: within 1% of two tiles, which lose 2 us on unaligned rows.
        (_, 2) => (1, 8, 3, 2),
        // RGBA, 49 taps: 6% faster than with one tile. RGB, 73 taps: 51.2 us, against 57.1.
        (2, _) | (3, ..=6) | (_, ..=4) => (2, 4, 3, 2),
        // Two tiles would spill. RGBA, 57 taps: within 2% of 3 resident.
        _ => (1, 4, 4, 2),
    };
    let rereads = matches!((channels, window), (1 | 2, 7..) | (3, 6) | (4, 9..));
    BlockMmaShape { tiles, warps, stages, resident, rereads }
}

/// The shape for the shortest window of RGBA without weighted alpha, on rows aligned to 16 bytes. It issues fewer instructions,
/// which on an H200 gives 21.4 us against 24.9.
pub const ALIGNED_BLOCK_MMA: BlockMmaShape =
    BlockMmaShape { tiles: 2, warps: 4, stages: 3, resident: 3, rereads: false };

/// The widest window with which `separable_mma_block` can take a filter for each image.
pub const PER_IMAGE_WINDOW: usize = 4;

/// The stride in bytes between the rows of a `u8` tile of `pixels` in shared memory. 16 spare bytes take the shift of an
/// unaligned row, and the rest of the padding avoids bank conflicts.
pub const fn pitch(channels: usize, pixels: usize) -> usize {
    let bytes = channels * pixels + 16;
    if channels == 4 { (bytes + 64).next_multiple_of(128) - 64 } else { bytes | 16 }
}

/// The pixels of halo that are staged on each side for a window of `window` blocks, rounded up to whole blocks.
pub const fn margin(window: usize) -> usize {
    window / 2 * 16
}

/// The warps in a thread block of `two_pass_mma`.
pub const TWO_PASS_WARPS: usize = 4;
/// 16-pixel tiles of output along the filtered axis that each of those warps holds.
pub const TWO_PASS_TILES: usize = 4;

/// The tiles side by side in a warp of `two_pass_mma_vertical`.
pub const fn two_pass_columns(channels: usize) -> usize {
    4 / channels
}

/// The blocks in the window of 16 adjacent outputs, with a halo of `before` inputs on one side and `after` on the other.
pub const fn window(before: usize, after: usize) -> usize {
    (before + 16 + after).div_ceil(16)
}

/// The warps in a thread block of `separable_mma_warp`.
pub const WARP_MMA_WARPS: usize = 4;

/// The shape of a `separable_mma_warp` kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WarpMmaShape {
    /// Tiles of 16 samples that a warp holds side by side.
    pub tiles: usize,
    /// Thread blocks on a multiprocessor.
    pub resident: usize,
}

/// For a vertical window of `window` blocks.
pub const fn warp_mma_shape(sample: DType, window: usize) -> WarpMmaShape {
    let (tiles, resident) = match (sample, window) {
        // Six tiles span 32 RGB pixels. 4,096 such images, 9 taps: 18.4 us, against 19.9 with 4 resident.
        (DType::U8, 2) => (6, 3),
        (DType::U8, _) => (6, 2),
        // Grey u16, 13 taps: 22 us, against 24 with two tiles and 4 resident.
        (DType::U16, ..=2) => (4, 3),
        // Grey f32, 49 taps: 2% faster than with three tiles.
        (_, ..=4) => (4, 2),
        // Four tiles would spill. A window of 7 and two tiles is no faster than two launches.
        _ => (3, 2),
    };
    WarpMmaShape { tiles, resident }
}

/// Whether the `f32` kernel with this window can skip the horizontal pass. With a window of 4 it has no registers to spare.
pub const fn can_skip_horizontal(window: usize) -> bool {
    window != 1 && window != 4
}

/// The stages of each warp of `separable_mma_warp`. With the shortest window, a step is too quick to hide the latency of one
/// stage's copies: 256 slices of 512x512 take 203 us with two, against 208.
pub const fn warp_mma_stages(window: usize) -> usize {
    if window == 2 { 2 } else { 1 }
}

/// The entries in a table of weights for a window of `blocks` blocks. Entry `16 + input - output` is the weight between an input,
/// counted from the start of the window, and an output, counted from the start of its tile.
pub const fn table_entries(blocks: usize) -> usize {
    16 * blocks + 16
}

/// The bytes of such an entry, over all the table's planes.
pub const fn entry_bytes(sample: DType) -> usize {
    match sample {
        DType::U8 => 4,
        DType::U16 => 8,
        _ => 36,
    }
}

/// The samples of a row, and the rows, that a thread block of `general_mma` writes. It has a thread for each column.
pub const GENERAL_COLUMNS: usize = 128;
pub const GENERAL_ROWS: usize = 64;

/// The stride, in cells of 8 bytes, between groups of four rows in its tile. Two cells of padding avoid bank conflicts.
pub const fn general_pitch(words: usize) -> usize {
    4 * words + 2
}

/// The width and height of a tile of `volume_fma`.
pub const VOLUME_TILE: [usize; 2] = [64, 32];
pub const VOLUME_THREADS: usize = 256;
pub const VOLUME_RESIDENT: usize = 2;

/// The side of an FFT's tile, and the rows or columns that a thread block transforms, with 32 threads for each.
pub const FFT_SIDE: usize = 1024;
pub const FFT_LINES: usize = 4;

/// A thread block of `reformat` copies this many samples of this many rows.
pub const REFORMAT_THREADS: usize = 128;
pub const REFORMAT_ROWS: usize = 16;
