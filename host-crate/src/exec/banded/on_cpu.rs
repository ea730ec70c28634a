//! Runs a job on the CPU's threads.

use super::{
    bands::{BandSize, Partition, PitchedRows},
    operation::{CpuPlan, Summary, Writes},
    pitched::{Job, PitchedArray},
};
use crate::{error::Result, runtime::zeroed, tensor::SliceMut};

/// Returns the merged summaries, if the output is still to be stored from them.
///
/// # Safety
///
/// The operands are idle host memory, and the output is borrowed exclusively.
pub unsafe fn run<const N: usize>(
    plan: &dyn CpuPlan<N>,
    job: &Job<N>,
    writes: Writes,
) -> Result<Option<Summary>> {
    let split = plan.split();
    let cut = Partition::new(writes.leader(job), BandSize { images: 1, rows: split.rows });
    let inputs = job.inputs.each_ref().map(PitchedRows::in_place);
    let compute = |output: &PitchedArray| -> Result<()> {
        let output = PitchedRows::in_place(output);
        // SAFETY: as the caller says, and bands do not overlap.
        let task = |index: usize| unsafe { plan.compute(&cut.band(index, inputs, output)) };
        job.cpu.try_tasks(cut.count(), split.is_parallel, &task).map(drop)
    };
    let Writes::Summary(merge) = writes else { return compute(&job.outputs[0]).map(|()| None) };
    let mut summaries = zeroed::<Summary>(cut.count())?;
    compute(&PitchedArray::line(SliceMut::from(&mut summaries).region, size_of::<Summary>()))?;
    merge.merge(&summaries, job.form.shape.elements()).map(Some)
}
