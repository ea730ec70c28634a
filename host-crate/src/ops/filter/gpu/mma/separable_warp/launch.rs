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
//! band 1    |  warp 3  |  warp 4  |  warp 5  |     next WARP_MMA_WARPS warps. `waves` chooses the height of a
//!           +----------+----------+----------+     band, `span`, so that the warps fill whole waves of the GPU.
//!           <-columns->
//! ```
//!
//! **Shared memory.** The weights come first. After them, each warp has one or two *stages*: private buffers of 16 input
//! rows.
//!
//! ```text
//! | horizontal table | vertical table, downwards | vertical table, upwards | stages of warp 0 | stages of warp 1 | ...
//! ```
//!
//! **A row of a stage**, with the fields of [`StageLayout`]. The left halo is rounded up twice: to 4 samples, because a lane
//! loads 4 adjacent inputs as one vector, and then to 16 bytes, because that is what a `cp.async` copies.
//!
//! ```text
//! 0          window                       before                             columns
//! |  unused  | zero weights |  left halo  |  the strip's own  |  right halo  |  padding  |
//!            |<--------- lead ----------->|
//! |<----------------------------------- pitch, in bytes ------------------------------->|
//! ```
//!
//! The first 16 outputs read `blocks` blocks of 16 inputs, from column `window` on. Each further 16 outputs start one block
//! further to the right.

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
pub const MOST_WINDOW: usize = 5;
/// The most samples in a staged row. Up to here a [`SmallDivisor`] turns any column of the halo into its pixel exactly.
const MOST_COLUMNS: usize = 1024;

/// A kernel of the family, with all arguments that do not depend on the part.
pub struct WarpKernel {
    kernel: &'static BuiltinKernel<WarpMmaCall>,
    sample: DType,
    channels: usize,
    /// The blocks of the vertical window. With 1, the kernel has no vertical pass, and stores its result transposed.
    pub window: usize,
    /// The blocks of the horizontal window. With 0, the kernel skips the horizontal pass.
    pub blocks: usize,
    /// The width of a strip.
    columns: usize,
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
    // An `f32` window starts on a 32-byte sector if that takes no further block: 30 us against 32.
    let on_a_sector = bytes == 4 && tuning::window(lead.next_multiple_of(8), trail) == blocks;
    let lead = lead.next_multiple_of(if on_a_sector { 8 } else { 4 });
    let before = lead.next_multiple_of(16 / bytes);
    let window = before - lead;
    let columns = (window + outputs + 16 * (blocks - 1)).next_multiple_of(16 / bytes);
    // A pitch of an odd number of blocks puts the rows that a warp loads together in different banks.
    let pitch = (columns.div_ceil(16) | 1) * 16 * bytes;
    (columns <= MOST_COLUMNS).then(|| {
        let [columns, before, window, pitch] = [columns, before, window, pitch].map(|count| count as i32);
        (blocks, StageLayout { columns, before, window, pitch })
    })
}

impl WarpKernel {
    /// `None` unless there is a kernel with this vertical `window`, and the horizontal taps `x` fit in shared memory.
    pub fn new(
        sample: DType,
        window: usize,
        x: TapSpan,
        channels: usize,
        context: &LaunchContext,
    ) -> Option<Self> {
        // The `u16` kernels take `i16` too.
        let compiled_for = if sample == DType::I16 { DType::U16 } else { sample };
        let kernel = SEPARABLE_MMA_WARP.find((compiled_for, window))?;
        let shape = tuning::warp_mma_shape(compiled_for, window);
        let columns = 16 * shape.tiles;
        let (blocks, stage) = if sample == DType::F32 && x.taps == 1 && tuning::can_skip_horizontal(window) {
            // No halo. The 16 bytes of padding avoid bank conflicts.
            (0, StageLayout { columns: columns as i32, before: 0, window: 0, pitch: 4 * columns as i32 + 16 })
        } else {
            stage_with_halo(x.lead * channels, x.trail() * channels, columns, sample.size())?
        };

        let vertical_entries = if window == 1 { 0 } else { 2 * tuning::table_entries(window) };
        let table_bytes =
            (tuning::table_entries(blocks) + vertical_entries) * tuning::entry_bytes(compiled_for);
        let stages = WARP_MMA_WARPS * tuning::warp_mma_stages(window);
        let shared_bytes = table_bytes + stages * 16 * stage.pitch as usize;
        (shared_bytes <= context.facts.shared_per_block).then(|| Self {
            kernel,
            sample,
            channels,
            window,
            blocks,
            columns,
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
        let lead = (self.stage.before - self.stage.window) as usize;
        TapPlacement { blocks: self.blocks, first: lead - x.lead * self.channels, step: self.channels }
    }

    /// Notes that `weights` holds the tables of so many `filters`.
    pub fn set_weights(&mut self, weights: &[u8], filters: usize) {
        self.weights_image = if filters > 1 { weights.len() / filters } else { 0 };
    }

    pub fn set_results(&mut self, dtype: DType, scale: f64, store_width: usize) {
        self.results = ResultFormat::new(dtype, scale, store_width);
    }

    /// The cost of filtering images of this `shape` into samples of the type `result`.
    pub fn cost(
        &self,
        context: &LaunchContext,
        shape: ImageShape,
        result: DType,
        store_width: usize,
    ) -> LaunchCost {
        let work = self.blocks + if self.window == 1 { 0 } else { self.window };
        LaunchCost::new(self.kernel.name, context, shape, result, work)
            .tiled(shape.row_len(), self.columns)
            // The steps in the vertical halo do the horizontal pass alone.
            .padded(shape.height, shape.height.next_multiple_of(16) + 8 * (self.window - 1))
            .unaligned(!self.copies_vectors, store_width < 4 * result.size())
    }

    /// # Safety
    ///
    /// `weights` is the address of this kernel's tables. `region` is memory that `gpu`'s stream may use, and has the
    /// alignment of the context that the kernel was chosen for.
    pub unsafe fn launch(&self, gpu: Launcher, weights: u64, region: &LaunchRegion) -> Result<()> {
        let (strips, images) = (region.columns.div_ceil(self.columns), region.images.len());
        let span = 16 * steps_per_worker(region.rows.div_ceil(16), strips * images, self.slots, self.window);
        // A thread block holds the tables of one image. If images differ in their weights, empty bands are added until
        // `strips * bands` is a multiple of the warps in a block, so that no block straddles two images.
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
            blocks: self.blocks as i32,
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
