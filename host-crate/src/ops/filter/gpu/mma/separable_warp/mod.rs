//! `separable_mma_warp`: separable filters of any type but `f64`, in which each warp walks down a strip by itself.
//!
//! | File | Holds |
//! |---|---|
//! | this one | The filter in one launch, for vertical windows that fit in registers |
//! | `transposing` | The filter in two launches, for any vertical window |
//! | `launch` | The geometry of a launch: shared memory, strips and bands |
//! | `tables` | The weights, split into high and low parts, and their error bound |
//! | `batch` | The window that all filters of a batch share |

mod batch;
mod launch;
mod tables;
mod transposing;

use super::WINDOWS_OFFERED;
use crate::{
    error::Result,
    exec::BandSize,
    ops::filter::{
        gpu::{
            candidate::Candidate,
            job::ImageJob,
            method::{BuiltMethod, FilterMethod},
            part::FilterPart,
        },
        spec::tuning,
    },
    runtime::Launcher,
};
use batch::BatchWindow;
use launch::{MOST_VERTICAL_BLOCKS, WarpKernel};
use tables::WeightTables;

/// For separable filters without weighted alpha, on source rows aligned to 4 bytes.
pub fn candidates(job: &ImageJob) -> Vec<Candidate> {
    let (fitted, batch) = (job.filter(), BatchWindow::new(job));
    let (shape, result) = (fitted.shape, fitted.target.dtype);
    if !fitted.fill_is_a_sample() {
        return Vec::new();
    }
    let store_width = job.context.store_width(shape.row_len() * result.size());
    let candidate = |window: usize| {
        let kernel = WarpKernel::new(shape.sample, window, batch.x, shape.channels, &job.context)?;
        let (cost, job) = (kernel.cost(&job.context, shape, result, store_width), job.clone());
        Some(Candidate::new([cost], move || build(&job, batch, kernel, store_width)))
    };
    // A window of 1 stands for the transposing kernel.
    let windows = tuning::window(0, batch.y.taps - 1).max(2)..=MOST_VERTICAL_BLOCKS;
    windows.filter_map(candidate).take(WINDOWS_OFFERED).chain(transposing::candidate(job, batch)).collect()
}

struct OneLaunch {
    batch: BatchWindow,
    kernel: WarpKernel,
    affordable_rows: usize,
}

fn build(
    job: &ImageJob,
    batch: BatchWindow,
    mut kernel: WarpKernel,
    store_width: usize,
) -> Option<BuiltMethod> {
    let tables = WeightTables::new(
        &job.filters,
        [kernel.horizontal_blocks, kernel.vertical_blocks],
        false,
        &job.context,
    )?;
    let mut constants: Vec<u8> = Vec::new();
    for (index, fitted) in job.filters.iter().enumerate() {
        tables.push_horizontal(index, kernel.placement(fitted.window.x), &mut constants);
        for upwards in [false, true] {
            let placement = batch.vertical_placement(fitted, kernel.vertical_blocks, upwards);
            tables.push_vertical(index, placement, upwards, &mut constants);
        }
    }
    kernel.set_weights(&constants, job.filters.len());
    kernel.set_results(job.filter().target.dtype, tables.result_scales().iter().product(), store_width);
    let affordable_rows =
        batch.rows_per_launch(kernel.horizontal_blocks + kernel.vertical_blocks, &job.context);
    Some(BuiltMethod::new(OneLaunch { batch, kernel, affordable_rows }, constants))
}

impl FilterMethod for OneLaunch {
    fn largest_launch(&self, rows: usize) -> BandSize {
        self.batch.band_within(self.affordable_rows, rows)
    }

    unsafe fn launch(&self, gpu: Launcher, weights: u64, part: &FilterPart) -> Result<()> {
        // SAFETY: as the caller says.
        unsafe { self.kernel.launch(gpu, weights, &self.batch.region(part)) }
    }
}
