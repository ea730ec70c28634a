//! Checks a call's operands, packs those that need it, and hands the job to a device.

use super::{
    on_cpu, on_gpu,
    operation::{Operation, Summary, Writes},
    pitched::{Job, PitchedArray},
    summaries,
};
use crate::{
    error::{ErrorKind, Result},
    exec::{
        overlap::{check_apart, check_outputs_apart},
        repack::{Temporary, copy},
    },
    runtime::{Access, Device},
    tensor::{Form, Slice, Tensor, View, ViewMut},
};

/// Runs `operation`, with a new tensor for its one output.
pub fn produce<const N: usize>(
    device: &Device,
    operation: &impl Operation<N>,
    inputs: [View; N],
) -> Result<Tensor> {
    let [form] = output_forms(operation, &inputs)?;
    let mut result = Tensor::unfilled(device, form)?;
    run(device, operation, inputs, result.view_mut()?)?;
    Ok(result)
}

/// Runs `operation` into its one output.
pub fn run<const N: usize>(
    device: &Device,
    operation: &impl Operation<N>,
    inputs: [View; N],
    output: ViewMut,
) -> Result<()> {
    run_many(device, operation, inputs, [output])
}

/// Runs `operation` into `outputs`, each of which may lie anywhere. Every check comes before anything is written.
pub fn run_many<const N: usize, const M: usize>(
    device: &Device,
    operation: &impl Operation<N, M>,
    mut inputs: [View; N],
    mut outputs: [ViewMut; M],
) -> Result<()> {
    for (form, output) in output_forms(operation, &inputs)?.iter().zip(&outputs) {
        form.check_output(output.form())?;
    }
    for input in &mut inputs {
        input.region = device.admit(input.region, Access::Read)?;
        if let Writes::OwnRows = operation.writes() {
            let may_be_same = operation.works_in_place();
            outputs.iter().try_for_each(|output| check_apart(input, &output.alias(), may_be_same))?;
        }
    }
    for output in &mut outputs {
        output.region = device.admit(output.region, Access::Write)?;
    }
    check_outputs_apart(&outputs)?;
    if outputs[0].is_empty() {
        return Ok(());
    }
    run_checked(device, operation, &inputs, &mut outputs)
}

fn output_forms<const N: usize, const M: usize>(
    operation: &impl Operation<N, M>,
    inputs: &[View; N],
) -> Result<[Form; M]> {
    let mut forms = [operation.result(inputs)?; M];
    for output in 1..M {
        forms[output] = operation.further_result(output, forms[0]);
    }
    Ok(forms)
}

/// Dispatches the job. If the operation cannot take some operand where it lies, a temporary replaces that operand, and
/// this function calls itself. The temporaries thus live on the call stack, and the usual call allocates nothing.
fn run_checked<const N: usize, const M: usize>(
    device: &Device,
    operation: &impl Operation<N, M>,
    inputs: &[View; N],
    outputs: &mut [ViewMut; M],
) -> Result<()> {
    let writes = operation.writes();
    let adds_on_gpu = matches!(writes, Writes::Totals) && device.gpu_side().is_some();
    let mut pitched_outputs = [PitchedArray::flat(outputs[0].region.part(0, 0), 1); M];
    for index in 0..M {
        let output = outputs[index].alias();
        let axes_in_row =
            if let Writes::OwnRows = writes { operation.axes_in_row(output.shape().len()) } else { None };
        let mut temporary = match as_pitched(&output, axes_in_row) {
            _ if adds_on_gpu && !output.region.is_on_gpu() => Temporary::on_gpu(device, output.form())?,
            None => Temporary::beside(device, &output)?,
            Some(pitched) => {
                pitched_outputs[index] = pitched;
                continue;
            }
        };
        let mut replaced = outputs.each_mut().map(ViewMut::reborrow);
        replaced[index] = temporary.view_mut();
        run_checked(device, operation, inputs, &mut replaced)?;
        return copy(device, temporary.view(), outputs[index].reborrow());
    }

    let is_empty = inputs.first().is_some_and(View::is_empty);
    let mut pitched_inputs = [pitched_outputs[0]; N];
    for (index, input) in inputs.iter().enumerate().filter(|_| !is_empty) {
        let Some(pitched) = as_pitched(input, operation.axes_in_row(input.shape().len())) else {
            let mut packed = Temporary::beside(device, input)?;
            copy(device, *input, packed.view_mut())?;
            let inputs = inputs.map(|other| if other.is_same(input) { packed.view() } else { other });
            return run_checked(device, operation, &inputs, outputs);
        };
        pitched_inputs[index] = pitched;
    }

    if let Writes::Totals = writes {
        // SAFETY: a `ViewMut` is an exclusive borrow, and totals lie on the device that adds to them.
        pitched_outputs.iter().try_for_each(|totals| unsafe { device.clear_bytes(totals.region) })?;
    }
    let merged = if is_empty {
        let Writes::Summary(merge) = writes else { return Ok(()) };
        Some(summaries::merge(merge, &[], 0)?)
    } else {
        let form = inputs.first().map_or_else(|| outputs[0].form(), View::form);
        let job = Job { form, inputs: pitched_inputs, outputs: pitched_outputs, cpu: device.cpu_side() };
        // SAFETY: the device has admitted the operands, and a `ViewMut` is an exclusive borrow.
        unsafe { dispatch(device, operation, &job)? }
    };
    merged.iter().flatten().zip(outputs).try_for_each(|(summary, output)| {
        copy(device, View::contiguous(Slice::from(summary).region, output.form()), output.reborrow())
    })
}

/// Returns the merged summaries, if they are still to be stored in the outputs.
///
/// # Safety
///
/// The device has admitted the operands, and the outputs are borrowed exclusively.
unsafe fn dispatch<const N: usize, const M: usize>(
    device: &Device,
    operation: &impl Operation<N, M>,
    job: &Job<N, M>,
) -> Result<Option<[Summary; M]>> {
    let writes = operation.writes();
    // SAFETY: as the caller says, and the CPU only gets operands that are idle host memory.
    let on_cpu = |job: &Job<N, M>| unsafe { on_cpu::run(&operation.on_cpu(job.cpu, job), job, writes) };
    if device.gpu_side().is_none() {
        return on_cpu(job);
    }
    // SAFETY: as the caller says.
    let outcome = device.on_gpu(|gpu| unsafe { on_gpu::run(gpu, &operation.on_gpu(gpu, job)?, job, writes) });
    // A band has whole rows and their halo, so a long row, a large slice or a table of weights may not fit the GPU at all.
    // The CPU can start again unless the GPU may have overwritten an input.
    let may_fall_back = || {
        let is_output = |input: &PitchedArray| {
            job.outputs.iter().any(|output| output.region.pointer == input.region.pointer)
        };
        let has_rows = operation.axes_in_row(job.form.shape.len()).is_some();
        has_rows && job.is_on_host() && !job.inputs.iter().any(is_output)
    };
    match outcome {
        Err(why) if why.kind() == ErrorKind::OutOfMemory && may_fall_back() => {
            on_cpu(&job.settled(|_| true)?)
        }
        outcome => outcome,
    }
}

/// `view` as a pitched array, unless its strides do not allow that.
fn as_pitched<'a>(view: &View<'a>, axes_in_row: Option<usize>) -> Option<PitchedArray<'a>> {
    match axes_in_row {
        Some(axes_in_row) => PitchedArray::new(view, axes_in_row),
        None => view.is_contiguous().then(|| PitchedArray::flat(view.span(), view.dtype.size())),
    }
}
