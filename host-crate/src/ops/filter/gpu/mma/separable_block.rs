//! `separable_mma_block`: blurs of `u8` in one launch, in which a thread block walks down a strip of the image.

use super::{WINDOWS_OFFERED, blur_weights::BlurWeights};
use crate::{
    float16::f16,
    ops::filter::{
        fit::FittedFilter,
        gpu::{
            candidate::Candidate,
            cost::LaunchCost,
            job::ImageJob,
            launch::{FilterLaunch, LaunchBudget, OnePass},
            method::BuiltMethod,
            waves::{resident_blocks, steps_per_worker},
        },
        spec::{
            args::FilterArgs,
            kernels::{FilterCall, SEPARABLE_MMA_BLOCK, SEPARABLE_MMA_BLOCK_ALIGNED},
            tuning::{self, BlockMmaShape, PER_IMAGE_WINDOW, margin, pitch},
        },
        weights::{FilterWeights, FilterWindow},
    },
    runtime::{BuiltinKernel, Dims},
};

/// The time of the aligned variant relative to the ordinary one. It issues fewer instructions, which pays on an H200. On
/// an H100 bandwidth is the limit, and the variant is 3% slower, or 14% on large images.
const ALIGNED_WITH_FAST_MEMORY: f64 = 0.86;
const ALIGNED_OTHERWISE: f64 = 1.03;

/// A kernel, with the tile shape and the window that it was compiled for.
#[derive(Clone, Copy)]
struct BlockKernel {
    kernel: &'static BuiltinKernel<FilterCall>,
    shape: BlockMmaShape,
    window: usize,
    channels: usize,
}

impl BlockKernel {
    /// The width of a strip.
    fn pixels(&self) -> usize {
        16 * self.shape.tiles * self.shape.warps
    }

    /// The input stages, halo included, and two output buffers. Each has 16 rows.
    fn shared_bytes(&self) -> usize {
        let stage = pitch(self.channels, self.pixels() + 2 * margin(self.window));
        16 * (self.shape.stages * stage + 2 * pitch(self.channels, self.pixels()))
    }
}

/// For a job whose filters are all blurs of bytes.
pub fn candidates(job: &ImageJob) -> Vec<Candidate> {
    let (fitted, context, [x, y]) = (job.filter(), &job.context, job.widest_spans());
    let (image, channels) = (fitted.shape, fitted.shape.channels);
    // The horizontal window is centred on its outputs, and the vertical one starts at the first tap.
    let least = tuning::window(0, y.taps - 1).max(x.radius().div_ceil(8) + 1);
    let most = if job.filters.len() > 1 { PER_IMAGE_WINDOW } else { usize::MAX };
    let is_suitable = |(own_channels, weighted, window): (usize, bool, usize)| {
        (own_channels, weighted) == (channels, fitted.weighted) && (least..=most).contains(&window)
    };
    let is_unaligned = [context.alignment.src < 16, context.store_width(image.row_bytes()) < 16];

    let ordinary = SEPARABLE_MMA_BLOCK.0.iter().filter(|(key, _)| is_suitable(*key)).map(
        |&((.., window), ref kernel)| {
            (BlockKernel { kernel, shape: tuning::block_mma_shape(channels, window), window, channels }, 1.0)
        },
    );
    let aligned = SEPARABLE_MMA_BLOCK_ALIGNED
        .0
        .iter()
        .filter(|(key, _)| is_suitable(*key) && is_unaligned == [false; 2]);
    let aligned = aligned.map(|&((.., window), ref kernel)| {
        let factor =
            if context.facts.has_fast_memory() { ALIGNED_WITH_FAST_MEMORY } else { ALIGNED_OTHERWISE };
        (BlockKernel { kernel, shape: tuning::ALIGNED_BLOCK_MMA, window, channels }, factor)
    });
    let fits = |(kernel, _): &(BlockKernel, f64)| kernel.shared_bytes() <= context.facts.shared_per_block;
    let candidate = |(kernel, factor): (BlockKernel, f64)| {
        // The steps that only fill the ring of rows do one of the two passes.
        let rows = image.height.next_multiple_of(16) + 8 * (kernel.window - 1);
        let cost = LaunchCost::new(kernel.kernel.name, context, image, image.sample, kernel.window)
            .tiled(image.width, kernel.pixels())
            .padded(image.height, rows)
            .unaligned(is_unaligned[0], is_unaligned[1])
            .times(factor);
        let job = job.clone();
        Candidate::new([cost], move || build(job, kernel))
    };
    ordinary.filter(fits).take(WINDOWS_OFFERED).chain(aligned.filter(fits)).map(candidate).collect()
}

fn build(mut job: ImageJob, kernel: BlockKernel) -> Option<BuiltMethod> {
    let (weights, taps_image) = if let [fitted] = &*job.filters {
        (band_matrices(fitted, kernel.window)?, 0)
    } else {
        let (taps, [x, y]) = (taps_of_each_image(&job)?, job.widest_spans());
        let stride = taps.len() / job.filters.len();
        // The launch takes only its geometry from this filter.
        let weights = FilterWeights::Separable { x: vec![0.0; x.taps], y: vec![0.0; y.taps] };
        job = ImageJob::new(
            FittedFilter { window: FilterWindow { x, y, weights }, ..job.filter().clone() },
            job.context,
        );
        (taps, stride as u32)
    };
    let strips = job.filter().shape.width.div_ceil(kernel.pixels());
    let slots = resident_blocks(&job.context.facts, kernel.shape.resident, kernel.shared_bytes());
    let shape_launch = move |args: FilterArgs, images: usize| {
        let rows = args.rows as usize;
        let span = 16 * steps_per_worker(rows.div_ceil(16), strips * images, slots, kernel.window + 1);
        let dims = Dims::new([strips, rows.div_ceil(span), images], 32 * kernel.shape.warps);
        FilterLaunch {
            kernel: kernel.kernel,
            dims: dims.with_shared(kernel.shared_bytes()),
            args: FilterArgs { span: span as i32, taps_image, ..args },
        }
    };
    let budget = LaunchBudget::for_mma(&job);
    Some(BuiltMethod::new(OnePass { job, budget, can_split: false, shape_launch }, weights))
}

/// The horizontal band matrix, and the vertical one for walking downwards and for walking upwards.
fn band_matrices(fitted: &FittedFilter, window: usize) -> Option<Vec<u8>> {
    let (weights, mut bytes) = (BlurWeights::new(fitted)?, Vec::new());
    weights.horizontal(window, 8 * (window - 1) - fitted.window.x.lead, &mut bytes);
    weights.vertical(window, false, &mut bytes);
    weights.vertical(window, true, &mut bytes);
    Some(bytes)
}

/// For each image, its horizontal and its vertical taps as `f16`. Each list is padded to the batch's widest span, and
/// followed by a zero. The kernel gathers its matrix fragments from these, since whole matrices would be slow to upload.
fn taps_of_each_image(job: &ImageJob) -> Option<Vec<u8>> {
    let (spans, mut bytes) = (job.widest_spans(), Vec::new());
    for fitted in job.filters.iter() {
        let rounded = BlurWeights::new(fitted)?.0;
        for ((line, span), own) in rounded.iter().zip(spans).zip([fitted.window.x, fitted.window.y]) {
            let tap = |i: usize| line.get(i.wrapping_sub(span.lead - own.lead)).unwrap_or(&f16::ZERO);
            bytes.extend((0..=span.taps).flat_map(|i| tap(i).to_le_bytes()));
        }
    }
    Some(bytes)
}
