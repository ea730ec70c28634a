//! Large general filters of grey floats, by overlap-save FFT convolution.
//!
//! A tile has [`FFT_SIDE`] inputs a side, and gives the outputs whose windows lie within it. The weights are real, so two tiles
//! are transformed at once, as the real and the imaginary part of one complex tile. There are three launches:
//!
//! ```text
//! image --forward_rows--> spectra --multiply_columns: FFT, times the filter's spectrum, inverse FFT--> spectra --inverse_rows--> image
//! ```
//!
//! A spectrum is stored in strips of [`FFT_LINES`] columns, so that accesses by rows and by columns are both coalesced.
//!
//! Every input reaches every output of its tile, if only through rounding. An *outlier* is a sample that is not finite, or so
//! large that it likely stands for missing data. It is replaced by 0 and marked, and `general_fma_column` then recomputes the
//! outputs around it.

mod transform;

use super::{
    fma::float::Float,
    place::image,
    spec::{
        args::FftArgs,
        tuning::{COLUMN_THREADS, FFT_LINES, FFT_SIDE, RUN},
    },
};
use crate::simt::{self, Global, shared};
use transform::{CELLS, Complex, FftRegisters, FftThread, product, swapped, transform};

const THREADS: usize = 32 * FFT_LINES;
const SIDE: i32 = FFT_SIDE as i32;
/// The magnitude from which a sample is an outlier.
const HUGE: f64 = 1e15;

/// The thread blocks on a multiprocessor, when a real number takes `bytes` bytes.
pub const fn resident(bytes: usize) -> usize {
    if bytes == 4 { 4 } else { 2 }
}

/// Two tiles that lie side by side. The grid's x is the pair, its y a group of lines, and its z the image.
struct TilePair<A> {
    spectrum: Global<Complex<A>>,
    /// The first output column of each tile, and the outputs in a row of a whole tile.
    lefts: [i32; 2],
    width: i32,
    top: i32,
    /// The rows of output, and the rows of input that they read.
    height: i32,
    inputs: i32,
    /// The first of the block's lines.
    line: i32,
}

impl<A: Float> TilePair<A> {
    #[inline(always)]
    fn new(spectra: Global<u8>, args: &FftArgs) -> Self {
        let [pair, lines, image] = simt::block_index();
        let (width, most_rows) = (SIDE + 1 - args.x.taps, SIDE + 1 - args.y.taps);
        let left = (pair % args.across.max(1)) as i32 * 2 * width;
        let top = (pair / args.across.max(1)) as i32 * most_rows;
        let height = (args.rows - top).min(most_rows);
        Self {
            spectrum: spectra.cast().at((image * args.pairs + pair) as usize * FFT_SIDE * FFT_SIDE),
            lefts: [left, left + width],
            width,
            top,
            height,
            inputs: height + args.y.taps - 1,
            line: (lines * FFT_LINES as u32) as i32,
        }
    }

    /// The address in the spectrum of element `32 * i + thread.index` of this thread's row.
    #[inline(always)]
    fn in_row(&self, thread: FftThread, i: usize) -> Global<Complex<A>> {
        let (strip, column) = (thread.index as usize / FFT_LINES, thread.index as usize % FFT_LINES);
        let first = (strip * FFT_SIDE + (self.line + thread.line) as usize) * FFT_LINES + column;
        self.spectrum.at(first).at(32 * i * FFT_SIDE)
    }
}

/// Transforms the rows of the tiles.
///
/// # Safety
///
/// `spectra` has one for each pair, and the marks, if there are any, cover the input.
#[inline(always)]
pub unsafe fn forward_rows<A: Float, const RESIDENT: usize>(
    src: Global<u8>,
    roots: Global<u8>,
    spectra: Global<u8>,
    args: &FftArgs,
) {
    simt::launch_bounds::<THREADS, RESIDENT>();
    let pair = TilePair::<A>::new(spectra, args);
    if pair.line >= pair.inputs {
        return;
    }
    let (before, after) = (FftThread::by_warp(), FftThread::interleaved());
    let row = pair.top + (pair.line + before.line).min(pair.inputs - 1);
    let mut parts = pair.lefts.map(|left| read_row::<A>(src, args, left + before.index, row));
    for part in 0..2 {
        mask_outliers(&mut parts[part], args, pair.lefts[part] + before.index, row);
    }
    let numbers = core::array::from_fn(|i| [parts[0][i], parts[1][i]]);
    let numbers = transform(&numbers, [before, after], roots.cast(), shared![f64; CELLS].cast());
    (0..32).for_each(|i| pair.in_row(after, i).write(numbers[i]));
}

/// Every 32nd input of a `row`, from `first` on. Both count from the first tap of the first output. Inputs past the last tap are 0.
///
/// # Safety
///
/// `src` is the launch's source.
#[inline(always)]
unsafe fn read_row<A: Float>(src: Global<u8>, args: &FftArgs, first: i32, row: i32) -> [A; 32] {
    let (first, y) = (first - args.x.lead, args.top + row - args.y.lead);
    let samples =
        image(src, args.strides.image).skip(i64::from(args.y.source(y)) * args.strides.row).cast::<A>();
    let is_real_row = (args.constant == 0) | args.y.contains(y);
    if is_real_row & (first >= 0) & (first + 31 * 32 < args.x.len) {
        return core::array::from_fn(|i| samples.at(first as usize).at(32 * i).read());
    }
    core::array::from_fn(|i| {
        let x = first + 32 * i as i32;
        let is_reached = x < args.x.len + args.x.trail();
        let is_real = is_reached & is_real_row & ((args.constant == 0) | args.x.contains(x));
        let otherwise = if is_reached { A::from_f64(args.fill) } else { A::ZERO };
        if is_real { samples.at(args.x.source(x) as usize).read() } else { otherwise }
    })
}

/// Zeroes the outliers among the `values` from [`read_row`], and marks their cells.
///
/// # Safety
///
/// The marks, if there are any, cover the input.
#[inline(always)]
unsafe fn mask_outliers<A: Float>(values: &mut [A; 32], args: &FftArgs, first: i32, row: i32) {
    let is_moderate = |value: A| value.magnitude() < A::from_f64(HUGE);
    if (0..32).fold(true, |all, i| all & is_moderate(values[i])) || args.marks.address == 0 {
        return;
    }
    let marks = image(Global::new(args.marks.address as *const u8), args.marks.image)
        .stepped(row as u32 / RUN as u32, args.marks.row);
    for i in 0..32 {
        if !is_moderate(values[i]) {
            values[i] = A::ZERO;
            marks.at((first as usize + 32 * i) / COLUMN_THREADS).write(1);
        }
    }
}

/// Transforms the columns of the spectra in place. Unless they are the filter's, it then multiplies by that and transforms back.
///
/// # Safety
///
/// [`forward_rows`] has run with the same arguments, and `filter` is a whole spectrum if it is needed.
#[inline(always)]
pub unsafe fn multiply_columns<A: Float, const RESIDENT: usize>(
    filter: Global<u8>,
    roots: Global<u8>,
    spectra: Global<u8>,
    args: &FftArgs,
) {
    simt::launch_bounds::<THREADS, RESIDENT>();
    let pair = TilePair::<A>::new(spectra, args);
    let thread = FftThread::interleaved();
    let own = |spectrum: Global<Complex<A>>, i: usize| {
        spectrum.at(pair.line as usize * FFT_SIDE + simt::thread_index() as usize).at(i * THREADS)
    };
    let has_row = |i: usize, rows: i32| (32 * i as i32) < rows - thread.index;
    let cells = shared![f64; CELLS].cast();
    let numbers: FftRegisters<A> = core::array::from_fn(|i| {
        if has_row(i, pair.inputs) { own(pair.spectrum, i).read() } else { [A::ZERO; 2] }
    });
    let numbers = transform(&numbers, [thread; 2], roots.cast(), cells);
    if args.is_filter != 0 {
        return (0..32).for_each(|i| own(pair.spectrum, i).write(numbers[i]));
    }
    // A correlation multiplies by the conjugate of the filter's spectrum, and the inverse FFT wants real and imaginary parts
    // swapped. Both are done at once, since `swap(x * conj(f)) = swap(x) * f`.
    let numbers = core::array::from_fn(|i| product(swapped(numbers[i]), own(filter.cast(), i).read()));
    let numbers = transform(&numbers, [thread; 2], roots.cast(), cells);
    let rows = (pair.height + FFT_LINES as i32 - 1) & -(FFT_LINES as i32);
    for i in 0..32 {
        if has_row(i, rows) {
            own(pair.spectrum, i).write(numbers[i]);
        }
    }
}

/// Transforms the rows back, and stores the outputs. The spectra still have their real and imaginary parts swapped.
///
/// # Safety
///
/// [`multiply_columns`] has run with the same arguments.
#[inline(always)]
pub unsafe fn inverse_rows<A: Float, const RESIDENT: usize>(
    dst: Global<u8>,
    roots: Global<u8>,
    spectra: Global<u8>,
    args: &FftArgs,
) {
    simt::launch_bounds::<THREADS, RESIDENT>();
    let pair = TilePair::<A>::new(spectra, args);
    if pair.line >= pair.height {
        return;
    }
    let (before, after) = (FftThread::interleaved(), FftThread::by_warp());
    let numbers = core::array::from_fn(|i| pair.in_row(before, i).read());
    let numbers = transform(&numbers, [before, after], roots.cast(), shared![f64; CELLS].cast());
    let row = pair.line + after.line;
    if row >= pair.height {
        return;
    }
    let samples =
        image(dst, args.strides.image).skip(i64::from(pair.top + row) * args.strides.row).cast::<A>();
    for part in 0..2 {
        let room = (args.x.len - pair.lefts[part]).min(pair.width) - after.index;
        let first = samples.at((pair.lefts[part] + after.index) as usize);
        for i in 0..32 {
            if (32 * i as i32) < room {
                first.at(32 * i).write(swapped(numbers[i])[part]);
            }
        }
    }
}
