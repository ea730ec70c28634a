//! `two_pass_mma`: blurs of `u8` of any radius, as a horizontal and a vertical launch with an `f16` intermediate.

use super::blur_weights::BlurWeights;
use crate::{
    ops::{
        filter::{
            gpu::{
                candidate::Candidate,
                cost::LaunchCost,
                job::ImageJob,
                launch::{FilterLaunch, LaunchBudget, TwoPass},
                method::BuiltMethod,
            },
            spec::{
                args::FilterArgs,
                kernels::{TWO_PASS_MMA_HORIZONTAL, TWO_PASS_MMA_VERTICAL},
                tuning::{self, TWO_PASS_TILES, TWO_PASS_WARPS},
            },
        },
        image::ImageShape,
    },
    runtime::Dims,
    spec::number::DType,
};

/// The pixels of a row that a thread block of the horizontal pass writes.
const HORIZONTAL_WIDTH: usize = 16 * TWO_PASS_TILES * TWO_PASS_WARPS;
/// The rows that a thread block of the vertical pass writes.
const VERTICAL_HEIGHT: usize = 16 * TWO_PASS_TILES;

/// For a job whose one filter is a blur of bytes.
pub fn candidate(job: &ImageJob) -> Candidate {
    let (fitted, context) = (job.filter(), &job.context);
    let (shape, x, y) = (fitted.shape, fitted.window.x, fitted.window.y);
    let key = (shape.channels, fitted.weighted);
    let (horizontal, vertical) = (TWO_PASS_MMA_HORIZONTAL.get(key), TWO_PASS_MMA_VERTICAL.get(key));
    let vertical_width = 16 * tuning::two_pass_columns(shape.channels) * TWO_PASS_WARPS;
    // The horizontal window starts on a whole block.
    let before = x.lead.next_multiple_of(16);
    let blocks = [tuning::window(before, x.trail()), tuning::window(0, y.taps - 1)];
    let intermediate = ImageShape { sample: DType::F16, ..shape };
    let costs = [
        LaunchCost::new(horizontal.name, context, shape, DType::F16, blocks[0])
            .tiled(shape.width, HORIZONTAL_WIDTH)
            .padded(shape.height, (shape.height + y.taps - 1).next_multiple_of(16))
            .unaligned(context.alignment.src < 16, false),
        LaunchCost::new(vertical.name, context, intermediate, DType::U8, blocks[1])
            .tiled(shape.width, vertical_width)
            .tiled(shape.height, VERTICAL_HEIGHT)
            .unaligned(false, context.store_width(shape.row_bytes()) < 16),
    ];
    let job = job.clone();
    Candidate::new(costs, move || {
        let (weights, mut bytes) = (BlurWeights::new(job.filter())?, Vec::new());
        weights.horizontal(blocks[0], before - x.lead, &mut bytes);
        weights.vertical(blocks[1], false, &mut bytes);
        let shape_launches = move |args: FilterArgs, images: usize| {
            let rows = args.rows as usize;
            [
                (
                    horizontal,
                    [shape.width.div_ceil(HORIZONTAL_WIDTH), (rows + y.taps - 1).div_ceil(16), images],
                ),
                (vertical, [shape.width.div_ceil(vertical_width), rows.div_ceil(VERTICAL_HEIGHT), images]),
            ]
            .map(|(kernel, grid)| FilterLaunch {
                kernel,
                dims: Dims::new(grid, 32 * TWO_PASS_WARPS),
                args,
            })
        };
        let padded = ImageShape { width: shape.width.next_multiple_of(HORIZONTAL_WIDTH), ..intermediate };
        let budget = LaunchBudget::for_mma(&job);
        Some(BuiltMethod::new(TwoPass::new(job, budget, padded.row_bytes(), shape_launches), bytes))
    })
}
