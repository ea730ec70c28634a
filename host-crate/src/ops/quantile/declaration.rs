//! `quantile`, as an operation of a pipeline.

use crate::{
    error::{Result, ensure},
    ops::{
        declare::{Cost, Declaration, Domain, Invocation, Kind, MISSING, Outcome, Parameter},
        missing::Missing,
    },
    spec::number::DType,
    tensor::{Form, Shape},
};

/// The seconds of one CPU thread for a byte, since wider elements take more radix passes.
const CPU_BYTE: f64 = 0.5e-9;

pub static QUANTILE: Declaration = Declaration {
    name: "quantile",
    summary: "The exact quantile of all the elements, as an f64. It waits for the GPU",
    inputs: 1..=1,
    parameters: &[
        Parameter::new("q", Kind::Number(Domain::Any), "From 0 to 1").default("0.5"),
        MISSING.help("A no-data value, or nan. Such samples are skipped"),
    ],
    command: None,
    expand,
};

fn expand(call: &mut Invocation) -> Result<Outcome> {
    let (input, q) = (call.inputs[0], call.number("q").unwrap_or_default());
    ensure!((0.0..=1.0).contains(&q), InvalidArgument, "a quantile is from 0 to 1, not {q}");
    ensure!(input.elements() > 0, Empty, "the input has no elements");
    let (form, missing) =
        (Form { dtype: DType::F64, shape: Shape::SCALAR }, call.number("missing").map(Missing::new));
    let result = call.flow.pass(
        &[input],
        form,
        Cost::by_count(CPU_BYTE, input.form.bytes()),
        move |device, inputs, out| {
            device.copy_view((&[device.quantile_valid(inputs[0], q, missing)?], []), out)
        },
    );
    Ok(Outcome::of_whole(vec![result], &[input]))
}
