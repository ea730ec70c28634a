//! `sort`, `argsort` and `sort_by_key`, as operations of a pipeline.

use super::description::{Sort, SortKind};
use crate::{
    error::Result,
    exec,
    ops::declare::{Cost, Declaration, Dependence, Domain, Effect, Invocation, Kind, Outcome, Parameter},
    tensor::Form,
};

/// The seconds of one CPU thread for each element and each halving of its line.
const CPU_LEVEL: f64 = 0.3e-9;

const AXIS: Parameter = Parameter::new(
    "axis",
    Kind::Number(Domain::INTEGER),
    "The axis to sort along; -1 is the last [default: all the elements, as one row]",
);

pub static SORT: Declaration = Declaration {
    name: "sort",
    summary: "The elements in ascending order along an axis, with NaN last",
    inputs: 1..=1,
    takes_numbers: false,
    parameters: &[AXIS],
    command: None,
    expand: |call| expand(call, SortKind::Keys),
};

pub static ARGSORT: Declaration = Declaration {
    name: "argsort",
    summary: "The i64 indices that sort along an axis. Equal elements keep their order",
    inputs: 1..=1,
    takes_numbers: false,
    parameters: &[AXIS],
    command: None,
    expand: |call| expand(call, SortKind::Indices),
};

pub static SORT_BY_KEY: Declaration = Declaration {
    name: "sort_by_key",
    summary: "The first input sorted along an axis, and the second input in the same order",
    inputs: 2..=2,
    takes_numbers: false,
    parameters: &[AXIS],
    command: None,
    expand: |call| expand(call, SortKind::Pairs),
};

/// Of sorting so many `elements`, in lines of `len`.
pub fn cost(elements: usize, len: usize) -> Cost {
    Cost::by_count(CPU_LEVEL * f64::from(len.max(2).ilog2()), elements)
}

fn expand(call: &mut Invocation, kind: SortKind) -> Result<Outcome> {
    let keys = call.inputs[0];
    let sort = Sort { kind, axis: call.axes("axis", keys.shape().len())?.map(|axes| axes[0]) };
    let inputs: Vec<Form> = call.inputs.iter().map(|input| input.form).collect();
    let forms: Vec<Form> = sort.forms(&inputs)?.collect();
    let cost = cost(keys.elements(), sort.lines(keys.shape()).len);
    let results = call.flow.work(call.inputs, &forms, cost, move |device, inputs, outputs| {
        exec::run_whole(device, &mut { sort }, inputs, outputs)
    });
    let indices = if kind == SortKind::Indices { forms[0].bytes() } else { 0 };
    call.flow.declare_scratch(inputs.iter().map(Form::bytes).sum::<usize>() + indices);

    let dependence = |own: usize| match sort.axis {
        None => Dependence::Whole,
        Some(axis) if axis == own => Dependence::Line { axis },
        Some(_) => Dependence::point(own),
    };
    let dependences = vec![(0..keys.shape().len()).map(dependence).collect(); inputs.len()];
    Ok(Outcome { results, dependences, effect: Effect::default() })
}
