//! What a banded operation tells the executor.

use super::{
    bands::{Band, BandSize},
    pitched::{Job, PitchedArray},
};
use crate::{
    error::Result,
    runtime::{Cpu, Launcher, PARALLEL_BYTES},
    tensor::{Form, View},
};
use std::ops::Range;

/// A banded operation of `N` inputs and `M` outputs, with all its parameters.
pub trait Operation<const N: usize, const M: usize = 1> {
    /// The type and shape of the first output, or why these inputs are refused.
    fn result(&self, inputs: &[View; N]) -> Result<Form>;

    /// The type and shape of output number `output`, which is 1 or more, given those of the `first`. Outputs that are
    /// written [row by row](Writes::OwnRows) may differ in type and in the length of a row, but in nothing else.
    fn further_result(&self, _output: usize, first: Form) -> Form {
        first
    }

    /// For an operand that has this many `axes`, how many of its last axes make up a row. The axis before those counts
    /// rows, and any further ones count images. `None` flattens the operand, and makes each element a row.
    fn axes_in_row(&self, _axes: usize) -> Option<usize> {
        None
    }

    /// Whether an output may be the same memory as an input.
    fn works_in_place(&self) -> bool {
        false
    }

    fn writes(&self) -> Writes<'_> {
        Writes::OwnRows
    }

    /// Plans `job`, which is not empty, for a GPU.
    fn on_gpu(&self, gpu: Launcher, job: &Job<N, M>) -> Result<impl GpuPlan<N, M>>;

    /// Plans `job`, which is not empty, for the CPU.
    fn on_cpu(&self, cpu: &Cpu, job: &Job<N, M>) -> impl CpuPlan<N, M>;
}

/// A reduction's partial result for one band. The operation decides what the words mean.
pub type Summary = [u64; 4];

/// What a band does to each output.
#[derive(Clone, Copy)]
pub enum Writes<'a> {
    /// It writes its own rows, as in a filter.
    OwnRows,
    /// It adds to the whole output with atomics, as in a histogram. The executor zeroes the output first.
    Totals,
    /// It writes a partial result to [`Band::summary`], as in a sum. The host merges those into the output, which is no
    /// larger than one of them. A job that [is all on the GPU](Job::is_on_gpu) is one band, whose kernel writes the output
    /// itself in place of a summary.
    Summary(&'a dyn Merge),
}

impl Writes<'_> {
    /// The operand whose rows are partitioned into bands.
    pub(super) fn partitioned<'a, 'b, const N: usize, const M: usize>(
        &self,
        job: &'a Job<'b, N, M>,
    ) -> &'a PitchedArray<'b> {
        if let Self::OwnRows = self { &job.outputs[0] } else { &job.inputs[0] }
    }
}

pub trait Merge: Sync {
    /// Merges the bands' `summaries` for output number `output`. They are in order, and cover `elements` elements. The
    /// result's first bytes become the output.
    fn merge(&self, output: usize, summaries: &[Summary], elements: usize) -> Result<Summary>;
}

/// How a job runs on a GPU.
pub trait GpuPlan<const N: usize, const M: usize = 1>: Sync {
    /// The rows of input number `input` that a band of `rows` reads, halo included. Only these are uploaded.
    ///
    /// The range may reach past the image, or be empty. A table that every band indexes freely gives all its rows.
    fn source_rows(&self, _input: usize, rows: Range<usize>) -> Range<i64> {
        rows.start as i64..rows.end as i64
    }

    /// Whether the border is periodic, so that rows past the image are uploaded from its other end. With any other border
    /// the kernels derive those rows from rows inside the image.
    fn wraps(&self) -> bool {
        false
    }

    /// The largest part of a band of `rows` rows that one call of `launch` may get: what a grid can cover, and a GPU can
    /// finish long before a display's watchdog would end it. Memory-bound work needs no limit.
    fn largest_launch(&self, _rows: usize) -> BandSize {
        BandSize::ANY
    }

    /// The most temporary device memory that one call of `launch` allocates for a band of this `size`.
    fn temporary_bytes(&self, _size: BandSize) -> usize {
        0
    }

    /// Enqueues the work of `band`.
    ///
    /// # Safety
    ///
    /// The band is of this plan's job, and its rows are device memory that `gpu`'s stream may use.
    unsafe fn launch(&self, gpu: Launcher, band: &Band<N, M>) -> Result<()>;
}

/// How a job runs on the CPU.
pub trait CpuPlan<const N: usize, const M: usize = 1>: Sync {
    fn split(&self) -> Split;

    /// Does the work of `band` on this thread. It may read any row of the inputs.
    ///
    /// # Safety
    ///
    /// The band is of this plan's job, its rows are idle host memory, and no other thread accesses what it writes.
    unsafe fn compute(&self, band: &Band<N, M>) -> Result<()>;
}

/// How a job is divided among the CPU's threads.
#[derive(Clone, Copy)]
pub struct Split {
    /// The rows of a band. A band never spans two images.
    pub rows: usize,
    /// Whether the job is large enough to be worth waking the thread pool.
    pub is_parallel: bool,
}

impl Split {
    /// For memory-bound work on the elements of `flat`.
    pub fn of_elements(flat: &PitchedArray) -> Self {
        Self { rows: band_len(flat), is_parallel: flat.bytes() >= PARALLEL_BYTES }
    }
}

/// The elements in a band of `flat`. The number of threads has no part in it, so that a
/// reduction's rounding does not depend on that.
fn band_len(flat: &PitchedArray) -> usize {
    /// Enough to balance the load on a large machine.
    const BANDS: usize = 256;
    /// Long bands suit the hardware prefetcher.
    const FEWEST_ELEMENTS: usize = 1 << 16;
    /// The interrupt is checked between bands, so they stay short.
    const MOST_ELEMENTS: usize = 1 << 20;
    (flat.height / BANDS).next_power_of_two().clamp(FEWEST_ELEMENTS, MOST_ELEMENTS)
}
