//! The geometry of one launch of `separable_mma_warp`.
//!
//! **The grid.** The output is cut into vertical *strips* and horizontal *bands*. One warp filters one band of one strip,
//! 16 rows in each step. Widths count samples, not pixels, so a row of an RGB image has `3 * width` columns.
//!
//! ```text
//!             strip 0    strip 1    strip 2
//!           +----------+----------+----------+     warp index = (image * bands + band) * strips + strip
//! band 0    |  warp 0  |  warp 1  |  warp 2  |
//!           +----------+----------+----------+     The grid is one-dimensional, and each thread block takes the
//! band 1    |  warp 3  |  warp 4  |  warp 5  |     next WARP_MMA_WARPS warps. `gpu/waves.rs` picks the height of a
//!           +----------+----------+----------+     band, `span`, so that the warps fill whole waves of the GPU.
//!           strip_width
//! ```
//!
//! Even bands are walked downwards and odd bands upwards. Two neighbouring bands then read their common halo at the same time,
//! and the second read hits L2.
//!
//! **Windows.** The inputs that 16 adjacent outputs read along one axis are a *window*, which is counted in *blocks* of 16
//! inputs, one MMA each. (A CUDA block is always called a thread block here.) The vertical window is compiled into the kernel,
//! since its sums take registers. A filter too tall for any such kernel runs as two launches of a kernel with no vertical pass,
//! which stores its result transposed: see `transposing.rs`.
//!
//! **Shared memory.** The weights come first. The table for walking upwards has the vertical taps reversed. After the tables,
//! each warp has its *stages*: private buffers of 16 input rows. With one stage, the next step's copies overlap this step's
//! vertical pass. A vertical window of 2 blocks is too quick for that, and gets two stages.
//!
//! ```text
//! | horizontal table | vertical table, downwards | vertical table, upwards | stages of warp 0 | stages of warp 1 | ...
//! ```
//!
//! **A row of a stage**, with the fields of [`StageLayout`]. The window starts up to 3 samples before the left halo, because a
//! lane loads 4 adjacent inputs as one aligned vector, and it ends on a whole block. The extra inputs meet zero weights. The
//! row is then widened to whole 16-byte chunks on both sides, for `cp.async`, and no MMA reads those samples.
//!
//! ```text
//! 0        window_start                before                                               columns
//! | unread | zero weights | left halo | the strip's own | right halo | zero weights | unread | bank padding |
//!          |<---------------------- read by the MMAs ------------------------------>|
//! |<------------------------------------------ pitch, in bytes -------------------------------------------->|
//! ```
//!
//! The first 16 outputs read `horizontal_blocks` blocks from `window_start` on. Each further 16 outputs start one block further
//! to the right.

use crate::{
    error::Result,
    ops::{
        filter::{
            gpu::{
                cost::LaunchCost,
                job::LaunchContext,
                mma::halves::TapPlacement,
                part::DeviceImages,
                waves::{resident_blocks, steps_per_worker},
            },
            spec::{
                args::{ResultFormat, SmallDivisor, StageLayout, WarpMmaArgs},
                kernels::{SEPARABLE_MMA_WARP, WarpMmaCall},
                tuning::{self, WARP_MMA_WARPS},
            },
            weights::TapSpan,
        },
        image::ImageShape,
    },
    runtime::{BuiltinKernel, Dims, Launcher},
    spec::{axis::Axis, number::DType},
};
use std::ops::Range;

/// The tallest vertical window, in blocks, whose accumulators fit in registers.
pub const MOST_VERTICAL_BLOCKS: usize = 5;
/// The most samples in a staged row. Up to here a [`SmallDivisor`] turns any column of the halo into its pixel exactly.
const MOST_COLUMNS: usize = 1024;

/// One compiled variant of the kernel, with all arguments that are the same for every launch of a job.
pub struct WarpKernel {
    kernel: &'static BuiltinKernel<WarpMmaCall>,
    sample: DType,
    channels: usize,
    /// The blocks of the vertical window. With 1, the kernel has no vertical pass, and stores its result transposed.
    pub vertical_blocks: usize,
    /// The blocks of the horizontal window. With 0, the kernel skips the horizontal pass.
    pub horizontal_blocks: usize,
    /// The width of a strip.
    strip_width: usize,
    stage: StageLayout,
    shared_bytes: usize,
    /// Whether the source's rows are aligned for copies of 16 bytes, and not just of 4.
    copies_vectors: bool,
    /// The warps that the GPU holds at once.
    slots: usize,
    /// The stride in bytes between the weights of two images, or 0 if all images share them.
    weights_image: usize,
    results: ResultFormat,
}

/// What one launch reads and writes. [`WarpMmaArgs`] describes the fields.
pub struct LaunchRegion {
    pub src: DeviceImages,
    pub dst: DeviceImages,
    pub x: Axis,
    pub y: Axis,
    pub fill: Option<u32>,
    pub top: i32,
    pub rows: usize,
    pub columns: usize,
    pub images: Range<usize>,
}

/// The blocks of the horizontal window and the stage, for a strip of `outputs` samples of `bytes` bytes, with a halo of `lead`
/// samples on the left and `trail` on the right. `None` if the row would be too long.
fn stage_with_halo(lead: usize, trail: usize, outputs: usize, bytes: usize) -> Option<(usize, StageLayout)> {
    let blocks = tuning::window(lead.next_multiple_of(4), trail);
    // For `f32` a halo of whole 32-byte sectors makes the copies from global memory start on a sector. It is taken if it needs no
    // further block: 30 us against 32 for 3840x2160 on an H100.
    let on_a_sector = bytes == 4 && tuning::window(lead.next_multiple_of(8), trail) == blocks;
    let lead = lead.next_multiple_of(if on_a_sector { 8 } else { 4 });
    let before = lead.next_multiple_of(16 / bytes);
    let window_start = before - lead;
    let columns = (window_start + outputs + 16 * (blocks - 1)).next_multiple_of(16 / bytes);
    // A pitch of an odd number of blocks puts the rows that a warp loads together in different banks.
    let pitch = (columns.div_ceil(16) | 1) * 16 * bytes;
    (columns <= MOST_COLUMNS).then(|| {
        let [columns, before, window_start, pitch] =
            [columns, before, window_start, pitch].map(|count| count as i32);
        (blocks, StageLayout { columns, before, window_start, pitch })
    })
}

impl WarpKernel {
    /// `None` unless there is a kernel with so many `vertical_blocks`, and a stage for the horizontal taps `x` fits both
    /// [`MOST_COLUMNS`] and shared memory.
    pub fn new(
        sample: DType,
        vertical_blocks: usize,
        x: TapSpan,
        channels: usize,
        context: &LaunchContext,
    ) -> Option<Self> {
        // The `u16` kernels take `i16` too.
        let compiled_for = if sample == DType::I16 { DType::U16 } else { sample };
        let kernel = SEPARABLE_MMA_WARP.find((compiled_for, vertical_blocks))?;
        let shape = tuning::warp_mma_shape(compiled_for, vertical_blocks);
        let strip_width = 16 * shape.tiles;
        let (horizontal_blocks, stage) =
            if sample == DType::F32 && x.taps == 1 && tuning::can_skip_horizontal(vertical_blocks) {
                // No halo. The 16 bytes of padding avoid bank conflicts.
                (
                    0,
                    StageLayout {
                        columns: strip_width as i32,
                        before: 0,
                        window_start: 0,
                        pitch: 4 * strip_width as i32 + 16,
                    },
                )
            } else {
                stage_with_halo(x.lead * channels, x.trail() * channels, strip_width, sample.size())?
            };

        let vertical_entries =
            if vertical_blocks == 1 { 0 } else { 2 * tuning::table_entries(vertical_blocks) };
        let table_bytes =
            (tuning::table_entries(horizontal_blocks) + vertical_entries) * tuning::entry_bytes(compiled_for);
        let stages = WARP_MMA_WARPS * tuning::warp_mma_stages(vertical_blocks);
        let shared_bytes = table_bytes + stages * 16 * stage.pitch as usize;
        (shared_bytes <= context.facts.shared_per_block).then(|| Self {
            kernel,
            sample,
            channels,
            vertical_blocks,
            horizontal_blocks,
            strip_width,
            stage,
            shared_bytes,
            copies_vectors: context.alignment.src == 16,
            slots: resident_blocks(&context.facts, shape.resident, shared_bytes) * WARP_MMA_WARPS,
            weights_image: 0,
            results: ResultFormat::new(sample, 1.0, 1),
        })
    }

    /// Where the horizontal taps `x` of one filter lie in the window. Taps of one channel are `channels` samples apart.
    pub fn placement(&self, x: TapSpan) -> TapPlacement {
        let lead = (self.stage.before - self.stage.window_start) as usize;
        TapPlacement {
            blocks: self.horizontal_blocks,
            first: lead - x.lead * self.channels,
            step: self.channels,
        }
    }

    /// Notes that `weights` holds the tables of so many `filters`.
    pub fn set_weights(&mut self, weights: &[u8], filters: usize) {
        self.weights_image = if filters > 1 { weights.len() / filters } else { 0 };
    }

    /// Sums are multiplied by `scale`, and stored as `dtype` with stores of up to `store_width` bytes.
    pub fn set_results(&mut self, dtype: DType, scale: f64, store_width: usize) {
        self.results = ResultFormat::new(dtype, scale, store_width);
    }

    /// The estimated time for images of this `shape` and samples of the type `result`. The `work` is the blocks of both windows.
    pub fn cost(
        &self,
        context: &LaunchContext,
        shape: ImageShape,
        result: DType,
        store_width: usize,
    ) -> LaunchCost {
        let work = self.horizontal_blocks + if self.vertical_blocks == 1 { 0 } else { self.vertical_blocks };
        LaunchCost::new(self.kernel.name, context, shape, result, work)
            .tiled(shape.row_len(), self.strip_width)
            // The vertical halo adds `vertical_blocks - 1` steps. They store nothing and skip some MMAs, so each counts as half.
            .padded(shape.height, shape.height.next_multiple_of(16) + 8 * (self.vertical_blocks - 1))
            .unaligned(!self.copies_vectors, store_width < 4 * result.size())
    }

    /// # Safety
    ///
    /// `weights` is the address of this kernel's tables. `region` is memory that `gpu`'s stream may use, and has the
    /// alignment of the context that the kernel was chosen for.
    pub unsafe fn launch(&self, gpu: Launcher, weights: u64, region: &LaunchRegion) -> Result<()> {
        let (strips, images) = (region.columns.div_ceil(self.strip_width), region.images.len());
        let span = 16
            * steps_per_worker(region.rows.div_ceil(16), strips * images, self.slots, self.vertical_blocks);
        // A thread block holds the tables of one image. If images differ in their weights, empty bands are added until
        // `strips * bands` is a multiple of the warps in a block, so that no block straddles two images.
        // The greatest common divisor of the two, since `WARP_MMA_WARPS` is a power of two.
        let common_factor = 1 << strips.trailing_zeros().min(WARP_MMA_WARPS.ilog2());
        let band_multiple = if self.weights_image == 0 { 1 } else { WARP_MMA_WARPS / common_factor };
        let warps = [strips, region.rows.div_ceil(span).next_multiple_of(band_multiple), images];
        let args = WarpMmaArgs {
            src: region.src.strides(),
            dst: region.dst.strides(),
            x: region.x,
            y: region.y,
            channels: self.channels as i32,
            channels_divisor: SmallDivisor::new(self.channels),
            top: region.top,
            rows: region.rows as i32,
            columns: region.columns as i32,
            span: span as i32,
            warps: warps.map(|count| count as u32),
            stage: self.stage,
            blocks: self.horizontal_blocks as i32,
            weights_image: self.weights_image as u32,
            constant: region.fill.is_some().into(),
            fill: region.fill.unwrap_or(0),
            signed: (self.sample == DType::I16).into(),
            in_vectors: self.copies_vectors.into(),
            results: self.results,
        };
        let thread_blocks = warps.iter().product::<usize>().div_ceil(WARP_MMA_WARPS);
        let dims = Dims::new([thread_blocks, 1, 1], 32 * WARP_MMA_WARPS).with_shared(self.shared_bytes);
        let weights = weights + (region.images.start * self.weights_image) as u64;
        let call = WarpMmaCall { src: region.src.address, weights, dst: region.dst.address, args };
        // SAFETY: as the caller says.
        unsafe { gpu.launch(self.kernel, dims, &call) }
    }
}
