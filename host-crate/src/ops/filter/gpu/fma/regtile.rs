//! `separable_fma_regtile` and `general_fma_regtile`: a thread holds a register tile of 8x4 `f32` sums.
//!
//! The weights are a kernel parameter, so they reach the FMAs through the constant bank and need no loads.

use super::column::output_width;
use crate::{
    error::Result,
    exec::BandSize,
    ops::filter::{
        fit::FittedFilter,
        gpu::{
            arguments::filter_args,
            candidate::Candidate,
            cost::LaunchCost,
            job::ImageJob,
            launch::LaunchBudget,
            method::{BuiltMethod, FilterMethod},
            part::FilterPart,
        },
        spec::{
            args::{FilterArgs, REGTILE_TAPS, RegtileArgs},
            kernels::{GENERAL_FMA_REGTILE, RegtileCall, SEPARABLE_FMA_REGTILE},
            tuning::{
                GENERAL_REGTILE_THREADS, LEVEL_SCALES, REGTILE_PIXELS, REGTILE_ROWS, RUN, regtile_columns,
            },
            zeros,
        },
        weights::{FilterWeights, columns},
    },
    runtime::{BuiltinKernel, Dims, Launcher},
    spec::number::DType,
};

struct RegtileShape {
    kernel: &'static BuiltinKernel<RegtileCall>,
    threads: usize,
    shared_bytes: usize,
    /// The samples of a row that a thread block writes.
    span: usize,
}

struct RegtileFma {
    job: ImageJob,
    budget: LaunchBudget,
    shape: RegtileShape,
    taps: [f32; REGTILE_TAPS],
}

pub fn separable(job: &ImageJob) -> Option<Candidate> {
    let (fitted, shape, taps) = (job.filter(), job.filter().shape, job.filter().window.x.taps);
    // The kernel has no fallback that keeps NaN from passing through zero weights: that would spill registers.
    let suits = fitted.is_separable() && taps >= REGTILE_PIXELS && !fitted.has_zeros;
    let kernel = SEPARABLE_FMA_REGTILE.find(shape.sample).filter(|_| suits)?;
    let threads = job.context.tuning().regtile_threads((taps - 1) * shape.channels)?;
    let columns = regtile_columns(threads);
    // The tile of `f32`, and the vectors that the last thread reads past its end and discards.
    let shared_bytes = 4 * RUN * columns + 16 * 4 * REGTILE_PIXELS;
    let span = output_width(columns / shape.channels, taps) * shape.channels;
    candidate(job, RegtileShape { kernel, threads, shared_bytes, span })
}

/// For a job whose weights are a full matrix.
pub fn general(job: &ImageJob) -> Option<Candidate> {
    let (kernel, threads) = (GENERAL_FMA_REGTILE.find(job.filter().shape.sample)?, GENERAL_REGTILE_THREADS);
    candidate(job, RegtileShape { kernel, threads, shared_bytes: 0, span: regtile_columns(threads) })
}

fn candidate(job: &ImageJob, shape: RegtileShape) -> Option<Candidate> {
    let (fitted, image) = (job.filter(), job.filter().shape);
    let suits = fitted.window.y.taps + 1 >= REGTILE_ROWS
        && fitted.taps() < REGTILE_TAPS
        && !fitted.weighted
        && fitted.fill_is_a_sample();
    let cost = LaunchCost::new(shape.kernel.name, &job.context, image, image.sample, fitted.taps())
        .padded(image.row_len(), image.row_len().div_ceil(shape.span) * regtile_columns(shape.threads))
        .tiled(image.height, RUN);
    let job = suits.then(|| job.clone())?;
    Some(Candidate::new([cost], move || {
        let taps = lay_out(job.filter()).filter(|_| job.filter().ends_may_come_first())?;
        let budget = LaunchBudget::for_fma(&job, DType::F32);
        Some(BuiltMethod::new(RegtileFma { job, budget, shape, taps }, Vec::new()))
    }))
}

/// Each list of vertical taps, followed by its result in a column beyond a constant border; then any horizontal taps.
/// `None` if they do not fit among the arguments, or overflow `f32`.
fn lay_out(fitted: &FittedFilter) -> Option<[f32; REGTILE_TAPS]> {
    let fill = fitted.fill().unwrap_or(0.0);
    let [first, second] =
        if fitted.shape.sample == DType::F32 { [1.0; 2] } else { LEVEL_SCALES.map(f64::from) };
    let mut taps: Vec<f64> = Vec::new();
    let mut push_column = |column: &[f64]| {
        taps.extend(column.iter().map(|tap| tap * first));
        taps.push(fill * column.iter().sum::<f64>() / second);
    };
    match &fitted.window.weights {
        FilterWeights::Separable { x, y } => {
            push_column(y);
            taps.extend(x.iter().map(|tap| tap * second));
        }
        FilterWeights::Dense(weights) => {
            columns(weights, fitted.window.x.taps).for_each(|column| push_column(&column))
        }
    }
    let fits = taps.len() <= REGTILE_TAPS && taps.iter().all(|&tap| (tap as f32).is_finite());
    fits.then(|| std::array::from_fn(|i| taps.get(i).map_or(0.0, |&tap| zeros::rounded(tap))))
}

impl FilterMethod for RegtileFma {
    fn largest_launch(&self, rows: usize) -> BandSize {
        self.budget.largest_launch(rows)
    }

    unsafe fn launch(&self, gpu: Launcher, _: u64, part: &FilterPart) -> Result<()> {
        let RegtileShape { kernel, threads, shared_bytes, span } = self.shape;
        let grid =
            [self.job.filter().shape.row_len().div_ceil(span), part.rows.div_ceil(RUN), part.images.len()];
        let filter = FilterArgs { span: span as i32, ..filter_args(&self.job, part) };
        let call = RegtileCall {
            src: part.src.address,
            dst: part.dst.address,
            args: RegtileArgs { taps: self.taps, filter },
        };
        // SAFETY: as the caller says.
        unsafe { gpu.launch(kernel, Dims::new(grid, threads).with_shared(shared_bytes), &call) }
    }
}
