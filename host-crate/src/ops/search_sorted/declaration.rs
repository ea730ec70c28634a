//! `searchsorted`, as an operation of a pipeline.

use super::operation::{Side, result_of};
use crate::{
    error::Result,
    ops::declare::{Cost, Declaration, Dependence, Effect, Invocation, Kind, Outcome, Parameter},
};

/// The seconds of one CPU thread for each needle and each step of its search.
const CPU_STEP: f64 = 1e-9;

pub static SEARCH_SORTED: Declaration = Declaration {
    name: "searchsorted",
    summary: "For each element of the second input, the i64 index at which it belongs in the first, which is sorted",
    inputs: 2..=2,
    takes_numbers: false,
    parameters: &[Parameter::new(
        "side",
        Kind::Choice(&[("left", "Before equal elements"), ("right", "After equal elements")]),
        "Where a value goes among the elements that equal it",
    )
    .default("left")],
    command: None,
    expand,
};

fn expand(call: &mut Invocation) -> Result<Outcome> {
    let (haystack, needles) = (call.inputs[0], call.inputs[1]);
    let side = if call.text("side") == Some("right") { Side::Right } else { Side::Left };
    let form = result_of(haystack.form, needles.form)?;
    let cost = Cost::by_count(CPU_STEP * f64::from(haystack.elements().max(2).ilog2()), needles.elements());
    let indices = call.flow.pass(call.inputs, form, cost, move |device, inputs, out| {
        device.search_sorted_into(inputs[0], inputs[1], side, out)
    });
    let dependences = vec![vec![Dependence::Whole], Dependence::points(needles)];
    Ok(Outcome { results: vec![indices], dependences, effect: Effect::default() })
}
