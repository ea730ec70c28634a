//! `general_fma_column`: a matrix of weights of any size. A thread owns one column of samples, and uses no shared memory.

use super::{
    column_loop::{add, filter_column, prefetch_rows},
    float::Float,
    samples::{locate, own_sample, store},
    zeros::{any_nan, without_zero_taps},
};
use crate::{
    collective::Warp,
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

/// Whether the FFT has marked an outlier in any cell of the input that this thread block reads.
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
    Warp::full().any(is_marked)
}

/// Sums one vertical filter for each column of weights, which are stored column by column. If the launch has outlier marks,
/// only the thread blocks that read an outlier write anything.
///
/// # Safety
///
/// Each column of weights is padded to a multiple of [`TAP_GROUP`].
#[inline(always)]
pub unsafe fn run<T: Level, A: Float, const RESIDENT: usize>(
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
    prefetch_rows::<T>(src, args, (x, channel));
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
                    &filter_column::<T, A, true>(
                        src,
                        weights,
                        args,
                        (x - args.x.lead + column, channel),
                        skips_zeros,
                    ),
                );
            }
            total
        },
    );
    store::<T, A>(dst, args, sample, x < args.x.len, total);
}
