//! `quantile`, as an operation of a pipeline. It does not wait for the GPU.

use super::{description::Quantiles, missing::needs_decoding, operation};
use crate::{
    error::Result,
    exec::AxisSet,
    ops::{
        declare::{
            Cost, Declaration, Dependence, Domain, Invocation, Kind, MISSING, Outcome, Parameter, TYPE,
        },
        missing::Missing,
    },
    spec::number::DType,
    tensor::{Form, Shape},
};

/// The seconds of one CPU thread for a byte, since wider elements have fewer SIMD lanes. Long rows take less.
const CPU_BYTE: f64 = 0.3e-9;

pub static QUANTILE: Declaration = Declaration {
    name: "quantile",
    summary: "Exact quantiles of all the elements, or along axes",
    inputs: 1..=1,
    takes_numbers: false,
    parameters: &[
        Parameter::new("q", Kind::Numbers(Domain::Any), "From 0 to 1. Several give the result a first axis")
            .default("0.5"),
        Parameter::new("axes", Kind::Numbers(Domain::INTEGER), "The axes to reduce; -1 is the last [default: all]"),
        Parameter::new("keep_axes", Kind::Flag, "Leave each reduced axis with one index"),
        Parameter::new(
            "method",
            Kind::Choice(&[
                ("linear", "Linear interpolation"),
                ("lower", "The lesser element"),
                ("higher", "The greater element"),
                ("nearest", "The nearer element"),
                ("midpoint", "The mean of the two"),
            ]),
            "What a quantile is where it falls between two elements",
        )
        .default("linear"),
        TYPE.help("The result's type. Integers round and saturate [default: f64, or the input's if `method` only selects]"),
        MISSING.help("A no-data value, or nan. Such samples are skipped, and a result with no other samples is NaN"),
    ],
    command: None,
    expand,
};

fn expand(call: &mut Invocation) -> Result<Outcome> {
    let mut input = call.inputs[0];
    let mut quantiles = match call.numbers("q").unwrap_or_default() {
        &[q] => Quantiles::one(q)?,
        q => Quantiles::each(q)?,
    }
    .with_method(call.parsed("method").unwrap_or_default());
    if let Some(missing) = call.number("missing").map(Missing::new) {
        let dtype = input.dtype();
        quantiles = quantiles.skipping_nan();
        if needs_decoding(missing, dtype) {
            input = call.flow.elementwise(&[input], Missing::float_for(dtype), 1, move |inputs| {
                Ok(missing.decoded(&inputs[0], dtype))
            })?;
        }
    }

    let axis_count = input.shape().len();
    let axes = call.axes("axes", axis_count)?.unwrap_or_else(|| (0..axis_count).collect());
    let (mut lengths, mut dependences) = (Vec::new(), Vec::new());
    for (axis, &len) in input.shape().iter().enumerate() {
        if axes.contains(&axis) {
            dependences.push(Dependence::Whole);
            lengths.extend(call.flag("keep_axes").then_some(1));
        } else {
            dependences.push(Dependence::point(usize::from(quantiles.is_list) + lengths.len()));
            lengths.push(len);
        }
    }

    let asked = call.parsed("type").unwrap_or(quantiles.dtype(input.dtype()));
    let dtype = if asked == input.dtype() { asked } else { DType::F64 };
    quantiles.rule(input.dtype(), axes.iter().map(|&axis| input.shape()[axis]).product(), dtype)?;
    let form = Form { dtype, shape: quantiles.shape(Shape::new(&lengths)?)? };
    let reduced = axes.into_iter().fold(AxisSet::NONE, AxisSet::with);
    let cost = Cost::by_count(CPU_BYTE, input.form.bytes());
    let result = call.flow.pass(&[input], form, cost, move |device, inputs, out| {
        operation::run(device, inputs[0], &quantiles, reduced, out)
    });
    Ok(Outcome::new(call.flow.converted(result, asked)?, dependences))
}
