//! Finds a thread's sample in a row, and stores its sums.

use super::float::Float;
use crate::{
    collective::Warp,
    ops::filter::{
        place::{block_column, image},
        spec::{
            args::FilterArgs,
            tuning::{COLUMN_THREADS, RUN},
        },
    },
    simt::{self, Global},
    spec::sample::{Level, unweigh},
};

/// This thread's sample of a row, in a kernel with one thread for each.
#[inline(always)]
pub fn own_sample(args: &FilterArgs) -> u32 {
    block_column(args) * COLUMN_THREADS as u32 + simt::thread_index()
}

/// The pixel and channel of a row's `sample`th sample.
#[inline(always)]
pub fn locate(sample: u32, channels: i32) -> (i32, i32) {
    let pixel = if channels == 3 { sample / 3 } else { sample >> (channels >> 1) } as i32;
    (pixel, sample as i32 - pixel * channels)
}

/// Undoes the host's division of the weights by `headroom`, which keeps sums of the largest floats from overflowing.
#[inline(always)]
pub fn without_headroom<T: Level, A: Float>(sum: A, args: &FilterArgs) -> A {
    if T::TOP.is_some() { sum } else { sum.scaled(args.headroom) }
}

/// Stores `sums` down column `sample` of the thread block's rows, if that is `wanted`. Weighted colours are first divided by
/// alpha, which comes from a neighbouring lane.
///
/// # Safety
///
/// The whole warp calls this, with a pixel's channels in adjacent lanes. A sample that is wanted is within the row.
#[inline(always)]
pub unsafe fn store<T: Level, A: Float>(
    dst: Global<u8>,
    args: &FilterArgs,
    sample: u32,
    wanted: bool,
    mut sums: [A; RUN],
) {
    if args.weighted != 0 {
        let lane = simt::thread_index() % simt::WARP as u32;
        let alpha_lane = lane | (args.channels as u32 - 1);
        for row in 0..RUN {
            let alpha = Warp::full().shuffle(sums[row], alpha_lane);
            sums[row] = if lane == alpha_lane { alpha } else { unweigh::<T, A>(sums[row], alpha) };
        }
    }
    let first = (simt::block_index()[1] as usize * RUN) as i32;
    let rows = if wanted { args.rows - first } else { 0 };
    let mut to =
        image(dst, args.dst_image).skip(i64::from(first) * args.dst_row).cast::<T>().at(sample as usize);
    if rows >= RUN as i32 {
        for row in 0..RUN {
            to.write(T::from_real(without_headroom::<T, A>(sums[row], args)));
            to = to.skip(args.dst_row);
        }
    } else {
        for row in 0..RUN {
            if (row as i32) < rows {
                to.skip(row as i64 * args.dst_row)
                    .write(T::from_real(without_headroom::<T, A>(sums[row], args)));
            }
        }
    }
}
