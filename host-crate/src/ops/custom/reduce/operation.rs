//! The checks of a call, and the copies of operands that a kernel cannot take where they lie.

use super::{pass::Reduction, passes};
use crate::{
    error::{ErrorKind, Result, ensure},
    exec::{Temporary, copy},
    ops::{
        custom::{
            bound::Bound,
            call::{Call, Kind},
            description::Role,
            instance::Instance,
            item::ItemType,
            settings::{Setting, Settings},
            spec::PARTIAL_BYTES,
            traversal::staged_bytes,
        },
        declare::Dependence,
        reduce::Axes,
    },
    tensor::{Form, Shape, View, ViewMut},
};
use std::cmp::Reverse;

/// The most results whose partial results are kept on the GPU while the pieces of a host input stream through it.
const MOST_CARRIED: usize = 1 << 16;

pub struct Reduce;

impl Kind for Reduce {
    fn results(&self, call: &Call, inputs: &[Form]) -> Result<Vec<Form>> {
        let ([_, partial], [places, _]) =
            (types(call.instance), result_places(call.instance, call.settings, inputs[0])?);
        ensure!(
            partial.bytes() <= PARTIAL_BYTES,
            TooLarge,
            "a partial result has up to {PARTIAL_BYTES} bytes"
        );
        call.results_at(&places)
    }

    fn settings(&self, _: &Instance) -> Vec<Setting> {
        vec![Setting::Axes]
    }

    fn dependences(&self, call: &Call, inputs: &[Form]) -> Result<Option<Vec<Vec<Dependence>>>> {
        let places = input_places(call.instance, inputs[0])?;
        let reduced = axes(call.settings).of(&places)?;
        let are_kept = reduced.result.len() == places.len();
        let mut dependences = vec![Dependence::Whole; inputs[0].shape.len()];
        for (nth, axis) in (0..places.len()).filter(|&axis| !reduced.set.has(axis)).enumerate() {
            dependences[axis] = Dependence::point(if are_kept { axis } else { nth });
        }
        Ok(Some(vec![dependences]))
    }

    unsafe fn run(&self, kernel: &Bound, inputs: &[View], outputs: &mut [ViewMut]) -> Result<()> {
        let ([item, partial], input, output) = (types(kernel.instance), inputs[0], outputs[0].alias());
        if output.is_empty() {
            return Ok(());
        }
        let [places, with_ones] = result_places(kernel.instance, kernel.settings, input.form())?;
        let output = output.reshape([&with_ones, &output.shape()[places.len()..]].concat())?;
        let (input, output) = in_memory_order(with_ones.len(), input, output)?;
        let reduction = Reduction { kernel, item, partial, of_partials: false };
        // SAFETY: as the caller says.
        unsafe {
            if kernel.device.gpu_side().is_some() && !input.region.is_on_gpu() {
                stream(reduction, staged_bytes(input.form().bytes()), input, output)
            } else {
                stage(reduction, input, output)
            }
        }
    }
}

/// Of an item, and of a partial result.
fn types(instance: &Instance) -> [ItemType; 2] {
    [Role::Operand, Role::Result]
        .map(|role| instance.with_role(role).next().expect("a reduction has both").item)
}

fn input_places(instance: &Instance, input: Form) -> Result<Shape> {
    instance.inputs().next().expect("a reduction has an input").places(input)
}

fn axes(settings: &Settings) -> Axes {
    settings.axes.unwrap_or((..).into())
}

/// The shape of the results as the caller gets them, and with a length of 1 for each reduced axis.
fn result_places(instance: &Instance, settings: &Settings, input: Form) -> Result<[Shape; 2]> {
    let places = input_places(instance, input)?;
    let reduced = axes(settings).of(&places)?;
    ensure!(
        reduced.len > 0,
        Empty,
        "the input has no elements to merge: its items have the shape {places:?}"
    );
    Ok([reduced.result, reduced.with_ones])
}

/// Both operands with their first `axes` axes permuted, if that makes the input contiguous, as it does a transposed array.
fn in_memory_order<'a>(axes: usize, input: View<'a>, output: View<'a>) -> Result<(View<'a>, View<'a>)> {
    if input.is_contiguous() {
        return Ok((input, output));
    }
    let mut order: Vec<usize> = (0..axes).collect();
    order.sort_by_key(|&axis| Reverse(input.strides()[axis]));
    let permuted =
        |view: View<'a>| view.permute(Vec::from_iter(order.iter().copied().chain(axes..view.shape().len())));
    Ok(if permuted(input)?.is_contiguous() { (permuted(input)?, permuted(output)?) } else { (input, output) })
}

/// Reduces a host input on a GPU. The input is halved until a piece has at most `most_bytes`, and fits the free memory. The
/// halves of a reduced axis give two sets of partial results, which the GPU merges.
///
/// # Safety
///
/// As for [`stage`].
unsafe fn stream(reduction: Reduction, most_bytes: usize, input: View, output: View) -> Result<()> {
    let places = &input.shape()[..input.shape().len() - reduction.item.axes.len()];
    let results = &output.shape()[..places.len()];
    let lengths = if results.iter().product::<usize>() > MOST_CARRIED { results } else { places };
    let axis = lengths.iter().position(|&len| len > 1);
    let result_bytes = output.form().bytes();
    if axis.is_none() || input.form().bytes().max(result_bytes) <= most_bytes {
        // SAFETY: as the caller says.
        match unsafe { stage(reduction, input, output) } {
            Err(error) if axis.is_some() && error.kind() == ErrorKind::OutOfMemory => {}
            outcome => return outcome,
        }
    }

    let axis = axis.unwrap_or(0);
    let halves = [0..places[axis] / 2, places[axis] / 2..places[axis]];
    // SAFETY: each half has its own part of the output, or of the partial results.
    let half = |nth: usize, output: View| unsafe {
        stream(reduction, most_bytes, input.slice(axis, halves[nth].clone())?, output)
    };
    if results[axis] > 1 {
        return (0..2).try_for_each(|nth| half(nth, output.slice(axis, halves[nth].clone())?));
    }
    let mut shape = output.shape().to_vec();
    shape[axis] = 2;
    let mut partials =
        Temporary::on_gpu(reduction.kernel.device, Form { dtype: output.dtype, shape: Shape::new(&shape)? })?;
    (0..2).try_for_each(|nth| half(nth, partials.view_mut().alias().slice(axis, nth..=nth)?))?;
    // SAFETY: as the caller says.
    unsafe { stage(reduction.merging(), partials.view(), output) }
}

/// Reduces operands that lie anywhere, through contiguous copies on the device where those are needed.
///
/// # Safety
///
/// The device has admitted the operands, and `output` is borrowed exclusively. Their shapes are as [`passes::reduce`] says.
unsafe fn stage(reduction: Reduction, input: View, output: View) -> Result<()> {
    let (device, is_gpu) = (reduction.kernel.device, reduction.kernel.device.gpu_side().is_some());
    let stand_in = |view: &View, item: ItemType| match (view.is_contiguous(), is_gpu) {
        (true, false) => Ok(None),
        (false, false) => Temporary::on_host(view.form()).map(Some),
        (true, true) if view.region.is_on_gpu() && item.is_aligned_in(view) => Ok(None),
        (_, true) => Temporary::on_gpu(device, view.form()).map(Some),
    };
    let mut source = stand_in(&input, reduction.source())?;
    let mut results = if is_gpu && !output.region.is_on_gpu() && output.form().bytes() <= PARTIAL_BYTES {
        // The kernel writes a small result straight to pinned memory, which saves the latency of a download.
        Some(device.on_gpu(|gpu| Temporary::pinned(gpu, output.form()))?)
    } else {
        stand_in(&output, reduction.partial)?
    };
    source.iter_mut().try_for_each(|source| copy(device, input, source.view_mut()))?;
    let target = results.as_mut().map_or(output, |results| results.view_mut().alias());
    // SAFETY: each operand is as the caller says, or is a copy on the device.
    unsafe {
        passes::reduce(reduction, source.as_ref().map_or(input, Temporary::view), target)?;
        results.iter().try_for_each(|results| copy(device, results.view(), output.assume_exclusive()?))
    }
}
