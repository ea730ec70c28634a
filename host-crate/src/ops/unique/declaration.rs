//! `unique`, as an operation of a pipeline.

use super::description::UniqueRequest;
use crate::{
    error::Result,
    exec,
    ops::{
        declare::{Declaration, Domain, Invocation, Kind, Outcome, Parameter},
        sort,
    },
    tensor::Form,
};

pub static UNIQUE: Declaration = Declaration {
    name: "unique",
    summary: "The distinct elements in order, then each optional result that is asked for, and their number as an i64",
    inputs: 1..=1,
    takes_numbers: false,
    parameters: &[
        Parameter::new(
            "capacity",
            Kind::Number(Domain::INDEX),
            "The most distinct elements that are written. Further ones are only counted [default: as many as there can be]",
        ),
        Parameter::new("indices", Kind::Flag, "Also give the flat index at which each first occurs"),
        Parameter::new("inverse", Kind::Flag, "Also give each input element's index among the distinct ones"),
        Parameter::new("counts", Kind::Flag, "Also give how often each occurs"),
    ],
    command: None,
    expand,
};

fn expand(call: &mut Invocation) -> Result<Outcome> {
    let x = call.inputs[0];
    let request = UniqueRequest {
        capacity: call.number("capacity").map_or(UniqueRequest::worst_case(x.form), |len| len as usize),
        has_indices: call.flag("indices"),
        has_inverse: call.flag("inverse"),
        has_counts: call.flag("counts"),
    };
    let forms: Vec<Form> = request.forms(x.form).collect();
    let mut results = call.flow.work(
        &[x],
        &forms,
        sort::cost(x.elements(), x.elements()),
        move |device, inputs, outputs| exec::run_whole(device, &mut { request }, inputs, outputs),
    );
    let indices = if request.needs_order() { x.elements() * size_of::<i64>() } else { 0 };
    call.flow.declare_scratch(2 * (x.form.bytes() + indices));
    for output in 0..results.len() {
        results[output].length = request.length_of(output).map(|length| results[length].index);
    }
    Ok(Outcome::of_whole(results, call.inputs))
}
