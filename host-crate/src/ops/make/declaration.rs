//! `full`, `full_like`, `arange`, `linspace` and `indices`, for every interface.

use super::methods::{evenly_spaced, indices_form, range, range_len, write_indices};
use crate::{
    error::{Result, ensure},
    ops::{
        declare::{Cost, Declaration, Dependence, Domain, Invocation, Kind, Outcome, Parameter, TYPE},
        expression::Expr,
    },
    runtime::Device,
    spec::number::DType,
    tensor::{Form, Geometry, Shape, ViewMut},
};

const SHAPE: Parameter = Parameter::new("shape", Kind::Numbers(Domain::INDEX), "The length of each axis");
const VALUE: Parameter =
    Parameter::new("value", Kind::Number(Domain::Any), "Every element's value").default("0");
const START: Parameter = Parameter::new("start", Kind::Number(Domain::Any), "The first value").default("0");
const FLOATS: Parameter = TYPE.help("The result's type").default("f64");

const fn of_numbers(
    name: &'static str,
    summary: &'static str,
    parameters: &'static [Parameter],
    expand: fn(&mut Invocation) -> Result<Outcome>,
) -> Declaration {
    Declaration { name, summary, inputs: 0..=0, takes_numbers: false, parameters, command: None, expand }
}

pub static FULL: Declaration =
    of_numbers("full", "An array of one value", &[SHAPE.required(), VALUE, FLOATS], full);

pub static FULL_LIKE: Declaration = Declaration {
    name: "full_like",
    summary: "An array of one value, with the first input's shape and type. A second input is broadcast in place of the value",
    inputs: 1..=2,
    takes_numbers: true,
    parameters: &[VALUE, SHAPE.help("The result's shape [default: the input's]"), TYPE],
    command: None,
    expand: full_like,
};

pub static ARANGE: Declaration = of_numbers(
    "arange",
    "Values at equal steps, up to a limit",
    &[
        START,
        Parameter::new("stop", Kind::Number(Domain::Any), "The limit, which is not included").required(),
        Parameter::new("step", Kind::Number(Domain::Any), "From one value to the next").default("1"),
        FLOATS,
    ],
    arange,
);

pub static LINSPACE: Declaration = of_numbers(
    "linspace",
    "A number of evenly spaced values",
    &[
        START,
        Parameter::new("stop", Kind::Number(Domain::Any), "The last value").required(),
        Parameter::new("count", Kind::Number(Domain::INDEX), "The number of values").required(),
        Parameter::new("open", Kind::Flag, "The values end one step before `stop`"),
        FLOATS,
    ],
    linspace,
);

pub static INDICES: Declaration = of_numbers(
    "indices",
    "Each element's index along each axis of a shape",
    &[SHAPE.required(), FLOATS.default("i64")],
    indices,
);

fn dtype_of(call: &Invocation) -> DType {
    call.parsed("type").expect("the type has a default")
}

fn numbers<const N: usize>(call: &Invocation, names: [&str; N]) -> [f64; N] {
    names.map(|name| call.number(name).unwrap_or_default())
}

/// A node with no inputs, whose result `write` fills.
fn made(
    call: &mut Invocation,
    shape: &[usize],
    write: impl Fn(&Device, ViewMut) -> Result<()> + Send + Sync + 'static,
) -> Result<Outcome> {
    let form = Form { dtype: dtype_of(call), shape: Shape::new(shape)? };
    let cost = Cost::of_passes(1, form.shape.elements());
    Ok(Outcome::of_whole(
        vec![call.flow.pass(&[], form, cost, move |device, _, out| write(device, out))],
        &[],
    ))
}

fn full(call: &mut Invocation) -> Result<Outcome> {
    let (shape, [value]) = (call.sizes("shape").unwrap_or_default(), numbers(call, ["value"]));
    made(call, &shape, move |device, out| device.constant(out.shape(), value).eval_into(out))
}

fn full_like(call: &mut Invocation) -> Result<Outcome> {
    let (inputs, [value], dtype) = (call.inputs, numbers(call, ["value"]), call.result_type());
    let shape = call.sizes("shape").map_or(Ok(inputs[0].form.shape), |lengths| Shape::new(&lengths))?;
    ensure!(
        !inputs[0].is_number(),
        InvalidArgument,
        "the first input of full_like is an array, and not a number"
    );
    inputs.get(1).map(|values| Geometry::contiguous(values.form.shape).broadcast(&shape)).transpose()?;
    let filled = call.flow.elementwise_as(inputs, Form { dtype, shape }, 0, move |inputs| {
        let values: Expr = inputs.get(1).cloned().unwrap_or(value.into());
        Ok(inputs[0].device()?.constant(&*shape, values))
    });
    let mut outcome = Outcome::of_whole(vec![filled], inputs);
    if call.sizes("shape").is_none() {
        outcome.dependences = inputs.iter().map(|&input| Dependence::broadcast(input, &shape)).collect();
    }
    Ok(outcome)
}

fn arange(call: &mut Invocation) -> Result<Outcome> {
    let [start, stop, step] = numbers(call, ["start", "stop", "step"]);
    let len = range_len(start, stop, step)?;
    made(call, &[len], move |device, out| range(device, start, step, len, out.dtype()).eval_into(out))
}

fn linspace(call: &mut Invocation) -> Result<Outcome> {
    let ([start, stop, count], has_stop) = (numbers(call, ["start", "stop", "count"]), !call.flag("open"));
    made(call, &[count as usize], move |device, out| {
        evenly_spaced(device, [start, stop], out.len(), has_stop, out.dtype()).eval_into(out)
    })
}

fn indices(call: &mut Invocation) -> Result<Outcome> {
    let form = indices_form(&call.sizes("shape").unwrap_or_default(), dtype_of(call))?;
    made(call, &form.shape, write_indices)
}
