//! The methods of all families whose kernels take a [`FilterCall`], in one pass or two.
//!
//! A family supplies only the shape of each launch. This module keeps every launch short enough for a display's watchdog:
//! a long filter is cut into bands of fewer rows and, where even the lowest band takes too long, along the grid's x too.

use super::{
    arguments::filter_args,
    job::ImageJob,
    method::{FilterMethod, INTERMEDIATE_BYTES},
    part::FilterPart,
};
use crate::{
    error::Result,
    exec::BandSize,
    ops::filter::spec::{args::FilterArgs, kernels::FilterCall, tuning::RUN},
    runtime::{BuiltinKernel, Dims, GRID_LIMIT, Launcher},
    spec::number::DType,
};

/// The `f32` FMAs of a multiprocessor in a clock, on the slowest supported card.
const F32_PER_CLOCK: usize = 64;
/// The same for the tensor cores. They do 512, but half are on the zeros outside the matrix's band.
const MMA_PER_CLOCK: usize = 256;
/// The most rows that a thread block of a second pass writes, to which an intermediate's halo is rounded up.
const SECOND_PASS_ROWS: usize = 64;

/// How much of a job one launch may take.
pub struct LaunchBudget {
    samples: usize,
    row_len: usize,
    /// The rows that a first pass computes beyond the output's, and the bytes of each row that it writes.
    halo_rows: usize,
    intermediate_row_bytes: usize,
}

impl LaunchBudget {
    fn new(job: &ImageJob, per_clock: usize) -> Self {
        let samples = job.context.samples_per_launch(job.filter().taps(), per_clock);
        Self { samples, row_len: job.filter().shape.row_len(), halo_rows: 0, intermediate_row_bytes: 0 }
    }

    /// For FMA kernels whose sums have the type `sum`.
    pub fn for_fma(job: &ImageJob, sum: DType) -> Self {
        Self::new(job, if sum == DType::F64 { job.context.tuning().f64_per_clock } else { F32_PER_CLOCK })
    }

    pub fn for_mma(job: &ImageJob) -> Self {
        Self::new(job, MMA_PER_CLOCK)
    }

    /// The rows that are computed for `rows` rows of output.
    fn rows_computed(&self, rows: usize) -> usize {
        rows.next_multiple_of(RUN) + self.halo_rows
    }

    pub fn largest_launch(&self, rows: usize) -> BandSize {
        let by_memory = INTERMEDIATE_BYTES
            .checked_div(self.intermediate_row_bytes)
            .map_or(usize::MAX, |rows| rows.next_multiple_of(SECOND_PASS_ROWS));
        let affordable = (self.samples / self.row_len).min(by_memory);
        // A lower band would be mostly halo.
        let fewest = (2 * self.halo_rows).max(RUN);
        let rows = (affordable / RUN * RUN).clamp(fewest, GRID_LIMIT / 2 * RUN).min(rows);
        BandSize { images: (affordable / self.rows_computed(rows)).clamp(1, GRID_LIMIT), rows }
    }

    /// Into how many launches along x `part` must be cut.
    fn splits(&self, part: &FilterPart) -> usize {
        (part.images.len() * self.rows_computed(part.rows) * self.row_len).div_ceil(self.samples)
    }
}

/// One launch, except for its pointers.
pub struct FilterLaunch {
    pub kernel: &'static BuiltinKernel<FilterCall>,
    pub dims: Dims,
    pub args: FilterArgs,
}

impl FilterLaunch {
    /// Enqueues the grid in about `splits` launches, each with a range of its x.
    ///
    /// # Safety
    ///
    /// As for [`Launcher::launch`], and the kernel adds `first_block` to its block index unless `splits` is 1.
    unsafe fn enqueue(self, gpu: Launcher, splits: usize, [src, weights, dst]: [u64; 3]) -> Result<()> {
        let Self { kernel, mut dims, mut args } = self;
        let blocks = dims.grid[0];
        let each = (blocks as usize).div_ceil(splits);
        (0..blocks).step_by(each).try_for_each(|first_block| {
            args.first_block = first_block;
            dims.grid[0] = (blocks - first_block).min(each as u32);
            // SAFETY: as the caller says.
            unsafe { gpu.launch(kernel, dims, &FilterCall { src, weights, dst, args }) }
        })
    }
}

pub struct OnePass<F> {
    pub job: ImageJob,
    pub budget: LaunchBudget,
    /// Whether the kernel reads `first_block`. Kernels for short filters never need to be split along x, and do not.
    pub can_split: bool,
    /// Makes the launch from the common arguments and the number of images.
    pub shape_launch: F,
}

impl<F: Fn(FilterArgs, usize) -> FilterLaunch + Send + Sync> FilterMethod for OnePass<F> {
    fn largest_launch(&self, rows: usize) -> BandSize {
        self.budget.largest_launch(rows)
    }

    unsafe fn launch(&self, gpu: Launcher, weights: u64, part: &FilterPart) -> Result<()> {
        let launch = (self.shape_launch)(filter_args(&self.job, part), part.images.len());
        let weights = weights + part.images.start as u64 * u64::from(launch.args.taps_image);
        let splits = if self.can_split { self.budget.splits(part) } else { 1 };
        // SAFETY: as the caller says.
        unsafe { launch.enqueue(gpu, splits, [part.src.address, weights, part.dst.address]) }
    }
}

/// Two launches with an intermediate image. That image is stored in groups of [`RUN`] rows, one group for each y of the
/// first grid, and `dst_row` and `src_row` are the stride between groups.
pub struct TwoPass<F> {
    job: ImageJob,
    budget: LaunchBudget,
    shape_launches: F,
}

impl<F: Fn(FilterArgs, usize) -> [FilterLaunch; 2] + Send + Sync> TwoPass<F> {
    /// `shape_launches` makes both launches from the common arguments and the number of images.
    pub fn new(
        job: ImageJob,
        budget: LaunchBudget,
        intermediate_row_bytes: usize,
        shape_launches: F,
    ) -> Self {
        let halo_rows = job.filter().window.y.taps.next_multiple_of(SECOND_PASS_ROWS);
        Self { job, budget: LaunchBudget { halo_rows, intermediate_row_bytes, ..budget }, shape_launches }
    }
}

impl<F: Fn(FilterArgs, usize) -> [FilterLaunch; 2] + Send + Sync> FilterMethod for TwoPass<F> {
    fn largest_launch(&self, rows: usize) -> BandSize {
        self.budget.largest_launch(rows)
    }

    fn temporary_bytes(&self, size: BandSize) -> usize {
        self.budget.intermediate_row_bytes * size.images * self.budget.rows_computed(size.rows)
    }

    unsafe fn launch(&self, gpu: Launcher, weights: u64, part: &FilterPart) -> Result<()> {
        let [mut first, mut second] = (self.shape_launches)(filter_args(&self.job, part), part.images.len());
        let group_bytes = RUN * self.budget.intermediate_row_bytes;
        let image_bytes = group_bytes * first.dims.grid[1] as usize;
        (first.args.dst_row, first.args.dst_image) = (group_bytes as i64, image_bytes as i64);
        (second.args.src_row, second.args.src_image) = (group_bytes as i64, image_bytes as i64);
        let intermediate = gpu.temporary(image_bytes * part.images.len())?;
        let splits = self.budget.splits(part);
        // SAFETY: the caller vouches for the part and the weights, and the intermediate holds all that the first grid writes.
        unsafe {
            first.enqueue(gpu, splits, [part.src.address, weights, intermediate.address()])?;
            second.enqueue(gpu, splits, [intermediate.address(), weights, part.dst.address])
        }
    }
}
