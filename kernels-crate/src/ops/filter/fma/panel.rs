//! Filters of many taps, with twice the sums a thread of [`super::tile`] and [`super::columns`].
//!
//! A block filters a panel of [`RUN`] rows. A thread owns eight rows of four columns, a warp apart, so its
//! loads and stores are coalesced at any alignment. Each list of vertical taps is followed by what it gives
//! in a column beyond a constant border. An integer sample enters as the subnormal `level * 2^-149`, which
//! takes no conversion, and the host multiplies the taps by `LEVEL_SCALES` to undo that.

use super::{
    samples::{locate, restored},
    slide::{Taps, Vector, slide},
    zeros::{any_nan, can_spoil, without_zero_taps},
};
use crate::{
    ops::filter::{
        place::image,
        spec::{
            args::FilterArgs,
            tuning::{
                GRID_RESIDENT, GRID_THREADS, LEVEL_SCALES, PANEL_RESIDENT, PANEL_ROWS, PANEL_RUN,
                PANEL_THREADS, RUN, panel_columns,
            },
        },
    },
    simt::{self, Global, WARP},
    spec::sample::Level,
};

/// The columns that a warp takes.
const STRETCH: i32 = 4 * WARP as i32;

/// A block's panel, and a thread's place in it. Columns count samples.
struct Panel<'a, T> {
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

impl<'a, T: Level> Panel<'a, T> {
    /// # Safety
    ///
    /// The whole warp calls this together.
    #[inline(always)]
    unsafe fn new(src: Global<u8>, args: &'a FilterArgs) -> Self {
        let (thread, [strip, band, _]) =
            (simt::thread_index(), simt::block_index().map(|index| index as i32));
        // The bands that reach past the last row are slow, so they start first.
        let bands = (args.rows + RUN as i32 - 1) / RUN as i32;
        let band = band - (args.y.trail() / RUN as i32 + 1).min(bands);
        Self {
            args,
            src: image(src, args.src_image).cast(),
            left: strip * args.span,
            top: RUN as i32 * if band < 0 { band + bands } else { band },
            samples: args.span.min(args.x.len * args.channels - strip * args.span),
            // The shuffle tells ptxas that a warp takes each branch as one, so that it can use the uniform registers.
            warp: simt::shuffle(thread / WARP as u32, 0) as i32,
            lane: (thread % WARP as u32) as i32,
        }
    }

    /// The first column and row of this warp, within the panel.
    #[inline(always)]
    fn corner(&self) -> (i32, i32) {
        (self.warp / 2 * STRETCH, self.warp % 2 * PANEL_ROWS as i32)
    }

    /// The vertical filter at this thread's columns, moved to the kernel's `column`.
    ///
    /// # Safety
    ///
    /// `weights` has `y.taps` taps, at least `PANEL_ROWS - 1`, and then the border's value.
    #[inline(always)]
    unsafe fn down(&self, weights: Taps, column: i32, skips_zeros: bool) -> [Vector; PANEL_ROWS] {
        let (args, reach) = (self.args, self.args.x.lead * self.args.channels);
        let start = self.left + self.corner().0 + column * args.channels - reach;
        // Hidden, or the addresses of all rows would be kept from one column of a general kernel to the next.
        let first = simt::opaque(args.top + self.top + self.corner().1 - args.y.lead);
        let read = |at: Global<T>| match size_of::<T>() {
            1 => f32::from_bits(at.cast::<u8>().read().into()),
            2 => f32::from_bits(at.cast::<u16>().read().into()),
            _ => at.cast::<f32>().read(),
        };
        let inside = (start >= 0) & (start + STRETCH <= args.x.len * args.channels);
        if inside & (first >= 0) & (first + args.y.taps + PANEL_ROWS as i32 - 1 <= args.y.len) {
            let corner = self.src.skip(i64::from(first) * args.src_row).at((start + self.lane) as usize);
            return slide(weights, args.y.taps, skips_zeros, |i| {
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
        let mut sums = slide(weights, args.y.taps, skips_zeros, |i| {
            let row = self.src.skip(i64::from(args.y.source(first + i)) * args.src_row);
            let values: Vector = core::array::from_fn(|v| read(row.at(columns[v] as usize)));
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
                (0..PANEL_ROWS).for_each(|i| sums[i][v] = if is_real { sums[i][v] } else { beyond });
            }
        }
        sums
    }

    /// Asks the cache for the rows that the block `args.ahead` rows further down is the first to read.
    ///
    /// # Safety
    ///
    /// The panel's columns are within the image.
    #[inline(always)]
    unsafe fn look_ahead(&self) {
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
        for i in 0..PANEL_ROWS {
            for v in 0..4 {
                if (top + (i as i32) < args.rows) & (column + ((v * WARP) as i32) < self.samples) {
                    to.at(v * WARP).write(T::from_real(restored::<T, f32>(result(i, v), args)));
                }
            }
            to = to.skip(args.dst_row);
        }
    }
}

/// A vote, so that the warp branches as one and keeps the use of its uniform registers.
///
/// # Safety
///
/// The whole warp calls this together.
#[inline(always)]
unsafe fn warp_has_nan(sums: &[Vector]) -> bool {
    simt::ballot(any_nan(sums.as_flattened())) != 0
}

/// A separable filter, in three phases that barriers part. The horizontal taps follow the vertical ones.
///
/// In the second phase a thread owns four rows of nine adjacent pixels of one channel. Shared memory holds four
/// rows of a column as one vector, for the columns of output and the horizontal taps' reach. Runs of an odd
/// length put the vectors that a warp reads together in different banks, for any number of channels.
///
/// The second pass for a filter that `HAS_ZEROS` spills registers, so such filters have a kernel of their own.
///
/// # Safety
///
/// The launch gives the block `tuning::panel_bytes`, and `span` and the taps' reach fit in its columns.
#[inline(always)]
pub unsafe fn separable<T: Level, const HAS_ZEROS: bool>(
    src: Global<u8>,
    weights: Taps,
    dst: Global<u8>,
    args: &FilterArgs,
) {
    simt::launch_bounds::<PANEL_THREADS, PANEL_RESIDENT>();
    simt::reads_unwritten();
    let panel = Panel::<T>::new(src, args);
    let (cells, plane) =
        (simt::dynamic_shared().cast::<Vector>(), panel_columns(simt::block_size() as usize) as i32);
    let ((start, row), Panel { samples, warp, lane, .. }) = (panel.corner(), &panel);
    let own =
        |v: usize, quad: usize| cells.at((row / 4 + quad as i32) * plane + start + lane + (v * WARP) as i32);
    if start < samples + (args.x.taps - 1) * args.channels {
        let sums = without_zero_taps::<T, [Vector; PANEL_ROWS]>(
            args,
            |sums| HAS_ZEROS && warp_has_nan(sums),
            #[inline(always)]
            |skips_zeros| panel.down(weights, 0, skips_zeros),
        );
        for (v, quad) in (0..8).map(|n| (n / 2, n % 2)) {
            own(v, quad).write(core::array::from_fn(|i| sums[4 * quad + i][v]));
        }
    }
    panel.look_ahead();
    simt::sync_block();

    let first_of = |run: i32| {
        let (nth, channel) = locate(run as u32, args.channels);
        (nth * PANEL_RUN as i32 * args.channels, channel)
    };
    let first = first_of(8 * warp + lane % 8).0 + first_of(8 * warp + lane % 8).1;
    let run = |i: i32| cells.at(lane / 8 * plane + first.min(samples - 1) + i * args.channels);
    let mut sums = [[0.0; 4]; PANEL_RUN];
    if first_of(8 * warp).0 < *samples {
        // Columns that nobody wrote reach only outputs that are not stored.
        sums = without_zero_taps::<T, [Vector; PANEL_RUN]>(
            args,
            |sums| HAS_ZEROS && warp_has_nan(sums),
            #[inline(always)]
            |skips_zeros| slide(weights.at(args.y.taps + 1), args.x.taps, skips_zeros, |i| run(i).read()),
        );
    }
    simt::sync_block();
    if first < *samples {
        (0..PANEL_RUN).for_each(|i| run(i as i32).write(sums[i]));
    }
    simt::sync_block();

    let results: [Vector; 8] = core::array::from_fn(|n| own(n % 4, n / 4).read());
    panel.store(dst, |i, v| results[i / 4 * 4 + v][i % 4]);
}

/// A general filter, as the sum of its columns. The weights lie column by column.
///
/// # Safety
///
/// The kernel has at least `PANEL_ROWS - 1` rows, and all its columns fit among the arguments.
#[inline(always)]
pub unsafe fn grid<T: Level>(src: Global<u8>, weights: Taps, dst: Global<u8>, args: &FilterArgs) {
    simt::launch_bounds::<GRID_THREADS, GRID_RESIDENT>();
    let panel = Panel::<T>::new(src, args);
    panel.look_ahead();
    if panel.corner().0 >= panel.samples {
        return;
    }
    let has_nan = sum_columns(&panel, weights, dst, false);
    if can_spoil::<T>(args) && simt::ballot(has_nan) != 0 {
        // Opaque to LLVM, which would otherwise keep the first pass's addresses for this one, and spill its totals.
        let [left, top, warp, lane] = [panel.left, panel.top, panel.warp, panel.lane].map(simt::opaque);
        sum_columns(&Panel { left, top, warp, lane, ..panel }, weights, dst, true);
    }
}

/// Stores a thread's results of a general filter, and returns whether any is NaN.
///
/// # Safety
///
/// As for [`grid`].
#[inline(always)]
unsafe fn sum_columns<T: Level>(panel: &Panel<T>, weights: Taps, dst: Global<u8>, skips_zeros: bool) -> bool {
    let mut total = [[0.0; 4]; PANEL_ROWS];
    for column in 0..panel.args.x.taps {
        let sums = panel.down(weights.at(column * (panel.args.y.taps + 1)), column, skips_zeros);
        (0..4 * PANEL_ROWS).for_each(|n| total[n / 4][n % 4] += sums[n / 4][n % 4]);
    }
    panel.store(dst, |i, v| if T::TOP.is_some() { total[i][v] * LEVEL_SCALES[1] } else { total[i][v] });
    any_nan(total.as_flattened())
}
