//! `ufunc`: one element-wise function as an operation of a pipeline, with the result's type as Python has it.

use crate::{
    error::{Result, ensure, error},
    ops::declare::{Declaration, Invocation, Kind, Outcome, Parameter, TYPE, Value},
    ops::expression::{Expr, Operator, TermType, result_type},
    spec::number::DType,
};

pub static UFUNC: Declaration = Declaration {
    name: "ufunc",
    summary: "Apply one of NumPy's element-wise functions",
    inputs: 1..=3,
    takes_numbers: true,
    parameters: &[
        Parameter::new("function", Kind::Text, "NumPy's name for it, such as floor_divide, bitwise_and or where")
            .required(),
        TYPE.help(
            "The result's type. Integers round and saturate [default: int32 or int64 for integer arithmetic, which \
             wraps past 64 bits; NumPy's type for selections; otherwise a float type]",
        ),
    ],
    command: None,
    expand,
};

fn expand(call: &mut Invocation) -> Result<Outcome> {
    let (name, inputs) = (call.text("function").unwrap_or_default(), call.inputs);
    let operator = Operator::named(name)
        .ok_or_else(|| error!(InvalidArgument, "`{name}` is not among the element-wise functions"))?;
    let (arity, given) = (operator.arity(), inputs.len());
    ensure!(arity == given, Mismatch, "the inputs of {name} number {arity}, not {given}");
    ensure!(
        inputs.iter().any(|input| !input.is_number()),
        InvalidArgument,
        "{name} needs an array, and these inputs are only numbers"
    );

    let term = |input: &Value| input.number.map_or(TermType::of_array(input.dtype()), TermType::of_number);
    let terms: Vec<TermType> = inputs.iter().map(term).collect();
    let (own, asked) = (result_type(operator, &terms)?, call.parsed::<DType>("type"));
    let is_huge = |term: &TermType| term.bounds.is_some_and(|bounds| bounds.word_type().is_none());
    ensure!(
        own.is_float() || operator.gives_bool() || !operator.operands(&terms).iter().any(is_huge),
        Overflow,
        "an integer operand of {name} has more than 64 bits"
    );

    let values = call.flow.elementwise(inputs, asked.unwrap_or(own), 1, move |inputs| {
        // As in NumPy, a number takes the type of the half-precision array that it meets.
        let is_rounded = |place: usize| own.size() == 2 && (place > 0 || operator != Operator::Where);
        let mut arguments = inputs.iter().cloned().enumerate().map(|(place, input): (usize, Expr)| {
            if is_rounded(place) { input.rounded_to(own) } else { input }
        });
        let first = arguments.next().expect("an operator has an argument");
        Ok(first.apply(operator, arguments, (asked.is_none() || own.is_float()).then_some(own)))
    })?;
    Ok(Outcome::of_elements(values, inputs))
}
