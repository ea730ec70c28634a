//! `gather`, as an operation of a pipeline, and the parameters that `scatter` shares with it.

use super::{
    indexing::{IndexKind, Indexing},
    operation::Gather,
    spec::IndexMode,
};
use crate::{
    error::{Result, ensure},
    exec,
    ops::declare::{
        Conduct, Cost, Declaration, Dependence, Domain, Effect, Invocation, Kind, Origin, Outcome, Parameter,
        Value,
    },
    tensor::{Form, MAX_AXES},
};
use std::iter;

/// An element at an index costs the CPU about as much as this many passes over memory.
const PASSES: usize = 4;

pub const AXES: Parameter = Parameter::new(
    "axes",
    Kind::Numbers(Domain::INTEGER),
    "The axis that each index array indexes; -1 is the last [default: one array, which counts all the elements]",
);
pub const ALONG: Parameter = Parameter::new(
    "along",
    Kind::Flag,
    "Each line along the one axis has its own indices, as in NumPy's take_along_axis",
);
pub const POSITION: Parameter = Parameter::new(
    "position",
    Kind::Number(Domain::INDEX),
    "How many of the other axes come before the indices' shape [default: as in NumPy]",
);
pub const MODE: Parameter = Parameter::new(
    "mode",
    Kind::Choice(&[
        ("raise", "Counts from the end if it is negative, and else is an error. The call waits for the GPU"),
        ("wrap", "Is taken modulo the length"),
        ("clip", "Is clamped to the axis"),
    ]),
    "What an index outside its axis means",
)
.default("raise");
pub const ERROR_AXES: Parameter = Parameter::new(
    "error_axes",
    Kind::Numbers(Domain::INDEX),
    "The numbers by which an error names the axes, for a view of the caller's array [default: `axes`]",
);

pub static GATHER: Declaration = Declaration {
    name: "gather",
    summary: "The elements of the first input that the other inputs, which are integers, name",
    inputs: 2..=1 + MAX_AXES,
    takes_numbers: false,
    parameters: &[AXES, ALONG, POSITION, MODE, ERROR_AXES],
    command: None,
    expand,
};

/// The call's first input is the array.
pub fn indexing_of(call: &Invocation) -> Result<Indexing> {
    let position = call.number("position").map(|position| position as usize);
    let axes = call.axes("axes", call.inputs[0].shape().len())?.unwrap_or_default();
    ensure!(!call.flag("along") || axes.len() == 1, InvalidArgument, "`along` needs one axis in `axes`");
    let kind = match axes[..] {
        [] => IndexKind::Flat,
        [axis] if call.flag("along") => IndexKind::Along(axis),
        _ => IndexKind::Axes { axes: axes.into(), position },
    };
    let mode = match call.text("mode") {
        Some("wrap") => IndexMode::Wrap,
        Some("clip") => IndexMode::Clip,
        _ => IndexMode::Raise,
    };
    Ok(Indexing { kind, mode, error_axes: call.sizes("error_axes") })
}

fn expand(call: &mut Invocation) -> Result<Outcome> {
    let (array, indices, indexing) = (call.inputs[0], &call.inputs[1..], indexing_of(call)?);
    let selection = indexing.selection(array.form.shape, indices.iter().map(|index| index.form))?;
    let form = Form { shape: selection.shape, ..array.form };
    let cost = Cost::of_passes(PASSES, form.shape.elements());
    let results = call.flow.work(call.inputs, &[form], cost, move |device, inputs, outputs| {
        exec::run_whole(device, &mut Gather(&indexing), inputs, outputs)
    });
    call.flow.declare_conduct(Conduct { checks_inputs: true, ..Conduct::default() });

    let of_array = (0..array.shape().len()).map(|axis| {
        selection
            .array_axes
            .iter()
            .position(|&own| own == Some(axis))
            .map_or(Dependence::Whole, Dependence::point)
    });
    let of_index = |index: &Value| {
        Dependence::broadcast(*index, &form.shape[..selection.position + selection.index_shape.len()])
    };
    let dependences = iter::once(of_array.collect()).chain(indices.iter().map(of_index)).collect();
    Ok(Outcome { results, dependences, effect: Effect { origin: Origin::Selected, ..Effect::default() } })
}
