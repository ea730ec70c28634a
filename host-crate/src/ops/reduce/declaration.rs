//! `reduce` and `dot`, as operations of a pipeline.

use super::{
    axes::Axes,
    missing,
    operation::Reduce,
    statistic::Estimator,
    statistic::Statistic,
    tensors::{estimate, whole},
};
use crate::{
    error::Result,
    ops::{
        checks::common_form,
        declare::{
            Cost, Dataflow, Declaration, Dependence, Domain, Invocation, Kind, MISSING, Outcome, Parameter,
            TYPE, Value,
        },
        missing::Missing,
    },
    spec::number::DType,
    tensor::{Form, View},
};

pub static REDUCE: Declaration = Declaration {
    name: "reduce",
    summary: "Reduce an array to one number, or along axes",
    inputs: 1..=1,
    takes_numbers: false,
    parameters: &[
        Parameter::new(
            "op",
            Kind::Choice(&[
                ("sum", "The total"),
                ("mean", "The arithmetic mean"),
                ("var", "The population's variance"),
                ("std", "The population's standard deviation"),
                ("min", "The least element"),
                ("max", "The greatest element"),
                ("argmin", "The first index of the least element, in row-major order"),
                ("argmax", "The first index of the greatest element, in row-major order"),
                ("nansum", "The total without NaN, or 0 if all are NaN"),
                ("nanmean", "The mean without NaN"),
                ("nanvar", "The variance without NaN"),
                ("nanstd", "The standard deviation without NaN"),
                ("nanmin", "The least element that is not NaN"),
                ("nanmax", "The greatest element that is not NaN"),
            ]),
            "The statistic",
        )
        .default("sum"),
        Parameter::new("axes", Kind::Numbers(Domain::INTEGER), "The axes to reduce; -1 is the last [default: all]"),
        Parameter::new("keep_axes", Kind::Flag, "Leave each reduced axis with one index"),
        Parameter::new("ddof", Kind::Number(Domain::Finite), "A variance is divided by the number of elements less this").default("0"),
        TYPE.help("The result's type. Integers round and saturate [default: the input's for min and max, and else f64, i64 or u64]"),
        MISSING.help("A no-data value, or nan. Such samples are skipped"),
    ],
    command: None,
    expand: |call| {
        let input = call.inputs[0];
        let axes = call.axes("axes", input.shape().len())?.map_or((..).into(), |axes| Axes::from(&axes[..]));
        let axes = if call.flag("keep_axes") { axes.kept() } else { axes };
        let (op, ddof) = (call.text("op").unwrap_or_default(), call.number("ddof").unwrap_or_default());
        let estimator = match op.strip_prefix("nan") {
            Some(plain) => Estimator::skipping_nan(plain.parse()?, ddof),
            None => Estimator { ddof, ..op.parse::<Statistic>()?.into() },
        };
        let (dtype, missing) = (call.parsed("type"), call.number("missing").map(Missing::new));
        expand(call.flow, input, estimator, axes, dtype, missing)
    },
};

pub static DOT: Declaration = Declaration {
    name: "dot",
    summary: "The sum of the products of two arrays of one type and shape",
    inputs: 2..=2,
    takes_numbers: false,
    parameters: &[],
    command: None,
    expand: dot,
};

/// Adds a reduction of `input`.
pub fn expand(
    flow: &mut Dataflow,
    input: Value,
    estimator: impl Into<Estimator>,
    axes: Axes,
    dtype: Option<DType>,
    missing: Option<Missing>,
) -> Result<Outcome> {
    let (estimator, reduced): (Estimator, _) = (estimator.into(), axes.of(&input.form.shape)?);
    if reduced.len == 0 {
        estimator.of_nothing()?;
    }
    let form =
        Form { dtype: dtype.unwrap_or(estimator.statistic.dtype(input.dtype())), shape: reduced.result };
    let cost = Cost::of_passes(1, input.elements());
    let result = match missing {
        None => flow.sink(input, form, cost, move |values, out| estimate(values, estimator, axes, out)),
        Some(missing) => {
            missing.marker_for(form.dtype)?;
            flow.pass(&[input], form, cost.times(2.0), move |device, inputs, out| {
                missing::reduce(device, inputs[0], out, estimator, axes, Some(missing))
            })
        }
    };

    let keeps_axes = form.shape.len() == input.shape().len();
    let dependence = |axis: usize| {
        let dropped = (0..axis).filter(|&earlier| reduced.set.has(earlier) && !keeps_axes).count();
        if reduced.set.has(axis) { Dependence::Whole } else { Dependence::point(axis - dropped) }
    };
    Ok(Outcome::new(result, (0..input.shape().len()).map(dependence).collect()))
}

fn dot(call: &mut Invocation) -> Result<Outcome> {
    let form = common_form(&[0, 1].map(|input| View::placeholder(call.inputs[input].form, input)))?;
    let cost = Cost::of_passes(2, form.shape.elements());
    let result =
        call.flow.pass(call.inputs, Reduce::dot(form.dtype).answer(), cost, move |device, inputs, out| {
            whole(device, Reduce::dot(form.dtype), [inputs[0], inputs[1]], out)
        });
    Ok(Outcome::of_whole(vec![result], call.inputs))
}
