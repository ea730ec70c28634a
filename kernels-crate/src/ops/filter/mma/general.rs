//! `general_mma`: any matrix of weights on `u8`, as the sum of one vertical band-matrix product for each column of weights.
//!
//! A thread block stages its tile and halo in shared memory as `f16`, in *cells* that hold four rows of one column of samples:
//!
//! ```text
//!             sample 0   sample 1   ...
//! rows 0..4   [a b c d]  [a b c d]
//! rows 4..8   [a b c d]  [a b c d]
//! ```
//!
//! A cell is one lane's B fragment (see `band.rs`), so the next column of weights reads the cells `channels` further right, at
//! any alignment. A warp computes 32 columns of all the tile's rows. The weights are one table for each column.

use super::band::{Accumulator, FRAGMENT_ENTRIES, MmaLane, WeightFragment};
use crate::{
    ops::filter::{
        place::{image, source},
        results::{self, StoreAddress},
        spec::{
            args::{FilterArgs, GeneralMmaArgs},
            tuning::{GENERAL_COLUMNS, GENERAL_ROWS, general_pitch, table_entries},
        },
    },
    simt::{self, Global, Shared, WARP, permute},
    tile::ByteImage,
};
use core::ops::Range;

/// Groups of sixteen rows of output.
const GROUPS: usize = GENERAL_ROWS / 16;
/// The groups of four rows that a thread loads before it stores any, so that the loads' latencies overlap.
const BATCH: usize = 7;

/// A cell: four rows of one column, as `f16`.
type FourRows = [u32; 2];

/// One thread's share of loading the tile: four columns of samples, in every `step`th group of four rows.
struct TileLoader<'a> {
    source: ByteImage<'a>,
    args: &'a FilterArgs,
    /// The first of its columns, a multiple of four, and the tile's first row. Both may lie outside the image.
    column: i32,
    top: i32,
    /// The groups of four rows from this thread's first to the end of the tile.
    quads: Range<i32>,
    step: i32,
    /// This thread's first cell in the tile's first group, and the stride in cells between groups.
    cells: Shared<FourRows>,
    pitch: i32,
}

impl TileLoader<'_> {
    /// # Safety
    ///
    /// The source is the launch's, and the tile has room for the cells.
    #[inline(always)]
    unsafe fn run(&self) {
        let Self { source, args, .. } = self;
        let is_inside = (self.column >= 0) & (self.column + 4 <= args.x.len * args.channels);
        let has_words = (source.image.address() as i64 | source.row_stride) % 4 == 0;
        if is_inside & has_words & (self.top >= 0) & (self.top + 4 * self.quads.end <= args.y.len) {
            self.by_words()
        } else {
            self.by_bytes()
        }
    }

    /// # Safety
    ///
    /// As for [`run`](Self::run), and all the samples are aligned and inside the image.
    #[inline(always)]
    unsafe fn by_words(&self) {
        let stride = self.source.row_stride;
        let mut from =
            self.source.row(self.top + 4 * self.quads.start).at(self.column as usize).cast::<u32>();
        let mut first = self.quads.start;
        while first < self.quads.end {
            let quad = |i: usize| first + i as i32 * self.step;
            let mut batch = [[0; 4]; BATCH];
            for i in 0..BATCH {
                if quad(i) < self.quads.end {
                    batch[i] = core::array::from_fn(|row| from.skip(row as i64 * stride).read());
                }
                from = from.skip(i64::from(4 * self.step) * stride);
            }
            for i in 0..BATCH {
                if quad(i) < self.quads.end {
                    write_cells(self.cells.at(quad(i) * self.pitch), batch[i]);
                }
            }
            first = quad(BATCH);
        }
    }

    /// # Safety
    ///
    /// As for [`run`](Self::run).
    #[inline(always)]
    unsafe fn by_bytes(&self) {
        let Self { source, args, .. } = self;
        let pixels: [i32; 4] =
            core::array::from_fn(|i| (self.column + i as i32).checked_div_euclid(args.channels).unwrap_or(0));
        let mapped: [i32; 4] = core::array::from_fn(|i| {
            self.column + i as i32 + (args.x.source(pixels[i]) - pixels[i]) * args.channels
        });
        let mut quad = self.quads.start;
        while quad < self.quads.end {
            let word = |row: usize| {
                let y = self.top + 4 * quad + row as i32;
                let byte = |i: usize| {
                    let mapped = source.row_for(y).at(mapped[i] as usize).read().into();
                    if source.is_constant & !(args.y.contains(y) & args.x.contains(pixels[i])) {
                        source.fill
                    } else {
                        mapped
                    }
                };
                byte(0) | byte(1) << 8 | byte(2) << 16 | byte(3) << 24
            };
            write_cells(self.cells.at(quad * self.pitch), core::array::from_fn(word));
            quad += self.step;
        }
    }
}

/// Transposes four bytes of each of four `rows` into four cells. Each byte becomes the `f16` subnormal `byte * 2^-24`.
///
/// # Safety
///
/// `to` is aligned to 16 bytes, and has room for them.
#[inline(always)]
unsafe fn write_cells(to: Shared<FourRows>, rows: [u32; 4]) {
    for pair in 0..2 {
        let select = 0x5410 + 0x2222 * pair as u32;
        let (upper, lower) = (permute(rows[0], rows[1], select), permute(rows[2], rows[3], select));
        let cells =
            [upper & 0x00ff_00ff, lower & 0x00ff_00ff, permute(upper, 0, 0x4341), permute(lower, 0, 0x4341)];
        to.cast::<[u32; 4]>().at(pair).write(cells);
    }
}

/// For a vertical window of `K` blocks.
///
/// # Safety
///
/// The launch has shared memory for the tile's cells. `words` reaches from the last multiple of four samples before the left
/// halo to the end of the right halo.
#[inline(always)]
pub unsafe fn run<const K: usize>(
    src: Global<u8>,
    weights: Global<u8>,
    dst: Global<u8>,
    general: &GeneralMmaArgs,
) {
    simt::launch_bounds::<GENERAL_COLUMNS, 4>();
    simt::reads_unwritten();
    let args = &general.filter;
    let [strip, band, _] = simt::block_index().map(|index| index as i32);
    let (left, top) = (strip * GENERAL_COLUMNS as i32, band * GENERAL_ROWS as i32);
    let first_tap = left - args.x.lead * args.channels;
    let cells = simt::dynamic_shared().cast::<FourRows>();
    let words = (general.words as u32).max(1);
    let pitch = general_pitch(words as usize) as i32;
    let (own_quad, own_word) = ((simt::thread_index() / words) as i32, (simt::thread_index() % words) as i32);
    let loader = TileLoader {
        source: source(src, args),
        args,
        column: (first_tap & -4) + 4 * own_word,
        top: args.top + top - args.y.lead,
        quads: own_quad..4 * (GROUPS + K - 1) as i32,
        step: (GENERAL_COLUMNS as u32 / words) as i32,
        cells: cells.at(4 * own_word),
        pitch,
    };
    if own_quad < loader.step {
        loader.run();
    }
    simt::sync_block();

    // A warp's 32 columns are four sets of 8 lines. The sets are interleaved so that each lane receives 8 adjacent columns.
    let lane = MmaLane::own();
    let (line, quad) = (lane.group_id(), lane.thread_in_group());
    let warp_left = (simt::thread_index() / WARP as u32 * 32) as i32;
    let own = cells.at(quad * pitch + (first_tap & 3) + warp_left + line / 2 * 8 + line % 2);
    let mut sums: [[Accumulator; 4]; GROUPS] = [[[0.0; 4]; 4]; GROUPS];
    let weights = |column: i32| -> [WeightFragment; K] {
        let table = weights
            .cast::<u32>()
            .at(lane.entry() as usize)
            .stepped(column as u32, 4 * table_entries(K) as u32);
        core::array::from_fn(|block| {
            FRAGMENT_ENTRIES.map(|further| table.skip(4 * i64::from(further)).at(16 * block).read())
        })
    };
    let mut next = weights(0);
    for column in 0..args.x.taps {
        let weights = core::mem::replace(&mut next, weights((column + 1).min(args.x.taps - 1)));
        add_column::<K>(&weights, own.at(column * args.channels), pitch, &mut sums);
    }
    store(image(dst, args.dst_image), general, left + warp_left + 8 * quad, top + lane.first_output(), &sums);
}

/// Adds one column of weights. Group `i` of the outputs reads the blocks `i..i + K` of 16 rows, and each block is loaded once.
///
/// # Safety
///
/// The tile is complete. The whole warp calls this together.
#[inline(always)]
unsafe fn add_column<const K: usize>(
    weights: &[WeightFragment; K],
    own: Shared<FourRows>,
    pitch: i32,
    sums: &mut [[Accumulator; 4]; GROUPS],
) {
    for block in 0..GROUPS + K - 1 {
        let inputs: [FourRows; 4] =
            core::array::from_fn(|set| own.at(4 * block as i32 * pitch).at(2 * set as i32).read());
        for group in 0..GROUPS {
            if (group..group + K).contains(&block) {
                for set in 0..4 {
                    sums[group][set] = simt::mma(weights[block - group], inputs[set], sums[group][set]);
                }
            }
        }
    }
}

/// Stores this lane's eight samples from `column` on, in two rows of each group. The first is `top`.
///
/// # Safety
///
/// `dst` is the block's image.
#[inline(always)]
unsafe fn store(
    dst: Global<u8>,
    general: &GeneralMmaArgs,
    column: i32,
    top: i32,
    sums: &[[Accumulator; 4]; GROUPS],
) {
    let args = &general.filter;
    let first = dst.skip(i64::from(top) * args.dst_row).at(column as usize);
    let rows = (0..2 * GROUPS).map(|n| {
        let (group, second) = (n / 2, n % 2);
        let level =
            |i: usize| simt::round_to_i32(sums[group][i / 2][2 * second + i % 2] * general.results.scale);
        let further = (16 * group + second) as i32;
        let words = [0, 4].map(|first| results::bytes(core::array::from_fn(|i| level(first + i))));
        let room = if further < args.rows - top { args.x.len * args.channels - column } else { 0 };
        (words, StoreAddress::new(first.skip(i64::from(further) * args.dst_row), room))
    });
    if general.results.store_width >= 8 {
        rows.for_each(|(words, place)| results::at_once::<u8, 2>(words, place));
    } else {
        rows.for_each(|(words, place)| results::one_by_one::<u8>(&words, place));
    }
}
