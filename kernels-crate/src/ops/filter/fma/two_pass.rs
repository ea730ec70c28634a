//! `two_pass_fma`: separable filters of any length, as a vertical and a horizontal launch.
//!
//! The intermediate image has the type of the sums. It is stored in groups of [`RUN`] rows, and within a group column by column,
//! so that a thread of the first launch stores vectors, and the loads of the second are coalesced.

use super::{
    column_loop::{fill, filter_column, filter_line, horizontal_weights, prefetch_rows},
    float::Float,
    samples::{locate, own_sample},
    shared_tile::SharedTile,
    zeros::{any_nan, without_zero_taps},
};
use crate::{
    ops::filter::{
        place::image,
        spec::{
            args::FilterArgs,
            tuning::{COLUMN_THREADS, HORIZONTAL_THREADS, RUN},
        },
    },
    simt::{self, Global},
    spec::sample::Level,
};

/// The vertical pass. `dst_row` is the stride between groups of rows.
///
/// # Safety
///
/// `dst` is aligned to 16 bytes, and has a whole group of rows for each row of blocks.
#[inline(always)]
pub unsafe fn vertical<T: Level, A: Float, const RESIDENT: usize>(
    src: Global<u8>,
    weights: Global<u8>,
    dst: Global<u8>,
    args: &FilterArgs,
) {
    simt::launch_bounds::<COLUMN_THREADS, RESIDENT>();
    let sample = own_sample(args);
    if sample < (args.x.len * args.channels) as u32 {
        prefetch_rows::<T>(src, args, locate(sample, args.channels));
        let sums = without_zero_taps::<T, [A; RUN]>(
            args,
            |sums| any_nan(sums),
            #[inline(always)]
            |skips_zeros| {
                filter_column::<T, A, true>(
                    src,
                    weights.cast(),
                    args,
                    locate(sample, args.channels),
                    skips_zeros,
                )
            },
        );
        let rows = image(dst, args.dst_image).skip(i64::from(simt::block_index()[1]) * args.dst_row);
        A::write_all(rows.cast::<A>().at(sample as usize * RUN), &sums);
    }
}

/// The horizontal pass. `src_row` is the stride between groups of rows.
///
/// # Safety
///
/// `src` is all that `vertical` wrote with the same arguments.
#[inline(always)]
pub unsafe fn horizontal<T: Level, A: Float, const RESIDENT: usize>(
    src: Global<u8>,
    weights: Global<u8>,
    dst: Global<u8>,
    args: &FilterArgs,
) {
    simt::launch_bounds::<HORIZONTAL_THREADS, RESIDENT>();
    let tile = SharedTile::<A>::new(args);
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
                filter_line::<A, true>(weights, args.x.taps, skips_zeros, |i| read(first + i))
            } else {
                let fill = fill::<A>(args, channel) * A::from_f64(args.gain);
                filter_line::<A, true>(weights, args.x.taps, skips_zeros, |i| {
                    let value = read(args.x.source(first + i));
                    if (args.constant != 0) & !args.x.contains(first + i) { fill } else { value }
                })
            }
        },
    );
    tile.finish::<T>(dst, args, sums);
}
