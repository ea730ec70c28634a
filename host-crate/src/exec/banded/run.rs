//! Checks a call's operands, and readies them for a device.

use super::{
    on_cpu, on_gpu,
    operation::{Operation, Summary, Writes},
    pitched::{Job, PitchedArray},
};
use crate::{
    error::{ErrorKind, Result},
    exec::{
        overlap::check_apart,
        repack::{Temporary, copy},
    },
    runtime::{Access, Device},
    tensor::{IntoViewMut, Slice, Tensor, View, ViewMut},
};

/// Runs `operation`, with a new tensor for its result.
pub fn produce<const N: usize>(
    device: &Device,
    operation: &impl Operation<N>,
    inputs: [View; N],
) -> Result<Tensor> {
    let mut result = Tensor::unfilled(device, operation.result(&inputs)?)?;
    run(device, operation, inputs, result.view_mut()?)?;
    Ok(result)
}

/// Runs `operation`. Every check comes before anything is written.
pub fn run<const N: usize>(
    device: &Device,
    operation: &impl Operation<N>,
    mut inputs: [View; N],
    mut output: ViewMut,
) -> Result<()> {
    operation.result(&inputs)?.check_output(output.form())?;
    for input in &mut inputs {
        input.region = device.admit(input.region, Access::Read)?;
        if let Writes::OwnRows = operation.writes() {
            check_apart(input, &output.alias(), operation.works_in_place())?;
        }
    }
    output.region = device.admit(output.region, Access::Write)?;
    if output.is_empty() {
        return Ok(());
    }
    run_checked(device, operation, &inputs, &mut output)
}

/// Replaces one operand at a time that the operation cannot take as it lies, and then dispatches.
fn run_checked<const N: usize>(
    device: &Device,
    operation: &impl Operation<N>,
    inputs: &[View; N],
    output: &mut ViewMut,
) -> Result<()> {
    let writes = operation.writes();
    let in_output_row =
        if let Writes::OwnRows = writes { operation.axes_in_row(output.shape().len()) } else { None };
    let adds_on_gpu = matches!(writes, Writes::Totals) && device.gpu_side().is_some();
    if adds_on_gpu && !output.region.is_on_gpu() {
        let mut totals = Temporary::on_gpu(device, output.form())?;
        run_checked(device, operation, inputs, &mut totals.view_mut())?;
        return copy(device, totals.view(), output.into_view_mut()?);
    }
    let Some(output_stack) = stack_of(operation, N, &output.alias(), in_output_row) else {
        let mut packed = Temporary::beside(device, &output.alias())?;
        run_checked(device, operation, inputs, &mut packed.view_mut())?;
        return copy(device, packed.view(), output.into_view_mut()?);
    };
    if let Writes::Totals = writes {
        // SAFETY: a `ViewMut` is an exclusive borrow, and totals lie on the device that adds to them.
        unsafe { device.clear_bytes(output_stack.region)? };
    }
    if inputs[0].is_empty() {
        let Writes::Summary(merge) = writes else { return Ok(()) };
        return store(device, merge.merge(&[], 0)?, output);
    }

    let mut stacks = [output_stack; N];
    for (index, input) in inputs.iter().enumerate() {
        let Some(stack) = stack_of(operation, index, input, operation.axes_in_row(input.shape().len()))
        else {
            let mut packed = Temporary::beside(device, input)?;
            copy(device, *input, packed.view_mut())?;
            let inputs = inputs.map(|other| if other.is_same(input) { packed.view() } else { other });
            return run_checked(device, operation, &inputs, output);
        };
        stacks[index] = stack;
    }

    let job = Job { form: inputs[0].form(), inputs: stacks, outputs: [output_stack], cpu: device.cpu_side() };
    // SAFETY: the device has admitted the operands, and a `ViewMut` is an exclusive borrow.
    let merged = unsafe { dispatch(device, operation, &job)? };
    merged.map_or(Ok(()), |merged| store(device, merged, output))
}

/// Returns the merged summaries, if the output is still to be stored from them.
///
/// # Safety
///
/// The device has admitted the operands, and the output is borrowed exclusively.
unsafe fn dispatch<const N: usize>(
    device: &Device,
    operation: &impl Operation<N>,
    job: &Job<N>,
) -> Result<Option<Summary>> {
    let writes = operation.writes();
    // SAFETY: as the caller says, and the CPU only gets operands that are idle host memory.
    let on_cpu = |job: &Job<N>| unsafe { on_cpu::run(&operation.on_cpu(job.cpu, job), job, writes) };
    if device.gpu_side().is_none() {
        return on_cpu(job);
    }
    // SAFETY: as the caller says.
    let outcome = device.on_gpu(|gpu| unsafe { on_gpu::run(gpu, &operation.on_gpu(gpu, job)?, job, writes) });
    // A band has whole rows and their halo, so a long row, a large slice or a table of weights may not fit the GPU at all.
    let may_start_again = || {
        let is_in_place =
            job.inputs.iter().any(|input| input.region.pointer == job.outputs[0].region.pointer);
        let has_rows = operation.axes_in_row(job.form.shape.len()).is_some();
        has_rows && job.is_on_host() && !is_in_place
    };
    match outcome {
        Err(why) if why.kind() == ErrorKind::OutOfMemory && may_start_again() => {
            on_cpu(&job.settled(|_| true)?)
        }
        outcome => outcome,
    }
}

/// `view`, which is operand number `operand`, as rows, unless its strides do not allow that.
fn stack_of<'a, const N: usize>(
    operation: &impl Operation<N>,
    operand: usize,
    view: &View<'a>,
    axes_in_row: Option<usize>,
) -> Option<PitchedArray<'a>> {
    let stack = PitchedArray::new(view, axes_in_row)?;
    let regrouped = || PitchedArray::line(stack.region, stack.row_bytes * operation.elements_in_row(operand));
    Some(if axes_in_row.is_none() { regrouped() } else { stack })
}

/// Fills `output` with the first bytes of `merged`.
fn store(device: &Device, merged: Summary, output: &mut ViewMut) -> Result<()> {
    copy(device, View::contiguous(Slice::from(&merged).region, output.form()), output.into_view_mut()?)
}
