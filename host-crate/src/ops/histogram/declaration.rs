//! `histogram_edges`, `histogram`, `bincount_length` and `bincount`, as operations of a pipeline.

use super::{
    bincount::{self, tally_of_indices, tally_of_type},
    bins::{self, tally_between},
    even_edges::{EvenBins, edge_type},
};
use crate::{
    error::{Result, ensure, error},
    ops::declare::{Cost, Declaration, Domain, Invocation, Kind, Outcome, Parameter, TYPE},
    spec::number::DType,
    tensor::{Form, Shape},
};

/// The seconds of one CPU thread to count an index, and to find a value's bin and count that.
const CPU_COUNT: f64 = 0.6e-9;
const CPU_SEARCH: f64 = 2.5e-9;

pub static HISTOGRAM_EDGES: Declaration = Declaration {
    name: "histogram_edges",
    summary: "NumPy's edges for bins of equal width",
    inputs: 1..=1,
    takes_numbers: false,
    parameters: &[
        Parameter::new("bins", Kind::Number(Domain::LENGTH), "The number of bins").default("10"),
        Parameter::new(
            "range",
            Kind::Numbers(Domain::Any),
            "The first edge and the last [default: the input's extremes, which waits for the GPU]",
        ),
        Parameter::new("range_type", Kind::Type, "The float type in which a given range is divided")
            .default("f64"),
        TYPE.help("The edges' float type [default: the input's for f16 and f32, f32 for bf16, and else f64]"),
    ],
    command: None,
    expand: histogram_edges,
};

pub static HISTOGRAM: Declaration = Declaration {
    name: "histogram",
    summary: "NumPy's histogram of a, for the edges b and any weights c. With no edges, how often each value of u8 or u16 occurs",
    inputs: 1..=3,
    takes_numbers: false,
    parameters: &[
        Parameter::new(
            "density",
            Kind::Flag,
            "Divide each total by its bin's width and by the sum of the totals",
        ),
        Parameter::new("unchecked", Kind::Flag, "Do not wait for the GPU to check that the edges never fall"),
    ],
    command: None,
    expand: histogram,
};

pub static BINCOUNT_LENGTH: Declaration = Declaration {
    name: "bincount_length",
    summary: "The length of NumPy's bincount, as an i64. A negative value is an error. It waits for the GPU",
    inputs: 1..=1,
    takes_numbers: false,
    parameters: &[Parameter::new("minlength", Kind::Number(Domain::INDEX), "The least length").default("0")],
    command: None,
    expand: |call| {
        let (x, least) = (call.inputs[0], call.number("minlength").unwrap_or_default() as usize);
        bincount::check_integers(x.dtype())?;
        let form = Form { dtype: DType::I64, shape: Shape::SCALAR };
        let length =
            call.flow.pass(&[x], form, Cost::of_passes(2, x.elements()), move |device, inputs, out| {
                device.copy_view((&[bincount::length(device, inputs[0], least)? as i64], []), out)
            });
        Ok(Outcome::of_whole(vec![length], call.inputs))
    },
};

pub static BINCOUNT: Declaration = Declaration {
    name: "bincount",
    summary: "How often each integer occurs in a, as an i64, or the sum of its weights b, as an f64",
    inputs: 1..=2,
    takes_numbers: false,
    parameters: &[
        Parameter::new("length", Kind::Number(Domain::INDEX), "The number of bins").required(),
        Parameter::new(
            "unchecked",
            Kind::Flag,
            "Leave out values that have no bin, and do not wait for the GPU to report one as an error",
        ),
    ],
    command: None,
    expand: |call| {
        let (x, is_checked) = (call.inputs[0], !call.flag("unchecked"));
        let length = call.number("length").unwrap_or_default() as usize;
        let tally = tally_of_indices(x.form, call.inputs.get(1).map(|weights| weights.form), length)?;
        let cost = Cost::by_count(CPU_COUNT, x.elements());
        let totals = call.flow.pass(call.inputs, tally.totals(), cost, move |device, inputs, out| {
            if is_checked {
                bincount::check_within(device, inputs[0], length)?;
            }
            tally.run(device, inputs[0], inputs.get(1).copied(), None, out)
        });
        Ok(Outcome::of_whole(vec![totals], call.inputs))
    },
};

fn histogram_edges(call: &mut Invocation) -> Result<Outcome> {
    let (x, range_type) = (call.inputs[0], call.parsed("range_type").unwrap_or(DType::F64));
    let range = match call.numbers("range") {
        None => None,
        Some(&[first, last]) => Some(([first, last], range_type)),
        Some(other) => Err(error!(InvalidArgument, "`range` has two numbers, not {}", other.len()))?,
    };
    let count = call.number("bins").unwrap_or_default() as usize;
    let bins = EvenBins::new(count, range, call.parsed("type").unwrap_or(edge_type(x.dtype())))?;
    let cost = Cost::of_passes(2, count + if range.is_some() { 0 } else { x.elements() });
    let edges = call
        .flow
        .pass(&[x], bins.form(), cost, move |device, inputs, out| bins.write(device, inputs[0], out));
    Ok(Outcome::of_whole(vec![edges], call.inputs))
}

fn histogram(call: &mut Invocation) -> Result<Outcome> {
    let (x, is_checked) = (call.inputs[0], !call.flag("unchecked"));
    let Some(&edges) = call.inputs.get(1) else {
        ensure!(!call.flag("density"), InvalidArgument, "a density needs edges, as the second input");
        let (tally, cost) = (tally_of_type(x.form)?, Cost::by_count(CPU_COUNT, x.elements()));
        let counts = call.flow.pass(&[x], tally.totals(), cost, move |device, inputs, out| {
            tally.run(device, inputs[0], None, None, out)
        });
        return Ok(Outcome::of_whole(vec![counts], call.inputs));
    };
    let form = tally_between(x.form, edges.form, call.inputs.get(2).map(|weights| weights.form))?.totals();
    let cost = Cost::by_count(CPU_SEARCH, x.elements() + edges.elements());
    let mut totals = call.flow.pass(call.inputs, form, cost, move |device, inputs, out| {
        if is_checked {
            bins::check_rising(device, inputs[1])?;
        }
        bins::count(device, inputs[0], inputs[1], inputs.get(2).copied(), out)
    });
    call.flow.declare_scratch(edges.elements() * size_of::<u64>());
    if call.flag("density") {
        let (form, cost) = (Form { dtype: DType::F64, ..form }, Cost::of_passes(4, edges.elements()));
        totals = call.flow.pass(&[totals, edges], form, cost, |device, inputs, out| {
            bins::density(device, inputs[0], inputs[1], out)
        });
    }
    Ok(Outcome::of_whole(vec![totals], call.inputs))
}
