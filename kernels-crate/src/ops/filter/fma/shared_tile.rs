//! The tile in shared memory through which the column kernels transpose.
//!
//! It is [`RUN`] rows high and a power of two of pixels wide, and has a plane for each channel. The thread block has one thread
//! for each sample of a row. A thread accesses the tile in two ways: as one *column*, or as one *run* of [`RUN`] adjacent pixels
//! of one row and channel.

use super::{
    float::Float,
    samples::{locate, store},
};
use crate::{
    ops::filter::{
        place::block_column,
        spec::{
            args::FilterArgs,
            tuning::{RUN, tile_threads},
        },
    },
    simt::{self, Global, Shared, shared},
    spec::sample::Level,
};

/// The stride between columns, in elements. It is odd, so that neither columns nor runs have bank conflicts.
pub const PITCH: i32 = RUN as i32 + 1;
/// The columns of padding after each channel's plane, which shift the next plane to other banks.
const GAP: i32 = 8;
/// The columns beyond one for each thread: the padding, and what the last run reads past the end and discards.
const SPARE: usize = 4 * GAP as usize + RUN;

/// The tile, with this thread's column and run.
pub struct SharedTile<A> {
    cells: Shared<A>,
    pixels: i32,
    /// The block's first pixel of output.
    pub left: i32,
    /// Pixel and channel of this thread's column.
    pub column: (i32, i32),
    /// First pixel, channel and row of its run.
    pub run: (i32, i32, i32),
}

impl<A: Float> SharedTile<A> {
    #[inline(always)]
    pub fn new(args: &FilterArgs) -> Self {
        let thread = simt::thread_index() as i32;
        let pixels = locate(simt::block_size(), args.channels).0;
        let row = thread % RUN as i32;
        Self {
            // Enough for either type, since `tile_threads` halves as the type doubles.
            cells: shared![f64; (tile_threads(8) + SPARE) * PITCH as usize].cast(),
            pixels,
            left: block_column(args) as i32 * args.span,
            column: locate(thread as u32, args.channels),
            run: ((thread - row) & (pixels - 1), thread >> pixels.trailing_zeros(), row),
        }
    }

    /// # Safety
    ///
    /// The pixel and channel are within the tile.
    #[inline(always)]
    pub unsafe fn cell(&self, pixel: i32, channel: i32) -> Shared<A> {
        self.cells.at((channel * (self.pixels + GAP) + pixel) * PITCH)
    }

    /// Whether this thread's run holds any output.
    #[inline(always)]
    pub fn has_run(&self, args: &FilterArgs) -> bool {
        self.run.0 < args.span.min(args.x.len - self.left)
    }

    /// Transposes the `sums` of runs into columns, and stores those, which is coalesced.
    ///
    /// # Safety
    ///
    /// The whole block calls this together, once no thread reads the tile any longer.
    #[inline(always)]
    pub unsafe fn finish<T: Level>(&self, dst: Global<u8>, args: &FilterArgs, mut sums: [A; RUN]) {
        let run = self.cell(self.run.0, self.run.1).at(self.run.2);
        for i in 0..RUN {
            run.at(i as i32 * PITCH).write(sums[i]);
        }
        simt::sync_block();
        let (pixel, channel) = self.column;
        for row in 0..RUN {
            sums[row] = self.cell(pixel, channel).at(row as i32).read();
        }
        let sample = (self.left * args.channels) as u32 + simt::thread_index();
        store::<T, A>(dst, args, sample, pixel < args.span.min(args.x.len - self.left), sums);
    }
}
