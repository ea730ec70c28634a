//! `separable_fma_regtile` and `general_fma_regtile`: FMA filters with a register tile of 8 rows by 4 columns for each thread.
//!
//! That is twice the sums of the column kernels. The weights are a kernel parameter, and reach the FMAs through uniform registers.
//!
//! A thread block filters [`RUN`] rows, and each pair of warps takes 128 columns of them, one warp above the other. A thread's
//! four columns are 32 apart, so its scalar loads and stores are coalesced at any alignment.
//!
//! An integer sample is used as the `f32` subnormal `level * 2^-149`, which needs no conversion. The host multiplies the taps by
//! `LEVEL_SCALES` to undo that. Each list of vertical taps is followed by its result in a column beyond a constant border.

use super::{
    regtile_loop::{ConstantTaps, Float4, filter_lines},
    samples::{locate, without_headroom},
    zeros::{any_nan, zeros_may_spread_nan},
};
use crate::{
    collective::Warp,
    ops::filter::{
        place::image,
        spec::{
            args::FilterArgs,
            tuning::{
                GENERAL_REGTILE_THREADS, LEVEL_SCALES, REGTILE_PIXELS, REGTILE_ROWS, REGTILE_THREADS, RUN,
                regtile_columns,
            },
        },
    },
    simt::{self, Global, WARP},
    spec::sample::Level,
};

/// The thread blocks on a multiprocessor. The general kernel holds totals as well as sums, so its blocks are smaller.
const REGTILE_RESIDENT: usize = 2;
const GENERAL_REGTILE_RESIDENT: usize = 4;
/// The columns that a warp takes.
const WARP_COLUMNS: i32 = 4 * WARP as i32;

/// A thread block's tile of the output, and this thread's position in it. Columns count samples.
struct RegisterTiling<'a, T> {
    args: &'a FilterArgs,
    src: Global<T>,
    /// The first column and row of the output.
    left: i32,
    top: i32,
    /// The columns of output.
    samples: i32,
    warp: i32,
    lane: i32,
}

impl<'a, T: Level> RegisterTiling<'a, T> {
    /// # Safety
    ///
    /// The whole warp calls this together.
    #[inline(always)]
    unsafe fn new(src: Global<u8>, args: &'a FilterArgs) -> Self {
        let (thread, [strip, band, _]) =
            (simt::thread_index(), simt::block_index().map(|index| index as i32));
        // The thread blocks whose halo passes the last row take the slow path, so they are scheduled first, and not in the last wave.
        let bands = (args.rows + RUN as i32 - 1) / RUN as i32;
        let band = band - (args.y.trail() / RUN as i32 + 1).min(bands);
        Self {
            args,
            src: image(src, args.src_image).cast(),
            left: strip * args.span,
            top: RUN as i32 * if band < 0 { band + bands } else { band },
            samples: args.span.min(args.x.len * args.channels - strip * args.span),
            // The shuffle proves to ptxas that the index is warp-uniform, which lets it use the uniform registers.
            warp: Warp::full().shuffle(thread / WARP as u32, 0) as i32,
            lane: (thread % WARP as u32) as i32,
        }
    }

    /// The first column and row of this warp, within the tile.
    #[inline(always)]
    fn corner(&self) -> (i32, i32) {
        (self.warp / 2 * WARP_COLUMNS, self.warp % 2 * REGTILE_ROWS as i32)
    }

    /// The vertical filter at this thread's four columns, shifted right by `column` pixels for that column of a general filter.
    ///
    /// # Safety
    ///
    /// `weights` has `y.taps` taps, at least `REGTILE_ROWS - 1`, and then the border's value.
    #[inline(always)]
    unsafe fn filter_column(
        &self,
        weights: ConstantTaps,
        column: i32,
        skips_zeros: bool,
    ) -> [Float4; REGTILE_ROWS] {
        let (args, reach) = (self.args, self.args.x.lead * self.args.channels);
        let start = self.left + self.corner().0 + column * args.channels - reach;
        // Opaque to LLVM, which would otherwise keep every row's address in registers across a general filter's loop over columns.
        let first = simt::opaque(args.top + self.top + self.corner().1 - args.y.lead);
        let read = |at: Global<T>| match size_of::<T>() {
            1 => f32::from_bits(at.cast::<u8>().read().into()),
            2 => f32::from_bits(at.cast::<u16>().read().into()),
            _ => at.cast::<f32>().read(),
        };
        let inside = (start >= 0) & (start + WARP_COLUMNS <= args.x.len * args.channels);
        if inside & (first >= 0) & (first + args.y.taps + REGTILE_ROWS as i32 - 1 <= args.y.len) {
            let corner = self.src.skip(i64::from(first) * args.src_row).at((start + self.lane) as usize);
            return filter_lines(weights, args.y.taps, skips_zeros, |i| {
                let row = corner.skip(i64::from(i) * args.src_row);
                core::array::from_fn(|v| read(row.at(v * WARP)))
            });
        }
        let place = |v: usize| {
            let (x, channel) = locate((start + reach + self.lane + (v * WARP) as i32) as u32, args.channels);
            (x - args.x.lead, channel)
        };
        let columns: [u32; 4] = core::array::from_fn(|v| {
            simt::opaque(args.x.source(place(v).0) * args.channels + place(v).1) as u32
        });
        let mut sums = filter_lines(weights, args.y.taps, skips_zeros, |i| {
            let row = self.src.skip(i64::from(args.y.source(first + i)) * args.src_row);
            let values: Float4 = core::array::from_fn(|v| read(row.at(columns[v] as usize)));
            if (args.constant == 0) | args.y.contains(first + i) {
                values
            } else {
                [f32::from_bits(args.fill_bits); 4]
            }
        });
        if args.constant != 0 {
            let beyond = weights.at(args.y.taps).read();
            for v in 0..4 {
                let is_real = args.x.contains(place(v).0);
                (0..REGTILE_ROWS).for_each(|i| sums[i][v] = if is_real { sums[i][v] } else { beyond });
            }
        }
        sums
    }

    /// Prefetches into L2 the rows that the thread block `args.ahead` rows further down will be the first to read.
    ///
    /// # Safety
    ///
    /// The tile's columns are within the image.
    #[inline(always)]
    unsafe fn prefetch_rows(&self) {
        let (args, thread, sector) = (self.args, simt::thread_index(), 32 / size_of::<T>() as u32);
        let y = args.top + self.top + args.y.trail() + args.ahead + (thread % RUN as u32) as i32;
        let row = self.src.skip(i64::from(y) * args.src_row).at(self.left as usize);
        for i in 0..size_of::<T>() as u32 {
            let at = (thread + i * simt::block_size()) / RUN as u32 * sector;
            if args.y.contains(y) & (at < self.samples as u32) {
                row.at(at as usize).prefetch();
            }
        }
    }

    /// # Safety
    ///
    /// `dst` is the launch's destination.
    #[inline(always)]
    unsafe fn store(&self, dst: Global<u8>, result: impl Fn(usize, usize) -> f32) {
        let (args, column, top) = (self.args, self.corner().0 + self.lane, self.top + self.corner().1);
        let mut to = image(dst, args.dst_image)
            .skip(i64::from(top) * args.dst_row)
            .cast::<T>()
            .at((self.left + column) as usize);
        for i in 0..REGTILE_ROWS {
            for v in 0..4 {
                if (top + (i as i32) < args.rows) & (column + ((v * WARP) as i32) < self.samples) {
                    to.at(v * WARP).write(T::from_real(without_headroom::<T, f32>(result(i, v), args)));
                }
            }
            to = to.skip(args.dst_row);
        }
    }
}

/// A separable filter. The horizontal taps follow the vertical ones. There are three phases, with barriers between them:
///
/// 1. The vertical pass, from global into shared memory, which holds four rows of a column as one `float4`.
/// 2. The horizontal pass. A thread owns four rows of [`REGTILE_PIXELS`] adjacent pixels of one channel. That number is odd,
///    which avoids bank conflicts for any number of channels.
/// 3. The results go back through shared memory to the layout of phase 1, whose stores are coalesced.
///
/// There is no fallback for zero weights, so a filter of floats must have none.
///
/// # Safety
///
/// The launch has shared memory for the tile and for the last thread's overrun. `span` and the halo fit in the tile's columns.
#[inline(always)]
pub unsafe fn separable<T: Level>(
    src: Global<u8>,
    weights: ConstantTaps,
    dst: Global<u8>,
    args: &FilterArgs,
) {
    simt::launch_bounds::<REGTILE_THREADS, REGTILE_RESIDENT>();
    simt::reads_unwritten();
    let tiling = RegisterTiling::<T>::new(src, args);
    let (cells, plane) =
        (simt::dynamic_shared().cast::<Float4>(), regtile_columns(simt::block_size() as usize) as i32);
    let ((start, row), RegisterTiling { samples, warp, lane, .. }) = (tiling.corner(), &tiling);
    let own =
        |v: usize, quad: usize| cells.at((row / 4 + quad as i32) * plane + start + lane + (v * WARP) as i32);
    if start < samples + (args.x.taps - 1) * args.channels {
        let sums = tiling.filter_column(weights, 0, false);
        for (v, quad) in (0..8).map(|n| (n / 2, n % 2)) {
            own(v, quad).write(core::array::from_fn(|i| sums[4 * quad + i][v]));
        }
    }
    tiling.prefetch_rows();
    simt::sync_block();

    let first_of = |run: i32| {
        let (nth, channel) = locate(run as u32, args.channels);
        (nth * REGTILE_PIXELS as i32 * args.channels, channel)
    };
    let first = first_of(8 * warp + lane % 8).0 + first_of(8 * warp + lane % 8).1;
    let run = |i: i32| cells.at(lane / 8 * plane + first.min(samples - 1) + i * args.channels);
    let mut sums = [[0.0; 4]; REGTILE_PIXELS];
    if first_of(8 * warp).0 < *samples {
        // Columns that nobody wrote reach only outputs that are not stored.
        sums = filter_lines(weights.at(args.y.taps + 1), args.x.taps, false, |i| run(i).read());
    }
    simt::sync_block();
    if first < *samples {
        (0..REGTILE_PIXELS).for_each(|i| run(i as i32).write(sums[i]));
    }
    simt::sync_block();

    let results: [Float4; 8] = core::array::from_fn(|n| own(n % 4, n / 4).read());
    tiling.store(dst, |i, v| results[i / 4 * 4 + v][i % 4]);
}

/// A general filter, as the sum of one vertical filter for each column of weights, which are stored column by column.
///
/// # Safety
///
/// The kernel has at least `REGTILE_ROWS - 1` rows, and all its columns fit among the arguments.
#[inline(always)]
pub unsafe fn general<T: Level>(src: Global<u8>, weights: ConstantTaps, dst: Global<u8>, args: &FilterArgs) {
    simt::launch_bounds::<GENERAL_REGTILE_THREADS, GENERAL_REGTILE_RESIDENT>();
    let tiling = RegisterTiling::<T>::new(src, args);
    tiling.prefetch_rows();
    if tiling.corner().0 >= tiling.samples {
        return;
    }
    let has_nan = sum_columns(&tiling, weights, dst, false);
    if zeros_may_spread_nan::<T>(args) && Warp::full().any(has_nan) {
        // Opaque to LLVM, which would otherwise keep the first pass's addresses for this one, and spill its totals.
        let [left, top, warp, lane] = [tiling.left, tiling.top, tiling.warp, tiling.lane].map(simt::opaque);
        sum_columns(&RegisterTiling { left, top, warp, lane, ..tiling }, weights, dst, true);
    }
}

/// Stores a thread's results of a general filter, and returns whether any is NaN.
///
/// # Safety
///
/// As for [`general`].
#[inline(always)]
unsafe fn sum_columns<T: Level>(
    tiling: &RegisterTiling<T>,
    weights: ConstantTaps,
    dst: Global<u8>,
    skips_zeros: bool,
) -> bool {
    let mut total = [[0.0; 4]; REGTILE_ROWS];
    for column in 0..tiling.args.x.taps {
        let sums = tiling.filter_column(weights.at(column * (tiling.args.y.taps + 1)), column, skips_zeros);
        (0..4 * REGTILE_ROWS).for_each(|n| total[n / 4][n % 4] += sums[n / 4][n % 4]);
    }
    tiling.store(dst, |i, v| if T::TOP.is_some() { total[i][v] * LEVEL_SCALES[1] } else { total[i][v] });
    any_nan(total.as_flattened())
}
