//! Arithmetic in the operands' own type, as operations of a pipeline. It is exact for every integer, where `calc`
//! computes in floats. Unlike the methods of the same names, it saturates unless it is told to wrap.

use super::{
    operation::{Convert, Map},
    spec::op::Op,
};
use crate::{
    error::Result,
    exec::Operation,
    ops::declare::{Cost, Declaration, Invocation, Kind, Outcome, Parameter, TYPE},
    tensor::{Form, View},
};

const WRAP: Parameter = Parameter::new("wrap", Kind::Flag, "Integers wrap, as in NumPy, and do not saturate");

const fn binary(
    name: &'static str,
    summary: &'static str,
    expand: fn(&mut Invocation) -> Result<Outcome>,
) -> Declaration {
    Declaration {
        name,
        summary,
        inputs: 2..=2,
        takes_numbers: false,
        parameters: &[WRAP],
        command: None,
        expand,
    }
}

pub static ADD: Declaration =
    binary("add", "a + b, in the type that both have", |call| arithmetic(call, Op::Add, Op::SaturatingAdd));
pub static SUBTRACT: Declaration = binary("subtract", "a - b, in the type that both have", |call| {
    arithmetic(call, Op::Subtract, Op::SaturatingSubtract)
});
pub static MULTIPLY: Declaration = binary("multiply", "a * b, in the type that both have", |call| {
    arithmetic(call, Op::Multiply, Op::SaturatingMultiply)
});

pub static CONVERT: Declaration = Declaration {
    name: "convert",
    summary: "The nearest values of another type",
    inputs: 1..=1,
    takes_numbers: false,
    parameters: &[
        TYPE.help("The result's type").required(),
        WRAP.help("Integers wrap and fractions are cut off, as in NumPy"),
    ],
    command: None,
    expand: |call| {
        let (input, convert) =
            (call.inputs[0], Convert { to: call.result_type(), saturate: !call.flag("wrap") });
        let (form, cost) = (Form { dtype: convert.to, ..input.form }, Cost::of_passes(2, input.elements()));
        let result = call
            .flow
            .pass(&[input], form, cost, move |device, inputs, out| convert.run(device, inputs[0], out));
        Ok(Outcome::of_elements(result, &[input]))
    },
};

fn arithmetic(call: &mut Invocation, wrapping: Op, saturating: Op) -> Result<Outcome> {
    let map = Map::new(if call.flag("wrap") { wrapping } else { saturating });
    let shape = call.inputs[0].form.shape.broadcast(&call.inputs[1].form.shape)?;
    let form =
        map.result(&[0, 1].map(|input| View::placeholder(Form { shape, ..call.inputs[input].form }, input)))?;
    let result = call.flow.pass(
        call.inputs,
        form,
        Cost::of_passes(3, shape.elements()),
        move |device, inputs, out| {
            map.run(device, [inputs[0].broadcast(&*shape)?, inputs[1].broadcast(&*shape)?], out)
        },
    );
    Ok(Outcome::of_elements(result, call.inputs))
}
