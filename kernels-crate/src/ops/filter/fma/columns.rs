//! The kernels in which a thread owns one column of samples and nothing is shared.

use super::{
    float::Float,
    samples::{locate, store},
    sweep::{add, down, look_ahead},
    zeros::{any_nan, without_zero_taps},
};
use crate::{
    ops::filter::{
        place::{block_column, image},
        spec::{
            args::FilterArgs,
            tuning::{COLUMN_THREADS, RUN, TAP_GROUP},
        },
    },
    simt::{self, Global, WARP},
    spec::sample::Level,
};

#[inline(always)]
fn own_sample(args: &FilterArgs) -> u32 {
    block_column(args) * COLUMN_THREADS as u32 + simt::thread_index()
}

/// The first launch of a long separable filter. Its output, for `tile::across`, holds the [`RUN`]
/// rows of each column together; `dst_row` is the distance between such groups of rows.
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
        look_ahead::<T>(src, args, locate(sample, args.channels));
        let sums = without_zero_taps::<T, [A; RUN]>(
            args,
            |sums| any_nan(sums),
            #[inline(always)]
            |skips_zeros| {
                down::<T, A, true>(src, weights.cast(), args, locate(sample, args.channels), skips_zeros)
            },
        );
        let rows = image(dst, args.dst_image).skip(i64::from(simt::block_index()[1]) * args.dst_row);
        A::write_all(rows.cast::<A>().at(sample as usize * RUN), &sums);
    }
}

/// Whether any cell of the input that this block reads is marked.
///
/// # Safety
///
/// The whole warp calls this together, and the marks cover the launch's input.
#[inline(always)]
unsafe fn reads_a_mark(args: &FilterArgs) -> bool {
    let marks = &args.marks;
    let columns = 1 + (args.x.taps as u32 - 1).div_ceil(COLUMN_THREADS as u32);
    let rows = 1 + (args.y.taps as u32 - 1).div_ceil(RUN as u32);
    let cells = image(Global::new(marks.address as *const u8), marks.image);
    let corner = cells.stepped(simt::block_index()[1], marks.row).at(block_column(args) as usize);
    let mut cell = simt::thread_index() % WARP as u32;
    let mut is_marked = false;
    while cell < columns * rows {
        is_marked |= corner.stepped(cell / columns, marks.row).at((cell % columns) as usize).read() != 0;
        cell += WARP as u32;
    }
    simt::ballot(is_marked) != 0
}

/// A general 2-D filter, as the sum of its columns. The weights lie column by column. Given marks, it writes only
/// the blocks that read one.
///
/// # Safety
///
/// Each column of weights is padded to a multiple of [`TAP_GROUP`].
#[inline(always)]
pub unsafe fn dense<T: Level, A: Float, const RESIDENT: usize>(
    src: Global<u8>,
    weights: Global<u8>,
    dst: Global<u8>,
    args: &FilterArgs,
) {
    simt::launch_bounds::<COLUMN_THREADS, RESIDENT>();
    if T::TOP.is_none() && args.marks.address != 0 && !reads_a_mark(args) {
        return;
    }
    let sample = own_sample(args);
    let (x, channel) = locate(sample, args.channels);
    look_ahead::<T>(src, args, (x, channel));
    let total = without_zero_taps::<T, [A; RUN]>(
        args,
        |sums| any_nan(sums),
        #[inline(always)]
        |skips_zeros| {
            let mut total = [A::ZERO; RUN];
            for column in 0..args.x.taps {
                let weights = weights
                    .cast::<A>()
                    .at(column as usize * (args.y.taps as usize).next_multiple_of(TAP_GROUP));
                add(
                    &mut total,
                    &down::<T, A, true>(src, weights, args, (x - args.x.lead + column, channel), skips_zeros),
                );
            }
            total
        },
    );
    store::<T, A>(dst, args, sample, x < args.x.len, total);
}
