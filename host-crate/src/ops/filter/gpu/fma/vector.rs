//! `general_fma_vector` and `separable_fma_vector`: 3x3 and 5x5 filters on rows aligned to 16 bytes, with vector loads
//! straight to registers.

use crate::{
    ops::filter::{
        fit::FittedFilter,
        gpu::{
            arguments::as_bytes,
            candidate::Candidate,
            cost::LaunchCost,
            job::ImageJob,
            launch::{FilterLaunch, LaunchBudget, OnePass},
            method::BuiltMethod,
        },
        spec::{
            args::{BLUR_OFFSET, FILL_OFFSET, FilterArgs},
            kernels::{FilterCall, GENERAL_FMA_VECTOR, SEPARABLE_FMA_VECTOR},
            tuning::{self, RUN, VECTOR_THREADS},
        },
        weights::TapSpan,
    },
    runtime::{BuiltinKernel, Dims},
    spec::number::DType,
};

/// The samples at the ends of a row have a thread each, and cost about as much as this many bytes of vectors.
const EDGE_COST_BYTES: usize = 128;

pub fn candidates(job: &ImageJob) -> Vec<Candidate> {
    let (fitted, shape, alignment) = (job.filter(), job.filter().shape, job.context.alignment);
    let size = fitted.window.x.taps;
    let suits = [fitted.window.x, fitted.window.y] == [TapSpan::centred(size); 2]
        && alignment.src.min(alignment.dst) == 16
        && !fitted.weighted
        && fitted.fill_is_a_sample();
    let general = GENERAL_FMA_VECTOR.find((shape.sample, shape.channels, size));
    let separable =
        SEPARABLE_FMA_VECTOR.find(shape.channels).filter(|_| size == 3 && fitted.is_blur_of_bytes());
    [(general, size * size), (separable, 2 * size)]
        .into_iter()
        .filter_map(|(kernel, work)| {
            kernel.filter(|_| suits).map(|kernel| candidate(job.clone(), kernel, work))
        })
        .collect()
}

fn candidate(job: ImageJob, kernel: &'static BuiltinKernel<FilterCall>, work: usize) -> Candidate {
    let shape = job.filter().shape;
    let vectors = tuning::vector_shape(shape.sample.size(), shape.channels, job.filter().window.x.taps);
    let block_bytes = 32 * vectors.vector;
    let blocks = vectors.edge_blocks(shape.sample.size()) + shape.row_bytes().div_ceil(block_bytes);
    let cost = LaunchCost::new(kernel.name, &job.context, shape, shape.sample, work)
        .padded(shape.row_bytes(), shape.row_bytes().next_multiple_of(block_bytes) + EDGE_COST_BYTES)
        .tiled(shape.height, RUN);
    Candidate::new([cost], move || {
        let sum = if shape.sample == DType::F64 { DType::F64 } else { DType::F32 };
        let (weights, budget) = (lay_out(job.filter(), sum)?, LaunchBudget::for_fma(&job, sum));
        let shape_launch = move |args: FilterArgs, images| {
            let dims = Dims::new([blocks, (args.rows as usize).div_ceil(RUN), images], VECTOR_THREADS);
            FilterLaunch { kernel, dims, args }
        };
        Some(BuiltMethod::new(OnePass { job, budget, can_split: false, shape_launch }, weights))
    })
}

/// The matrix row by row, a 3x3 blur's two lists of taps at [`BLUR_OFFSET`], and samples of the constant border around
/// [`FILL_OFFSET`]. `None` if sums of the type `sum` would miss the bound.
fn lay_out(fitted: &FittedFilter, sum: DType) -> Option<Vec<u8>> {
    let weights = fitted.window.weights.dense();
    if fitted.chain_type(&weights) != sum {
        return None;
    }
    let mut bytes = as_bytes(weights.into_iter(), sum);
    if let Some([x, y]) = fitted.blur_taps().filter(|_| fitted.window.x.taps == 3) {
        bytes.resize(BLUR_OFFSET, 0);
        bytes.extend(x.iter().chain(&y).flat_map(|&tap| (tap as f32).to_le_bytes()));
    }
    let fill = fitted.fill().unwrap_or(0.0);
    let fill: Vec<u8> = match fitted.shape.sample {
        DType::U8 => vec![fill as u8],
        DType::U16 => (fill as u16).to_le_bytes().into(),
        DType::F32 => (fill as f32).to_le_bytes().into(),
        _ => fill.to_le_bytes().into(),
    };
    bytes.resize(FILL_OFFSET / 2, 0);
    bytes.extend(fill.iter().cycle().take(FILL_OFFSET));
    Some(bytes)
}
