//! `count_nonzero`, `argwhere` and `compress`, as operations of a pipeline. None of them waits for the GPU.

use super::{description::Compaction, operation};
use crate::{
    error::Result,
    ops::declare::{Cost, Declaration, Domain, Invocation, Kind, Outcome, Parameter, Value},
    spec::number::DType,
    tensor::Form,
};

const CAPACITY: Parameter = Parameter::new(
    "capacity",
    Kind::Number(Domain::INDEX),
    "The most rows of the result. Further rows are counted, but not written [default: one for each element of the mask]",
);

pub static COUNT_NONZERO: Declaration = Declaration {
    name: "count_nonzero",
    summary: "How many elements are not 0, as an i64",
    inputs: 1..=1,
    takes_numbers: false,
    parameters: &[],
    command: None,
    expand: |call| expand(call, |_| Compaction::Count),
};

pub static ARGWHERE: Declaration = Declaration {
    name: "argwhere",
    summary: "A row of i64 indices for each element that is not 0, and the number of rows as an i64",
    inputs: 1..=1,
    takes_numbers: false,
    parameters: &[
        CAPACITY,
        Parameter::new(
            "flat",
            Kind::Flag,
            "One index in the place of each row, which counts all the elements",
        ),
    ],
    command: None,
    expand: |call| match call.flag("flat") {
        true => expand(call, |capacity| Compaction::FlatIndices { capacity }),
        false => expand(call, |capacity| Compaction::Indices { capacity }),
    },
};

pub static COMPRESS: Declaration = Declaration {
    name: "compress",
    summary: "NumPy's a[b] for a mask b, and the number of rows as an i64",
    inputs: 2..=2,
    takes_numbers: false,
    parameters: &[CAPACITY],
    command: None,
    expand: |call| expand(call, |capacity| Compaction::Rows { capacity }),
};

/// The mask is the call's last input.
fn expand(call: &mut Invocation, with_capacity: fn(usize) -> Compaction) -> Result<Outcome> {
    let mut inputs: Vec<Value> = call.inputs.iter().rev().copied().collect();
    let compaction =
        with_capacity(call.number("capacity").map_or(inputs[0].elements(), |rows| rows as usize));
    // As a node, the conversion joins the kernel that computes the mask. A count leaves it to `run`, since the CPU needs none.
    if inputs[0].dtype().size() > 1 && !matches!(compaction, Compaction::Count) {
        inputs[0] = call.flow.converted(inputs[0], DType::Bool)?;
    }
    let forms = compaction.forms(&inputs.iter().map(|input| input.form).collect::<Vec<Form>>())?;
    let cost = Cost::of_passes(1, inputs.iter().map(Value::elements).sum());
    let mut results = call.flow.work(&inputs, &forms, cost, move |device, inputs, outputs| {
        operation::run(device, compaction, inputs, outputs)
    });
    if let [rows, count] = &mut results[..] {
        rows.length = Some(count.index);
    }
    Ok(Outcome::of_whole(results, call.inputs))
}
