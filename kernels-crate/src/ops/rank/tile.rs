//! A tile of cells in shared memory, for small windows.
//!
//! ```text
//!          margin      256 samples, a thread each      margin
//!        ┌────────┬──────────────────────────────────┬────────┐
//!  reach │        │                                  │        │
//!        │        ├──────────────────────────────────┤        │   With bytes, each cell also holds
//!     16 │  side  │          the outputs             │  side  │   the sample 16 rows further down.
//!        │        ├──────────────────────────────────┤        │
//!  reach │        │                                  │        │
//!        └────────┴──────────────────────────────────┴────────┘
//! ```
//!
//! Channels stay interleaved, so the taps of a row are `channels` cells apart.

use super::{
    cells::{Cell, Quad},
    source::{Column, Source, target},
    spec::args::{TILE_CHANNELS, TILE_COLUMNS, TILE_REACH, TILE_ROWS, TileArgs},
};
use crate::simt::{self, Global, Shared};
use core::array::from_fn;

const MARGIN: usize = TILE_REACH * TILE_CHANNELS;
/// Cells from row to row.
pub const PITCH: usize = TILE_COLUMNS + 2 * MARGIN;
const QUADS: usize = TILE_COLUMNS / 4;
/// The most rows of which a thread reads a quad.
const TURNS: usize = (TILE_ROWS + 2 * TILE_REACH).div_ceil(4);

/// For windows of `TAPS` by `TAPS`.
pub struct Tile<'a, C: Cell, const TAPS: usize> {
    cells: Shared<C>,
    source: Source<'a, C::Sample>,
    args: &'a TileArgs,
    flip: u64,
    /// Its first sample and row of the output.
    left: i32,
    top: i32,
}

impl<'a, C: Cell, const TAPS: usize> Tile<'a, C, TAPS> {
    const REACH: usize = TAPS / 2;
    const ROWS: usize = TILE_ROWS + TAPS - 1;

    /// Fills this block's tile, in the launch's shared memory. The whole block calls this together.
    #[inline(always)]
    pub unsafe fn stage(src: Global<u8>, args: &'a TileArgs, flip: u64) -> Self {
        let [across, down, _] = simt::block_index();
        let tile = Self {
            cells: simt::dynamic_shared().cast::<C>().at(MARGIN as i32),
            source: Source::new(src, args),
            args,
            flip,
            left: (across as usize * TILE_COLUMNS) as i32,
            top: (down as usize * TILE_ROWS * C::ROWS) as i32,
        };
        if tile.source.is_aligned() && tile.left + TILE_COLUMNS as i32 <= tile.source.row_len() {
            tile.stage_by_quads()
        } else {
            tile.stage_by_samples()
        }
        simt::sync_block();
        tile
    }

    /// The corner of this thread's first window.
    #[inline(always)]
    pub unsafe fn corner(&self) -> Shared<C> {
        self.cells.at(simt::thread_index() as i32 - Self::REACH as i32 * self.args.channels)
    }

    /// Whether this thread's column is in the image.
    #[inline(always)]
    pub fn has_outputs(&self) -> bool {
        self.left + (simt::thread_index() as i32) < self.source.row_len()
    }

    /// What writes this thread's results, given in order from the top.
    #[inline(always)]
    pub unsafe fn writer(&self, dst: Global<u8>) -> impl FnMut(C) {
        let (stride, flip) = (self.args.dst_row, self.flip);
        let upper = target::<C::Sample>(dst, self.args, self.top, self.left + simt::thread_index() as i32);
        let mut places = [upper, upper.skip(TILE_ROWS as i64 * stride)];
        let mut rows_left = self.args.rows - self.top;
        move |cell: C| {
            for half in 0..C::ROWS {
                if rows_left > (half * TILE_ROWS) as i32 {
                    places[half].write(cell.samples(flip)[half]);
                }
                places[half] = places[half].skip(stride);
            }
            rows_left -= 1;
        }
    }

    /// The row of the source in one half of row `row` of the tile.
    #[inline(always)]
    fn source_row(&self, row: i32, half: usize) -> i32 {
        self.args.top + self.top - Self::REACH as i32 + row + (half % C::ROWS * TILE_ROWS) as i32
    }

    #[inline(always)]
    unsafe fn cell(&self, row: i32, column: Column) -> C {
        C::new(from_fn(|half| self.source.sample(self.source_row(row, half), column)), self.flip)
    }

    /// All reads start before the first is needed.
    #[inline(always)]
    unsafe fn stage_by_quads(&self) {
        let x = (simt::thread_index() % QUADS as u32 * 4) as i32;
        let row = |turn: usize| (simt::thread_index() / QUADS as u32) as i32 + 4 * turn as i32;
        let turns = Self::ROWS.div_ceil(4);
        let mut quads = [[Quad::new([0_u8; 4]); 2]; TURNS];
        for turn in 0..turns {
            for half in 0..C::ROWS {
                let y = self.source_row(row(turn).min(Self::ROWS as i32 - 1), half);
                quads[turn][half] = self.source.quad(y, self.left + x);
            }
        }
        self.stage_sides();
        for turn in 0..turns {
            let [upper, lower] = quads[turn].map(|quad| C::spread(quad, self.flip));
            if 4 * turn + 4 <= Self::ROWS || row(turn) < Self::ROWS as i32 {
                self.cells.at(row(turn) * PITCH as i32 + x).cast::<[C; 4]>().write(C::stack(upper, lower));
            }
        }
    }

    #[inline(always)]
    unsafe fn stage_by_samples(&self) {
        let x = simt::thread_index() as i32;
        let column = self.source.column(self.left + x);
        for row in 0..Self::ROWS as i32 {
            self.cells.at(row * PITCH as i32 + x).write(self.cell(row, column));
        }
        self.stage_sides();
    }

    /// Each row has eight threads, half for each side.
    #[inline(always)]
    unsafe fn stage_sides(&self) {
        let thread = simt::thread_index() as i32;
        let (row, is_right) = (thread / 8, thread & 4 != 0);
        let mut distance = thread % 4;
        while row < Self::ROWS as i32 && distance < Self::REACH as i32 * self.args.channels {
            let x = if is_right { TILE_COLUMNS as i32 + distance } else { -1 - distance };
            self.cells.at(row * PITCH as i32 + x).write(self.cell(row, self.source.column(self.left + x)));
            distance += 4;
        }
    }
}
