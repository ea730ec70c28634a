//! What a whole-array operation tells the executor, and the choice between the GPU and the CPU.

use super::call::{OutputLength, StagedOperands, Staging, WholeArrayCall};
use crate::{
    error::{ErrorKind, Result, ensure},
    exec::try_array::try_array,
    runtime::{Device, Facts, Launcher},
    tensor::{Form, Tensor, View, ViewMut},
};

/// An operation on any number of operands, of any shapes, that needs all of them at once. No output may overlap an input.
///
/// Whatever it finds out for the host, it keeps in its own fields.
pub trait WholeArrayOperation {
    /// The type and shape of each output, or why these inputs are refused. Where a length depends on the data, the output's
    /// first axis is its capacity.
    fn results(&self, inputs: &[View]) -> Result<impl IntoIterator<Item = Form>>;

    /// If the length of output number `output` depends on the data, the number of the output that holds that length: one
    /// `i64`. It counts all the results, even those for which the capacity leaves no space, and which are dropped.
    fn count_of(&self, _output: usize) -> Option<usize> {
        None
    }

    /// What it needs of its inputs, and of its outputs.
    fn staging(&self) -> [Staging; 2] {
        [Staging::Resident; 2]
    }

    /// The device memory that [`on_gpu`](Self::on_gpu) needs besides its operands. The executor allocates it before any
    /// transfer, so a call that does not fit goes to the CPU at once.
    fn scratch_bytes(&self, _gpu: &Facts, _inputs: &[View]) -> usize {
        0
    }

    /// Enqueues all the launches, or other operations on `device`. The operands may be empty.
    ///
    /// If it runs out of memory, [`on_cpu`](Self::on_cpu) is called next.
    ///
    /// # Safety
    ///
    /// The operands are as [`results`](Self::results) and [`staging`](Self::staging) say, and `gpu` has claimed them.
    unsafe fn on_gpu(&mut self, device: &Device, gpu: Launcher, operands: StagedOperands) -> Result<()>;

    /// Does all the work on operands in host memory. `cpu` is a CPU device with the caller's threads and interrupt.
    fn on_cpu(&mut self, cpu: &Device, operands: StagedOperands) -> Result<()>;
}

/// Runs `operation`, with a new tensor for each of its `M` outputs. No count is read, so on device memory it need not wait.
pub fn produce_whole<const M: usize>(
    device: &Device,
    operation: &mut impl WholeArrayOperation,
    inputs: &[View],
) -> Result<[Tensor; M]> {
    let mut forms = operation.results(inputs)?.into_iter();
    let mut results = try_array([(); M], |()| {
        Tensor::unfilled(device, forms.next().expect("the operation has M outputs"))
    })?;
    drop(forms);
    run_whole(device, operation, inputs, &mut try_array(results.each_mut(), Tensor::view_mut)?)?;
    Ok(results)
}

/// Runs `operation` on operands that lie anywhere. Every check comes before anything is written.
pub fn run_whole(
    device: &Device,
    operation: &mut impl WholeArrayOperation,
    inputs: &[View],
    outputs: &mut [ViewMut],
) -> Result<()> {
    check_outputs(operation.results(inputs)?, outputs)?;
    let mut call = WholeArrayCall::new(device, inputs, outputs)?.with_staging(operation.staging());
    if let Some(gpu) = device.gpu_side() {
        let scratch_bytes = operation.scratch_bytes(&gpu.info.facts, inputs);
        let outcome = call.on_gpu(scratch_bytes, |gpu, operands| {
            let operands = with_counts(operation, operands);
            // SAFETY: the operands have been checked above, and `on_gpu` has staged and claimed them.
            unsafe { operation.on_gpu(device, gpu, operands) }
        });
        if !outcome.as_ref().is_err_and(|why| why.kind() == ErrorKind::OutOfMemory) {
            return outcome;
        }
    }
    call.on_cpu(|operands| {
        let operands = with_counts(operation, operands);
        operation.on_cpu(&device.without_gpu(), operands)
    })
}

fn check_outputs(results: impl IntoIterator<Item = Form>, outputs: &[ViewMut]) -> Result<()> {
    let mut count = 0;
    for result in results {
        outputs.get(count).map_or(Ok(()), |output| result.check_output(output.form()))?;
        count += 1;
    }
    ensure!(count == outputs.len(), Mismatch, "there are {count} results, but {} outputs", outputs.len());
    Ok(())
}

fn with_counts<'a, 'b>(
    operation: &impl WholeArrayOperation,
    mut operands: StagedOperands<'a, 'b>,
) -> StagedOperands<'a, 'b> {
    for output in 0..operands.outputs.len() {
        if let Some(count) = operation.count_of(output) {
            operands.set_length(output, OutputLength::CountedBy(count));
        }
    }
    operands
}
