//! Runs a job on the CPU's threads, with a task for each band.

use super::{
    bands::{BandSize, Partition},
    operation::{CpuPlan, Summary, Writes},
    pitched::{Job, PitchedArray},
    summaries,
};
use crate::{error::Result, runtime::zeroed, tensor::SliceMut};

/// Returns the merged summaries, if they are still to be stored in the outputs.
///
/// # Safety
///
/// The operands are idle host memory, and the outputs are borrowed exclusively.
pub unsafe fn run<const N: usize, const M: usize>(
    plan: &dyn CpuPlan<N, M>,
    job: &Job<N, M>,
    writes: Writes,
) -> Result<Option<[Summary; M]>> {
    let split = plan.split();
    let partition = Partition::new(writes.partitioned(job), BandSize { images: 1, rows: split.rows });
    let compute = |outputs: &[PitchedArray; M]| -> Result<()> {
        // SAFETY: as the caller says, and bands do not overlap.
        let task = |index: usize| unsafe { plan.compute(&partition.band(index, &job.inputs, outputs)) };
        job.cpu.try_tasks(partition.count(), split.is_parallel, &task).map(drop)
    };
    let Writes::Summary(merge) = writes else { return compute(&job.outputs).map(|()| None) };
    let mut table = zeroed::<Summary>(M * partition.count())?;
    compute(&summaries::as_outputs(SliceMut::from(&mut table).region))?;
    summaries::merge(merge, &table, job.form.shape.elements()).map(Some)
}
