//! `scatter` and `scatter_masked`, as operations of a pipeline.

use super::{
    indexed,
    masked::{self, MaskedAxes},
    operands::check_broadcast,
};
use crate::{
    error::Result,
    exec,
    ops::{
        declare::{Conduct, Cost, Declaration, Domain, Invocation, Kind, Outcome, Parameter},
        gather::{ALONG, AXES, ERROR_AXES, MODE, POSITION, indexing_of},
    },
    runtime::Device,
    tensor::{MAX_AXES, View, ViewMut},
};

pub static SCATTER: Declaration = Declaration {
    name: "scatter",
    summary: "The first input, with the second at the places that the other inputs, which are integers, name",
    inputs: 3..=2 + MAX_AXES,
    takes_numbers: true,
    parameters: &[AXES, ALONG, POSITION, MODE, ERROR_AXES],
    command: None,
    expand: |call| {
        let (indexing, indices) = (indexing_of(call)?, call.inputs[2..].iter().map(|index| index.form));
        let selection = indexing.selection(call.inputs[0].form.shape, indices)?;
        check_broadcast(call.inputs[1].shape(), selection.shape)?;
        Ok(update(call, selection.shape.elements(), move |device, values, indices, out| {
            indexed::scatter(device, &indexing, indices, values, out, true)
        }))
    },
};

pub static SCATTER_MASKED: Declaration = Declaration {
    name: "scatter_masked",
    summary: "NumPy's a after a[c] = b, for a mask c",
    inputs: 3..=3,
    takes_numbers: true,
    parameters: &[Parameter::new("axis", Kind::Number(Domain::INDEX), "The first axis that the mask covers")
        .default("0")],
    command: None,
    expand: |call| {
        let (array, axis) = (call.inputs[0], call.number("axis").unwrap_or_default() as usize);
        MaskedAxes::new(array.form.shape, call.inputs[2].shape(), axis)?.count_of(call.inputs[1].shape())?;
        Ok(update(call, array.elements(), move |device, values, mask, out| {
            masked::scatter(device, mask[0], axis, values, out)
        }))
    },
};

/// Adds a node whose result starts as the call's first input, and in which `write` changes up to so many `elements`. `write` is given
/// the second input, and then the rest. If the result's memory is the first input's, nothing is copied.
fn update(
    call: &mut Invocation,
    elements: usize,
    write: impl Fn(&Device, View, &[View], ViewMut) -> Result<()> + Send + Sync + 'static,
) -> Outcome {
    let cost = Cost::of_passes(2, elements);
    let result = call.flow.pass(call.inputs, call.inputs[0].form, cost, move |device, inputs, mut out| {
        if !inputs[0].is_same(&out.alias()) {
            inputs.iter().try_for_each(|input| exec::check_apart(input, &out.alias(), false))?;
            exec::copy(device, inputs[0], out.reborrow())?;
        }
        write(device, inputs[1], &inputs[2..], out)
    });
    call.flow.declare_conduct(Conduct {
        checks_inputs: true,
        updates_first_input: true,
        ..Conduct::default()
    });
    Outcome::of_whole(vec![result], call.inputs)
}
