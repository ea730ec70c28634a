//! Checks a call's operands, and readies them for a device.

use super::{
    on_cpu, on_gpu,
    operation::{Operation, Writes},
    repack::{copy, temporary_beside},
    stack::{Job, Stack},
};
use crate::{
    error::{Result, ensure},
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
        // Borrows keep our own memory apart, but another library's pointers may overlap.
        if input.region.is_foreign() || output.region.is_foreign() {
            check_apart(operation, input, &output.alias())?;
        }
    }
    output.region = device.admit(output.region, Access::Write)?;
    if output.is_empty() {
        return Ok(());
    }
    run_checked(device, operation, &inputs, &mut output)
}

/// Refuses an overlap that would give a wrong result, where it is sure.
fn check_apart<const N: usize>(operation: &impl Operation<N>, input: &View, output: &View) -> Result<()> {
    if !matches!(operation.writes(), Writes::OwnRows) {
        return Ok(());
    }
    let (read, written) = (input.span(), output.span());
    let spans_meet = read.address().max(written.address())
        < (read.address() + read.bytes as u64).min(written.address() + written.bytes as u64);
    let surely_meet = read.pointer == written.pointer || input.is_contiguous() && output.is_contiguous();
    let is_in_place = read.pointer == written.pointer && read.bytes == written.bytes;
    ensure!(
        !(spans_meet && surely_meet) || is_in_place && operation.works_in_place(),
        InvalidArgument,
        "the output overlaps an input; give it memory of its own"
    );
    Ok(())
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
        let mut totals = Tensor::unfilled(device, output.form())?;
        run_checked(device, operation, inputs, &mut totals.view_mut()?)?;
        return copy(device, totals.view(), output.into_view_mut()?);
    }
    let Some(output_stack) = Stack::new(&output.alias(), in_output_row) else {
        let mut packed = temporary_beside(device, &output.alias())?;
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
        let Some(stack) = Stack::new(input, operation.axes_in_row(input.shape().len())) else {
            let mut packed = temporary_beside(device, input)?;
            copy(device, *input, packed.view_mut())?;
            let is_replaced = |other: &View| {
                (other.origin(), other.dtype, other.geometry) == (input.origin(), input.dtype, input.geometry)
            };
            let inputs = inputs.map(|other| if is_replaced(&other) { packed.view() } else { other });
            return run_checked(device, operation, &inputs, output);
        };
        stacks[index] = stack;
    }

    let job = Job { form: inputs[0].form(), inputs: stacks, output: output_stack };
    let cpu = device.cpu_side();
    // SAFETY: the device has admitted the operands, and a `ViewMut` is an exclusive borrow.
    let answer = unsafe {
        if device.gpu_side().is_some() {
            device.on_gpu(|gpu| on_gpu::run(gpu, cpu, &operation.on_gpu(gpu, &job)?, &job, writes))?
        } else {
            on_cpu::run(cpu, &operation.on_cpu(cpu, &job), &job, writes)?
        }
    };
    answer.map_or(Ok(()), |bits| store(device, bits, output))
}

/// Writes the low bits of `bits` to the one element of `output`.
fn store(device: &Device, bits: u64, output: &mut ViewMut) -> Result<()> {
    let word = [bits.to_le()];
    copy(device, View::contiguous(Slice::from(&word).region, output.form()), output.into_view_mut()?)
}
