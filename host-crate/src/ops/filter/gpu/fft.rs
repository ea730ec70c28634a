//! Large general filters by overlap-save FFT convolution.
//!
//! Separable filters are not offered. Around a NaN the repair sums every tap of the full matrix, which would make a long blur of
//! an image with holes many times slower than its two passes.

use super::{
    arguments::as_bytes,
    candidate::Candidate,
    cost::LaunchCost,
    fma,
    job::ImageJob,
    method::{BuiltMethod, FilterMethod, INTERMEDIATE_BYTES, NestedMethod},
    part::{DeviceImages, FilterPart},
};
use crate::{
    error::Result,
    exec::BandSize,
    ops::{
        border::Border,
        filter::{
            accuracy::in_range,
            fit::FittedFilter,
            spec::{
                args::{FftArgs, OutlierMarks},
                kernels::{FFT_FORWARD_ROWS, FFT_INVERSE_ROWS, FFT_MULTIPLY_COLUMNS, FftCall},
                tuning::{COLUMN_THREADS, FFT_LINES, FFT_SIDE, RUN},
            },
        },
    },
    runtime::{Dims, Family, Launcher},
    spec::number::DType,
};
use std::f64::consts::TAU;

/// The error of a result, in roundings of the largest input times the filter's gain. A sample passes through 40 stages of
/// butterflies and a weight through 20, whose errors mostly cancel. The worst error on a 4K image of noise is a fifth of this.
const ROUNDINGS: f64 = 40.0;
/// Below this many weights an FFT never pays, and is not offered.
const FEWEST_TAPS: usize = 64;

/// The type in which an FFT keeps the bound, if it can take this filter.
pub fn sum_type(fitted: &FittedFilter) -> Option<DType> {
    let gain = fitted.window.weights.gain() * fitted.headroom;
    let suits = !fitted.is_separable() && !fitted.weighted && fitted.taps() >= FEWEST_TAPS && in_range(gain);
    let keeps_bound = |epsilon: f64| suits && gain * ROUNDINGS * epsilon / 2.0 <= fitted.target.tolerance;
    let fits_f32 =
        fitted.shape.sample.fits_f32() && fitted.fill().is_none_or(|fill| fill.abs() <= f32::MAX.into());
    if fits_f32 && keeps_bound(f32::EPSILON.into()) {
        Some(DType::F32)
    } else {
        keeps_bound(f64::EPSILON).then_some(DType::F64)
    }
}

struct OverlapSave {
    tiling: FftTiling,
    /// Where the weights start among the constants, after the twiddle factors.
    weights: u64,
    /// Recomputes the outputs whose windows hold an outlier, by direct sums.
    repair: NestedMethod,
}

/// How a filter cuts its images into tiles.
struct FftTiling {
    fitted: FittedFilter,
}

/// For a grey image of the [`sum_type`].
pub fn candidate(job: &ImageJob) -> Option<Candidate> {
    let (tiling, shape) = (FftTiling { fitted: job.filter().clone() }, job.filter().shape);
    // The least that a launch needs must leave most of the GPU's memory to others.
    let fits = tiling.temporary_bytes(BandSize { images: 1, rows: 1 }) <= job.context.memory / 32;
    // One estimate stands for all the launches. The filter's own spectrum is part of their latency.
    let transformed = tiling.pairs(shape.height) * FFT_SIDE * FFT_SIDE;
    let cost =
        LaunchCost::new(FFT_MULTIPLY_COLUMNS.get(shape.sample).name, &job.context, shape, shape.sample, 1)
            .padded(shape.width * shape.height, transformed);
    let job = fits.then(|| job.clone())?;
    Some(Candidate::new([cost], move || {
        let angle = |i: usize| TAU * (i / 32 * (i % 32)) as f64 / FFT_SIDE as f64;
        let mut constants =
            as_bytes((0..FFT_SIDE).flat_map(|i| [angle(i).cos(), -angle(i).sin()]), shape.sample);
        let weights = constants.len() as u64;
        // The weights include the inverse transform's normalisation.
        let scale = tiling.fitted.headroom / (FFT_SIDE * FFT_SIDE) as f64;
        let dense = tiling.fitted.window.weights.dense();
        constants.extend(as_bytes(dense.iter().map(|weight| weight * scale), shape.sample));
        let repair = (fma::column::general(&job).build)()?.nest(&mut constants);
        Some(BuiltMethod::new(OverlapSave { tiling, weights, repair }, constants))
    }))
}

impl FftTiling {
    /// The filter's spectrum, a spectrum for each pair of tiles, and the outlier marks.
    fn temporary_bytes(&self, BandSize { images, rows }: BandSize) -> usize {
        (1 + images * self.pairs(rows)) * self.spectrum_bytes() + images * self.marks(0, rows).image as usize
    }

    /// The width and the height of a tile's outputs.
    fn tile(&self) -> [usize; 2] {
        [self.fitted.window.x.taps, self.fitted.window.y.taps].map(|taps| FFT_SIDE + 1 - taps)
    }

    /// The pairs of tiles that cover `rows` rows.
    fn pairs(&self, rows: usize) -> usize {
        self.fitted.shape.width.div_ceil(2 * self.tile()[0]) * rows.div_ceil(self.tile()[1])
    }

    fn spectrum_bytes(&self) -> usize {
        FFT_SIDE * FFT_SIDE * 2 * self.fitted.shape.sample.size()
    }

    /// The marks at `address`, for `rows` rows of output.
    fn marks(&self, address: u64, rows: usize) -> OutlierMarks {
        let cells = |len: usize, taps: usize, cell: usize| len.div_ceil(cell) + (taps - 1).div_ceil(cell);
        let row = cells(self.fitted.shape.width, self.fitted.window.x.taps, COLUMN_THREADS);
        OutlierMarks {
            address,
            image: (row * cells(rows, self.fitted.window.y.taps, RUN)) as i64,
            row: row as u32,
        }
    }

    /// The arguments that transform the weights, as an image with a border of zeros.
    fn filter_arguments(&self) -> FftArgs {
        let [width, height] = [self.fitted.window.x.taps, self.fitted.window.y.taps];
        let axis = |len: usize| Border::Constant(0.0).axis(len, 1, 0);
        FftArgs {
            strides: DeviceImages::stacked(0, width * self.fitted.shape.sample.size(), height).strides(),
            x: axis(width),
            y: axis(height),
            top: 0,
            rows: height as i32,
            across: 1,
            pairs: 1,
            constant: 1,
            is_filter: 1,
            fill: 0.0,
            marks: OutlierMarks::default(),
        }
    }
}

impl FilterMethod for OverlapSave {
    fn largest_launch(&self, rows: usize) -> BandSize {
        let pairs = INTERMEDIATE_BYTES / self.tiling.spectrum_bytes();
        let rows = rows.min((pairs / self.tiling.pairs(1)).max(1) * self.tiling.tile()[1]);
        BandSize { images: (pairs / self.tiling.pairs(rows)).max(1), rows }
    }

    fn temporary_bytes(&self, size: BandSize) -> usize {
        self.tiling.temporary_bytes(size)
    }

    unsafe fn launch(&self, gpu: Launcher, roots: u64, part: &FilterPart) -> Result<()> {
        let (fitted, images, pairs) = (&self.tiling.fitted, part.images.len(), self.tiling.pairs(part.rows));
        let buffer = gpu.temporary(self.temporary_bytes(BandSize { images, rows: part.rows }))?;
        let filter = buffer.address();
        let spectra = filter + self.tiling.spectrum_bytes() as u64;
        let marks =
            self.tiling.marks(spectra + (images * pairs * self.tiling.spectrum_bytes()) as u64, part.rows);
        let args = FftArgs {
            strides: part.src.strides(),
            x: fitted.x_axis(),
            y: fitted.y_axis(part.height),
            top: part.top as i32,
            rows: part.rows as i32,
            across: self.tiling.pairs(1) as u32,
            pairs: pairs as u32,
            constant: fitted.fill().is_some().into(),
            is_filter: 0,
            fill: fitted.fill().unwrap_or(0.0),
            marks,
        };
        let pass = |family: &Family<DType, FftCall>, other: u64, spectra: u64, args: FftArgs| {
            let images = if args.is_filter != 0 { 1 } else { images };
            let dims = Dims::new([args.pairs as usize, FFT_SIDE / FFT_LINES, images], 32 * FFT_LINES);
            // SAFETY: the caller vouches for the part and the constants, and the buffer holds the rest.
            unsafe {
                gpu.launch(family.get(fitted.shape.sample), dims, &FftCall { other, roots, spectra, args })
            }
        };
        // SAFETY: the marks are in the buffer.
        unsafe { gpu.clear(marks.address, images * marks.image as usize)? };
        pass(&FFT_FORWARD_ROWS, roots + self.weights, filter, self.tiling.filter_arguments())?;
        pass(&FFT_MULTIPLY_COLUMNS, 0, filter, self.tiling.filter_arguments())?;
        pass(&FFT_FORWARD_ROWS, part.src.address, spectra, args)?;
        pass(&FFT_MULTIPLY_COLUMNS, filter, spectra, args)?;
        pass(&FFT_INVERSE_ROWS, part.dst.address, spectra, FftArgs { strides: part.dst.strides(), ..args })?;
        // SAFETY: as the caller says, and the marks cover the part.
        unsafe { self.repair.run(gpu, roots, &FilterPart { marks, ..part.clone() }) }
    }
}
