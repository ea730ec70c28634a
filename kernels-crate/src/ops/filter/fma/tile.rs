//! Separable filters through a tile in shared memory.
//!
//! A block has one thread for each sample in a row of its tile, which is a power of two of pixels
//! wide and [`RUN`] rows high. A thread first owns a column, then [`RUN`] adjacent pixels of one row
//! and channel, then a column again; barriers part those phases. The weights are the vertical taps,
//! then the horizontal ones.

use super::{
    float::Float,
    samples::{locate, store},
    sweep::{down, fill, look_ahead, sweep},
    zeros::{any_nan, without_zero_taps},
};
use crate::{
    ops::filter::{
        place::{block_column, image},
        spec::{
            args::FilterArgs,
            tuning::{ACROSS_THREADS, RUN, TAP_GROUP, tile_threads},
        },
    },
    simt::{self, Global, Shared, shared},
    spec::sample::Level,
};

/// Elements from column to column: odd, so that both kinds of access spread over the banks.
const PITCH: i32 = RUN as i32 + 1;
/// Columns after each channel's plane, which shift the next plane to other banks.
const GAP: i32 = 8;
/// Columns beyond a block's own: the gaps, and what the last run reads past the end and discards.
const SPARE: usize = 4 * GAP as usize + RUN;

/// A thread's two places in the tile.
struct Tile<A> {
    cells: Shared<A>,
    pixels: i32,
    /// The block's first pixel of output.
    left: i32,
    /// Pixel and channel of this thread's column.
    column: (i32, i32),
    /// First pixel, channel and row of its run.
    run: (i32, i32, i32),
}

impl<A: Float> Tile<A> {
    #[inline(always)]
    fn new(args: &FilterArgs) -> Self {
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
    unsafe fn cell(&self, pixel: i32, channel: i32) -> Shared<A> {
        self.cells.at((channel * (self.pixels + GAP) + pixel) * PITCH)
    }

    /// Whether this thread's run holds any output.
    #[inline(always)]
    fn has_run(&self, args: &FilterArgs) -> bool {
        self.run.0 < args.span.min(args.x.len - self.left)
    }

    /// Turns runs back into columns, whose stores are coalesced.
    ///
    /// # Safety
    ///
    /// The whole block calls this together, once no thread reads the tile any longer.
    #[inline(always)]
    unsafe fn finish<T: Level>(&self, dst: Global<u8>, args: &FilterArgs, mut sums: [A; RUN]) {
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

#[inline(always)]
fn horizontal_weights<A: Float>(weights: Global<u8>, args: &FilterArgs) -> Global<A> {
    weights.cast::<A>().at((args.y.taps as usize).next_multiple_of(TAP_GROUP))
}

/// Both passes in one launch. The tile holds `span` pixels of output and the horizontal taps' reach.
///
/// # Safety
///
/// The block has a thread for each sample of the tile's row, and `span + x.taps - 1` pixels fit in that.
#[inline(always)]
pub unsafe fn both<T: Level, A: Float, const THREADS: usize>(
    src: Global<u8>,
    weights: Global<u8>,
    dst: Global<u8>,
    args: &FilterArgs,
) {
    simt::launch_bounds::<THREADS, 2>();
    simt::reads_unwritten();
    let tile = Tile::<A>::new(args);
    let (pixel, channel) = tile.column;
    if pixel < args.span.min(args.x.len - tile.left) + args.x.taps - 1 {
        let column = (tile.left - args.x.lead + pixel, channel);
        let sums = without_zero_taps::<T, [A; RUN]>(
            args,
            |sums| any_nan(sums),
            #[inline(always)]
            |skips_zeros| down::<T, A, false>(src, weights.cast(), args, column, skips_zeros),
        );
        for row in 0..RUN {
            tile.cell(pixel, channel).at(row as i32).write(sums[row]);
        }
        look_ahead::<T>(src, args, (tile.left + pixel, channel));
    }
    simt::sync_block();
    let mut sums = [A::ZERO; RUN];
    if tile.has_run(args) {
        // Columns that nobody wrote reach only outputs that are not stored.
        let run = tile.cell(tile.run.0, tile.run.1).at(tile.run.2);
        let weights = horizontal_weights::<A>(weights, args);
        sums = without_zero_taps::<T, [A; RUN]>(
            args,
            |sums| any_nan(sums),
            #[inline(always)]
            |skips_zeros| sweep::<A, false>(weights, args.x.taps, skips_zeros, |i| run.at(i * PITCH).read()),
        );
    }
    simt::sync_block();
    tile.finish::<T>(dst, args, sums);
}

/// The second launch of a long filter, on the output of `columns::vertical`.
///
/// # Safety
///
/// `src` is all that `columns::vertical` wrote with the same arguments.
#[inline(always)]
pub unsafe fn across<T: Level, A: Float, const RESIDENT: usize>(
    src: Global<u8>,
    weights: Global<u8>,
    dst: Global<u8>,
    args: &FilterArgs,
) {
    simt::launch_bounds::<ACROSS_THREADS, RESIDENT>();
    let tile = Tile::<A>::new(args);
    let (pixel, channel, row) = tile.run;
    let rows = image(src, args.src_image).skip(i64::from(simt::block_index()[1]) * args.src_row);
    let line = rows.cast::<A>().at(channel as usize * RUN + row as usize);
    let (first, stride) = (tile.left + pixel - args.x.lead, args.channels * (RUN * size_of::<A>()) as i32);
    let read = |x: i32| line.skip(i64::from(x) * i64::from(stride)).read();
    let weights = horizontal_weights::<A>(weights, args);
    let sums = without_zero_taps::<T, [A; RUN]>(
        args,
        |sums| any_nan(sums),
        #[inline(always)]
        |skips_zeros| {
            if !tile.has_run(args) {
                [A::ZERO; RUN]
            } else if first >= 0 && first + args.x.taps + RUN as i32 - 1 <= args.x.len {
                sweep::<A, true>(weights, args.x.taps, skips_zeros, |i| read(first + i))
            } else {
                let fill = fill::<A>(args, channel) * A::from_f64(args.gain);
                sweep::<A, true>(weights, args.x.taps, skips_zeros, |i| {
                    let value = read(args.x.source(first + i));
                    if (args.constant != 0) & !args.x.contains(first + i) { fill } else { value }
                })
            }
        },
    );
    tile.finish::<T>(dst, args, sums);
}
