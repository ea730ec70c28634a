//! `separable_fma_column`: both passes of a separable filter in one launch, through a tile in shared memory.
//!
//! There are three phases, with barriers between them:
//!
//! 1. A thread filters one column of the tile vertically, from global memory into the tile.
//! 2. It filters [`RUN`] adjacent pixels of one row and channel horizontally, from the tile into registers.
//! 3. The results go back through the tile, so that a thread owns a column again and its stores are coalesced.

use super::{
    column_loop::{filter_column, filter_line, horizontal_weights, prefetch_rows},
    float::Float,
    shared_tile::{PITCH, SharedTile},
    zeros::{any_nan, without_zero_taps},
};
use crate::{
    ops::filter::spec::{args::FilterArgs, tuning::RUN},
    simt::{self, Global},
    spec::sample::Level,
};

/// The tile holds `span` pixels of output and their horizontal halo. The weights are the vertical taps, then the horizontal ones.
///
/// # Safety
///
/// The block has a thread for each sample of the tile's row, and `span + x.taps - 1` pixels fit in that.
#[inline(always)]
pub unsafe fn run<T: Level, A: Float, const THREADS: usize>(
    src: Global<u8>,
    weights: Global<u8>,
    dst: Global<u8>,
    args: &FilterArgs,
) {
    simt::launch_bounds::<THREADS, 2>();
    simt::reads_unwritten();
    let tile = SharedTile::<A>::new(args);
    let (pixel, channel) = tile.column;
    if pixel < args.span.min(args.x.len - tile.left) + args.x.taps - 1 {
        let column = (tile.left - args.x.lead + pixel, channel);
        let sums = without_zero_taps::<T, [A; RUN]>(
            args,
            |sums| any_nan(sums),
            #[inline(always)]
            |skips_zeros| filter_column::<T, A, false>(src, weights.cast(), args, column, skips_zeros),
        );
        for row in 0..RUN {
            tile.cell(pixel, channel).at(row as i32).write(sums[row]);
        }
        prefetch_rows::<T>(src, args, (tile.left + pixel, channel));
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
            |skips_zeros| {
                filter_line::<A, false>(weights, args.x.taps, skips_zeros, |i| run.at(i * PITCH).read())
            },
        );
    }
    simt::sync_block();
    tile.finish::<T>(dst, args, sums);
}
