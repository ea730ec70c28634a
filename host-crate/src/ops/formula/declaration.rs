//! `calc`: a formula as an operation of a pipeline.

use super::{parsed::Formula, parser::MOST_INPUTS};
use crate::{
    error::{Result, ensure},
    ops::{
        declare::{Declaration, Invocation, Kind, MISSING, Outcome, Parameter, TYPE},
        missing::Missing,
        reduce,
    },
    spec::number::DType,
};

pub static CALC: Declaration = Declaration {
    name: "calc",
    summary: "Work out a formula on arrays, in one pass",
    inputs: 1..=MOST_INPUTS,
    takes_numbers: true,
    parameters: &[
        Parameter::new("formula", Kind::Text, "Of the inputs a, b and so on, such as sqrt(a*a + b*b)")
            .required(),
        TYPE.help("The result's type. Integers round and saturate [default: one that holds every value]"),
        MISSING
            .help("The no-data value of the inputs and the result, which is missing where it depends on one"),
    ],
    command: None,
    expand,
};

fn expand(call: &mut Invocation) -> Result<Outcome> {
    let formula: Formula = call.text("formula").unwrap_or_default().parse()?;
    let (inputs, missing) = (call.inputs, call.number("missing").map(Missing::new));
    ensure!(
        inputs.iter().any(|input| !input.is_number()),
        InvalidArgument,
        "a formula needs an array, and these inputs are only numbers"
    );
    // A number does not widen the result.
    let dtypes: Vec<DType> =
        inputs.iter().map(|input| if input.is_number() { DType::F32 } else { input.dtype() }).collect();
    let (asked, reduction) = (call.parsed::<DType>("type"), formula.reduction());
    let dtype = asked.filter(|_| reduction.is_none()).map_or_else(|| formula.dtype(&dtypes), Ok)?;
    ensure!(
        missing.is_none() || reduction.is_none(),
        Unsupported,
        "a formula with missing samples cannot end in a reduction; give its result to reduce"
    );
    missing.map(|missing| missing.marker_for(dtype)).transpose()?;

    let values = if formula.is_input() && inputs.len() == 1 && missing.is_none() {
        call.flow.converted(inputs[0], dtype)?
    } else {
        call.flow.elementwise(inputs, dtype, formula.steps(), move |inputs| {
            let Some(missing) = missing else { return formula.expr(inputs) };
            let validity =
                inputs.iter().zip(&dtypes).map(|(input, &dtype)| Some(missing.validity(input, dtype)));
            missing.encoded(formula.expr_where_valid(inputs.iter().cloned().zip(validity).collect())?, dtype)
        })?
    };

    let Some((statistic, axes)) = reduction else { return Ok(Outcome::of_elements(values, inputs)) };
    Ok(Outcome::of_whole(reduce::expand(call.flow, values, statistic, axes, asked, None)?.results, inputs))
}
