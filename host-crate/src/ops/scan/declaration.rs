//! `cumsum`, as an operation of a pipeline.

use super::methods::{result_as, run};
use crate::{
    error::Result,
    exec::{self, Temporary},
    ops::declare::{Cost, Declaration, Dependence, Domain, Invocation, Kind, Outcome, Parameter, TYPE},
    spec::number::DType,
    tensor::{Form, Shape, View},
};

pub static CUMSUM: Declaration = Declaration {
    name: "cumsum",
    summary: "Running sums along an axis",
    inputs: 1..=1,
    takes_numbers: false,
    parameters: &[
        Parameter::new(
            "axis",
            Kind::Number(Domain::INTEGER),
            "The axis to sum along; -1 is the last [default: all the elements, as one row]",
        ),
        TYPE.help("The result's type [default: u64 for u64, i64 for other integers, and else f32 or f64]"),
    ],
    command: None,
    expand,
};

fn expand(call: &mut Invocation) -> Result<Outcome> {
    let input = call.inputs[0];
    let axis = call.axes("axis", input.shape().len())?.map(|axes| axes[0]);
    let dependence = |own: usize| match axis {
        None => Dependence::Whole,
        Some(axis) if axis == own => Dependence::Line { axis },
        Some(_) => Dependence::point(own),
    };
    let dependences = (0..input.shape().len()).map(dependence).collect();

    let wanted: Option<DType> = call.parsed("type");
    let cost = Cost::of_passes(4, input.elements());
    let shape = if axis.is_some() { input.form.shape } else { Shape::line(input.elements()) };
    let form = result_as(
        &View::placeholder(Form { shape, ..input.form }, 0),
        axis.unwrap_or(0),
        wanted.unwrap_or(DType::F64),
    )?;
    let scratch = if axis.is_some() { 0 } else { input.form.bytes() };
    let sums = call.flow.pass(&[input], form, cost, move |device, inputs, out| {
        if let Some(geometry) = inputs[0].geometry.try_reshape(&shape)? {
            return run(device, View { geometry, ..inputs[0] }, axis.unwrap_or(0), out);
        }
        let mut packed = Temporary::beside(device, &inputs[0])?;
        exec::copy(device, inputs[0], packed.view_mut())?;
        run(device, packed.view().reshape(&*shape)?, 0, out)
    });
    call.flow.declare_scratch(scratch);
    let dtype = wanted.unwrap_or(form.dtype);
    Ok(Outcome::new(call.flow.converted(sums, dtype)?, dependences))
}
