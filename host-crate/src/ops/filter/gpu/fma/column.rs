//! `separable_fma_column`, `two_pass_fma` and `general_fma_column`: the plain path, for any weights, type and GPU.
//!
//! A thread sums [`RUN`] outputs of one column, and reads the weights from global memory.

use crate::{
    ops::filter::{
        gpu::{
            arguments::as_bytes,
            candidate::Candidate,
            cost::LaunchCost,
            job::ImageJob,
            launch::{FilterLaunch, LaunchBudget, OnePass, TwoPass},
            method::BuiltMethod,
        },
        spec::{
            args::FilterArgs,
            kernels::{
                FilterCall, GENERAL_FMA_COLUMN, SEPARABLE_FMA_COLUMN, TWO_PASS_FMA_HORIZONTAL,
                TWO_PASS_FMA_VERTICAL,
            },
            tuning::{COLUMN_THREADS, HORIZONTAL_THREADS, RUN, TAP_GROUP, TAP_SEGMENT, tile_threads},
        },
        weights::{FilterWeights, columns},
    },
    ops::image::ImageShape,
    runtime::{BuiltinKernel, Dims},
    spec::number::DType,
};

/// The measured slowdown with weighted alpha, for which each vertical tap loads alpha too and takes the border's path.
const WEIGHTED_SEPARABLE: f64 = 1.6;
const WEIGHTED_GENERAL: f64 = 1.3;

/// Both passes in one launch, through a tile in shared memory.
pub fn separable(job: &ImageJob) -> Option<Candidate> {
    let (fitted, shape) = (job.filter(), job.filter().shape);
    let sum = fitted.is_separable().then(|| fitted.sum_type(usize::MAX))?;
    let kernel = SEPARABLE_FMA_COLUMN.find((shape.sample, sum))?;
    let pixels = tile_width(shape.channels, sum, fitted.window.x.taps)?;
    let span = output_width(pixels, fitted.window.x.taps);
    let cost = LaunchCost::new(kernel.name, &job.context, shape, shape.sample, fitted.taps())
        .padded(shape.width, shape.width.div_ceil(span) * pixels)
        .times(if fitted.weighted { WEIGHTED_SEPARABLE } else { 1.0 })
        .tiled(shape.height, RUN);
    let job = job.clone();
    Some(Candidate::new([cost], move || {
        let (weights, budget) = (lay_out(&job, sum), LaunchBudget::for_fma(&job, sum));
        let shape_launch = move |args, images| launch_by_tiles(kernel, [pixels, span], args, images);
        Some(BuiltMethod::new(OnePass { job, budget, can_split: true, shape_launch }, weights))
    }))
}

/// The vertical pass into an intermediate image of sums, then the horizontal pass. It has no limit on the taps.
pub fn two_pass(job: &ImageJob) -> Option<Candidate> {
    let (fitted, shape) = (job.filter(), job.filter().shape);
    let sum = fitted.is_separable().then(|| fitted.sum_type(TAP_SEGMENT))?;
    let vertical = TWO_PASS_FMA_VERTICAL.find((shape.sample, sum))?;
    let horizontal = TWO_PASS_FMA_HORIZONTAL.get((shape.sample, sum));
    let pixels = HORIZONTAL_THREADS / shape.channels.next_power_of_two();
    let intermediate = ImageShape { sample: sum, ..shape };
    let costs = [
        LaunchCost::new(vertical.name, &job.context, shape, sum, fitted.window.y.taps)
            .tiled(shape.row_len(), COLUMN_THREADS),
        LaunchCost::new(horizontal.name, &job.context, intermediate, shape.sample, fitted.window.x.taps)
            .tiled(shape.width, pixels),
    ];
    let job = job.clone();
    Some(Candidate::new(costs.map(|cost| cost.tiled(shape.height, RUN)), move || {
        let (weights, budget) = (lay_out(&job, sum), LaunchBudget::for_fma(&job, sum));
        let method = TwoPass::new(job, budget, intermediate.row_bytes(), move |args, images| {
            [
                launch_by_columns(vertical, args, images),
                launch_by_tiles(horizontal, [pixels; 2], args, images),
            ]
        });
        Some(BuiltMethod::new(method, weights))
    }))
}

/// A full matrix of weights, of any size. This is the only kernel that heeds a part's outlier marks.
pub fn general(job: &ImageJob) -> Candidate {
    let (fitted, shape) = (job.filter(), job.filter().shape);
    let sum = fitted.sum_type(TAP_SEGMENT);
    let kernel = GENERAL_FMA_COLUMN.get((shape.sample, sum));
    // Each column of weights first loads the inputs that fill the sliding window, which costs about as much as four taps.
    let work = fitted.window.x.taps * (fitted.window.y.taps + 4);
    let cost = LaunchCost::new(kernel.name, &job.context, shape, shape.sample, work)
        .times(if fitted.weighted { WEIGHTED_GENERAL } else { 1.0 })
        .tiled(shape.row_len(), COLUMN_THREADS)
        .tiled(shape.height, RUN);
    let job = job.clone();
    Candidate::new([cost], move || {
        let (weights, budget) = (lay_out(&job, sum), LaunchBudget::for_fma(&job, sum));
        let shape_launch = move |args, images| launch_by_columns(kernel, args, images);
        Some(BuiltMethod::new(OnePass { job, budget, can_split: true, shape_launch }, weights))
    })
}

/// The width in pixels, halo included, of the tile of `separable_fma_column`. `None` if the halo would be over half of it.
fn tile_width(channels: usize, sum: DType, taps: usize) -> Option<usize> {
    let (widest, halo) = (tile_threads(sum.size()) / channels.next_power_of_two(), taps - 1);
    if widest >= 256 && 8 * halo <= widest {
        // Grey f32, 7 taps: 29.1 us at 256 pixels, against 30.8 at 512.
        Some(widest / 2)
    } else {
        (2 * halo <= widest).then_some(widest)
    }
}

/// The output pixels in a row of a tile of `pixels`: a multiple of 8, so that stores fill whole 32-byte sectors.
pub fn output_width(pixels: usize, taps: usize) -> usize {
    (pixels + 1 - taps) / 8 * 8
}

/// A thread for each sample of a row.
fn launch_by_columns(
    kernel: &'static BuiltinKernel<FilterCall>,
    args: FilterArgs,
    images: usize,
) -> FilterLaunch {
    let blocks = ((args.x.len * args.channels) as usize).div_ceil(COLUMN_THREADS);
    let dims = Dims::new([blocks, (args.rows as usize).div_ceil(RUN), images], COLUMN_THREADS);
    FilterLaunch { kernel, dims, args }
}

/// A thread block for each tile, which is `pixels` wide and writes `span` of them.
fn launch_by_tiles(
    kernel: &'static BuiltinKernel<FilterCall>,
    [pixels, span]: [usize; 2],
    args: FilterArgs,
    images: usize,
) -> FilterLaunch {
    let grid = [(args.x.len as usize).div_ceil(span), (args.rows as usize).div_ceil(RUN), images];
    let dims = Dims::new(grid, pixels * args.channels as usize);
    FilterLaunch { kernel, dims, args: FilterArgs { span: span as i32, ..args } }
}

/// The vertical and then the horizontal taps, or each column of a matrix. Each list is padded to whole [`TAP_GROUP`]s.
fn lay_out(job: &ImageJob, sum: DType) -> Vec<u8> {
    let window = &job.filter().window;
    let lines: Vec<Vec<f64>> = match &window.weights {
        FilterWeights::Separable { x, y } => vec![y.clone(), x.clone()],
        FilterWeights::Dense(weights) => columns(weights, window.x.taps).collect(),
    };
    let padded = |mut line: Vec<f64>| {
        line.resize(line.len().next_multiple_of(TAP_GROUP), 0.0);
        line
    };
    as_bytes(lines.into_iter().flat_map(padded), sum)
}
