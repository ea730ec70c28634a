//! `concatenate`, `stack`, `pad` and `roll`, for every interface.

use super::{
    join::Join,
    pad::{self, Widths},
    roll,
};
use crate::{
    error::{Result, ensure},
    ops::declare::{
        BORDER, CONSTANT, Cost, Declaration, Dependence, Domain, Effect, Invocation, Kind, Origin, Outcome,
        Parameter, TYPE, Value,
    },
    tensor::Form,
};
use std::iter;

const JOINING: &[Parameter] = &[
    Parameter::new(
        "axis",
        Kind::Number(Domain::INTEGER),
        "The result's axis along which the inputs follow one another",
    )
    .default("0"),
    TYPE.help("The result's type [default: the smallest that holds every input's values]"),
];

pub static CONCATENATE: Declaration = Declaration {
    name: "concatenate",
    summary: "The inputs, one after another along an axis that they have",
    inputs: 1..=usize::MAX,
    takes_numbers: false,
    parameters: JOINING,
    command: None,
    expand: |call| join(call, false),
};

pub static STACK: Declaration = Declaration {
    name: "stack",
    summary: "The inputs, one after another along a new axis",
    inputs: 1..=usize::MAX,
    takes_numbers: false,
    parameters: JOINING,
    command: None,
    expand: |call| join(call, true),
};

pub static PAD: Declaration = Declaration {
    name: "pad",
    summary: "The first input, with a border around it. A second input, a number or an array with no axes, is a constant border's value",
    inputs: 1..=2,
    takes_numbers: true,
    parameters: &[
        Parameter::new("before", Kind::PerAxis(Domain::INDEX), "The elements to add before each axis")
            .required(),
        Parameter::new(
            "after",
            Kind::PerAxis(Domain::INDEX),
            "The elements to add after each axis [default: as before]",
        ),
        BORDER.default("constant"),
        CONSTANT,
    ],
    command: None,
    expand: pad,
};

pub static ROLL: Declaration = Declaration {
    name: "roll",
    summary: "A cyclic shift along any axes",
    inputs: 1..=1,
    takes_numbers: false,
    parameters: &[Parameter::new(
        "shift",
        Kind::PerAxis(Domain::INTEGER),
        "How far the elements move along each axis",
    )
    .required()],
    command: None,
    expand: roll,
};

fn moved(result: Value, dependences: Vec<Vec<Dependence>>) -> Outcome {
    Outcome {
        results: vec![result],
        dependences,
        effect: Effect { origin: Origin::Moved, ..Effect::default() },
    }
}

/// For each axis: the result's own index if that axis `is_untouched`, and otherwise any.
fn along(is_untouched: impl Iterator<Item = bool>) -> Vec<Dependence> {
    let dependence = |(axis, is_kept)| if is_kept { Dependence::point(axis) } else { Dependence::Whole };
    is_untouched.enumerate().map(dependence).collect()
}

fn join(call: &mut Invocation, is_new: bool) -> Result<Outcome> {
    let (inputs, axes) = (call.inputs, call.inputs[0].shape().len() + usize::from(is_new));
    let join = Join { axis: call.axes("axis", axes)?.map_or(0, |axes| axes[0]), is_new };
    let common = join.result(&inputs.iter().map(|input| input.form).collect::<Vec<Form>>())?;
    let form = Form { dtype: call.parsed("type").unwrap_or(common.dtype), ..common };
    let cost = Cost::of_passes(1, form.shape.elements());
    let result = call.flow.pass(inputs, form, cost, move |device, parts, out| join.run(device, parts, out));
    let mut dependences = along((0..axes).map(|axis| axis != join.axis));
    if is_new {
        dependences.remove(join.axis);
    }
    Ok(moved(result, vec![dependences; inputs.len()]))
}

fn pad(call: &mut Invocation) -> Result<Outcome> {
    let (inputs, axes, border) =
        (call.inputs, call.inputs[0].shape().len(), call.border().unwrap_or_default());
    let before = call.per_axis("before", axes)?.unwrap_or_default();
    let after = call.per_axis("after", axes)?.unwrap_or_else(|| before.clone());
    let widths: Vec<Widths> =
        iter::zip(before, after).map(|(before, after)| [before as usize, after as usize]).collect();
    ensure!(
        inputs.get(1).is_none_or(|value| value.shape().is_empty() && border.fill().is_some()),
        InvalidArgument,
        "a second input must have no axes, and needs a constant border"
    );
    ensure!(!inputs[0].is_number(), InvalidArgument, "the first input of pad is an array, and not a number");
    let form = pad::result(inputs[0].form, &widths, border)?;
    let mut dependences = vec![along(widths.iter().map(|&pair| pair == [0, 0]))];
    dependences.resize(inputs.len(), Vec::new());
    let cost = Cost::of_passes(1, form.shape.elements());
    let result = call.flow.pass(inputs, form, cost, move |device, inputs, out| {
        pad::run(device, inputs[0], &widths, (border, inputs.get(1).copied()), out)
    });
    Ok(moved(result, dependences))
}

fn roll(call: &mut Invocation) -> Result<Outcome> {
    let input = call.inputs[0];
    let shifts: Vec<isize> = call
        .per_axis("shift", input.shape().len())?
        .into_iter()
        .flatten()
        .map(|shift| shift as isize)
        .collect();
    let dependences = along(shifts.iter().map(|&shift| shift == 0));
    let cost = Cost::of_passes(1, input.elements());
    let result = call.flow.pass(&[input], input.form, cost, move |device, inputs, out| {
        roll::run(device, inputs[0], &shifts, out)
    });
    Ok(moved(result, vec![dependences]))
}
