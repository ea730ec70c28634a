//! `calc`: a formula as an operation of a pipeline.

use super::parsed::Formula;
use crate::{
    error::{Result, ensure},
    ops::{
        declare::{Declaration, Elementwise, Invocation, Kind, MISSING, Outcome, Parameter, TYPE},
        expression::Expr,
        missing::Missing,
        reduce,
    },
    spec::{number::DType, program::MOST_INPUTS},
};

pub static CALC: Declaration = Declaration {
    name: "calc",
    summary: "Work out a formula on arrays, in one pass",
    inputs: 1..=MOST_INPUTS,
    parameters: &[
        Parameter::new("formula", Kind::Text, "Of the inputs a, b and so on, such as sqrt(a*a + b*b)")
            .required(),
        TYPE.help("The result's type. Integers round and saturate [default: one that holds every value]"),
        MISSING
            .help("The no-data value of the inputs and the result, which is missing where it depends on one"),
        Parameter::new(
            "number_type",
            Kind::Type,
            "A float type to which inputs that are numbers are first rounded",
        ),
        Parameter::new(
            "unrounded",
            Kind::Flag,
            "A later formula in the same kernel may take the values as that kernel computes them, not rounded to the result's type",
        ),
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

    let range = formula.range(&dtypes)?;
    let is_exact = call.flag("unrounded") || (range.is_whole() && range.lies_in(dtype) && !dtype.is_float());
    let suits_f64 = call.flag("unrounded")
        || (formula.rounds_once() && (dtype.is_float() || is_exact || formula.is_input()));
    let values = if formula.is_input() && inputs.len() == 1 && missing.is_none() {
        call.flow.converted(inputs[0], dtype)?
    } else {
        let (steps, number_type) = (formula.steps(), call.parsed::<DType>("number_type"));
        let work = Elementwise::new(move |inputs| {
            let inputs: Vec<Expr> =
                inputs.iter().map(|input| input.clone().rounded_to(number_type)).collect();
            let Some(missing) = missing else { return formula.expr(&inputs) };
            let validity =
                inputs.iter().zip(&dtypes).map(|(input, &dtype)| Some(missing.validity(input, dtype)));
            missing.encoded(formula.expr_where_valid(inputs.iter().cloned().zip(validity).collect())?, dtype)
        });
        call.flow.elementwise(inputs, dtype, steps, Elementwise { is_exact, suits_f64, ..work })?
    };

    let Some((statistic, axes)) = reduction else { return Ok(Outcome::of_elements(values, inputs)) };
    Ok(Outcome::of_whole(reduce::expand(call.flow, values, statistic, axes, asked, None)?.results, inputs))
}
