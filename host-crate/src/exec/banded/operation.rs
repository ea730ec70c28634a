//! What an operation tells the executor.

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

/// An operation on `N` inputs, with all its settings.
pub trait Operation<const N: usize> {
    /// The type and shape of the result, or why these inputs are refused.
    fn result(&self, inputs: &[View; N]) -> Result<Form>;

    /// How many of an operand's `axes`, from the last back, make up a row. Bands are cut along the axis before those,
    /// and any further ones count images. `None` makes each element a row.
    fn axes_in_row(&self, _axes: usize) -> Option<usize> {
        None
    }

    /// Where [`axes_in_row`](Self::axes_in_row) is `None`, how many adjacent elements of an operand make a row in place of
    /// one. Operand number `N` is the output.
    fn elements_in_row(&self, _operand: usize) -> usize {
        1
    }

    /// Whether the output may be one of the inputs.
    fn works_in_place(&self) -> bool {
        false
    }

    fn writes(&self) -> Writes<'_> {
        Writes::OwnRows
    }

    /// How to do `job`, which is not empty, on a GPU.
    fn on_gpu(&self, gpu: Launcher, job: &Job<N>) -> Result<impl GpuPlan<N>>;

    /// How to do `job`, which is not empty, on the CPU.
    fn on_cpu(&self, cpu: &Cpu, job: &Job<N>) -> impl CpuPlan<N>;
}

/// What is known of one band of the inputs, in a form of the operation's own.
pub type Summary = [u64; 4];

/// What a band does to the output.
#[derive(Clone, Copy)]
pub enum Writes<'a> {
    /// It writes its own rows.
    OwnRows,
    /// It adds to the whole output, atomically. That starts as zeros.
    Totals,
    /// It writes [`Band::summary`], and those are merged into the output, which is no larger than one of them. A job
    /// that [lies on the GPU](Job::is_on_gpu) is one band, which writes the output in place of a summary.
    Summary(&'a dyn Merge),
}

impl Writes<'_> {
    /// The operand whose rows are cut into bands.
    pub(super) fn leader<'a, 'b, const N: usize>(&self, job: &'a Job<'b, N>) -> &'a PitchedArray<'b> {
        if let Self::OwnRows = self { &job.outputs[0] } else { &job.inputs[0] }
    }
}

pub trait Merge {
    /// What starts with the output's bytes, given the bands' summaries in order, and how many elements they cover.
    fn merge(&self, summaries: &[Summary], elements: usize) -> Result<Summary>;
}

/// How a job runs on a GPU.
pub trait GpuPlan<const N: usize>: Sync {
    /// The rows of the inputs that `rows` of the output need. They may reach past the image.
    fn source_rows(&self, _input: usize, rows: Range<usize>) -> Range<i64> {
        rows.start as i64..rows.end as i64
    }

    /// Whether rows past the image are those at its other end. If not, the kernels make them from the rows inside.
    fn wraps(&self) -> bool {
        false
    }

    /// The most that one call of `launch` may get of a band of `rows` rows: what a grid can cover, and a GPU finish
    /// long before a display's watchdog would end it. Work at the speed of memory needs no limit.
    fn largest_launch(&self, _rows: usize) -> BandSize {
        BandSize::ANY
    }

    /// The most temporary memory that one call of `launch` takes for a band of this `size`.
    fn temporary_bytes(&self, _size: BandSize) -> usize {
        0
    }

    /// Enqueues the work of `band`.
    ///
    /// # Safety
    ///
    /// The band is of this plan's job, and its rows are device memory that `gpu`'s stream may use.
    unsafe fn launch(&self, gpu: Launcher, band: &Band<N>) -> Result<()>;
}

/// How a job is shared out on the CPU.
#[derive(Clone, Copy)]
pub struct Split {
    /// The rows of a band. Each is of one image.
    pub rows: usize,
    /// Whether the job is large enough to be worth waking the threads.
    pub is_parallel: bool,
}

/// How a job runs on the CPU.
pub trait CpuPlan<const N: usize>: Sync {
    fn split(&self) -> Split;

    /// Does the work of `band` on this thread. All rows of the inputs are at hand.
    ///
    /// # Safety
    ///
    /// The band is of this plan's job, its rows are idle host memory, and no other thread has what it writes.
    unsafe fn compute(&self, band: &Band<N>) -> Result<()>;
}

impl Split {
    /// For work at the speed of memory on the elements of `line`. Long runs suit the hardware's prefetching. Their
    /// length depends only on the number of elements, so that a reduction does not depend on the number of threads.
    pub fn of_elements(line: &PitchedArray) -> Self {
        let rows = (line.height / 256).next_power_of_two().clamp(1 << 16, 1 << 20);
        Self { rows, is_parallel: line.bytes() >= PARALLEL_BYTES }
    }

    /// The same for a user's function, which may take far longer over an element than memory does.
    pub fn of_function(line: &PitchedArray) -> Self {
        let rows = (line.height / 256).next_power_of_two().clamp(1 << 13, 1 << 20);
        Self { rows, is_parallel: line.height >= 4 * rows }
    }
}
