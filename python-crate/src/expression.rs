//! Arithmetic and reductions. Every conversion of a type is an expression too.

use crate::{
    device::Device,
    element::Element,
    failure::{Result, failure},
    span::Span,
};
use ironwarp::{Axes, DType, Expr};
use pyo3::prelude::*;

const TWO_TO_THE_63: f64 = (1_u64 << 63) as f64;
/// The greatest `f64` that a `u64` holds.
const GREATEST_U64: f64 = (2.0 * TWO_TO_THE_63).next_down();

/// The values of `span`. The library reads the types that it lacks with the other sign, which is mended here.
fn load<'a>(device: &'a ironwarp::Device, span: &'a Span) -> Result<Expr<'a>> {
    let bits = device.expr(span.readable(device)?);
    Ok(match span.layout.element {
        // Any byte but 0 is true. Pillow's masks hold 255.
        Element::Bool => bits.minimum(1),
        Element::I8 => bits.clone() - bits.ge(128) * 256,
        Element::U64 => bits.clone() + bits.lt(0) * (2.0 * TWO_TO_THE_63),
        _ => bits,
    })
}

/// The nearest values that `element` has.
fn nearest(values: Expr, element: Element) -> Result<Expr> {
    Ok(match element {
        Element::Bool => values.cast(DType::U8).minimum(1),
        Element::I8 => values.cast(DType::I16).clamp(i32::from(i8::MIN), i32::from(i8::MAX)),
        Element::U64 => values.cast(DType::F64).round().clamp(0, GREATEST_U64),
        _ => values.cast(element.carrier()?),
    })
}

/// What its carrier must be given for `element` to get the nearest values that it has.
fn bits(values: Expr, element: Element) -> Result<Expr> {
    if let Element::Plain(_) = element {
        return Ok(values);
    }
    let values = nearest(values, element)?;
    Ok(match element {
        Element::I8 => values.clone() + values.lt(0) * 256,
        Element::U64 => values.clone() - values.ge(TWO_TO_THE_63) * (2.0 * TWO_TO_THE_63),
        _ => values,
    })
}

/// An expression. Its values are numbered: first the inputs, then the numbers, and then the steps.
#[pyclass(frozen, module = "ironwarp._native")]
pub struct Program {
    inputs: Vec<Py<Span>>,
    numbers: Vec<f64>,
    /// NumPy's name of a function or of a type, and its arguments. The last step gives the result, or else the first input.
    steps: Vec<(String, Vec<usize>)>,
}

impl Program {
    fn operands<'a>(&'a self, dst: &'a Span) -> Vec<&'a Span> {
        self.inputs.iter().map(Py::get).chain([dst]).collect()
    }

    fn build<'a>(&'a self, device: &'a ironwarp::Device) -> Result<Expr<'a>> {
        let inputs = self.inputs.iter().map(|input| load(device, input.get()));
        let mut values: Vec<Expr> = inputs.collect::<Result<_>>()?;
        values.extend(self.numbers.iter().map(|&number| Expr::from(number)));
        for (name, arguments) in &self.steps {
            values.push(apply(name, |place| values[arguments[place]].clone())?);
        }
        let result = if self.steps.is_empty() { values.into_iter().next() } else { values.pop() };
        result.ok_or_else(|| failure!(PyValueError, "an expression needs an array"))
    }
}

fn apply<'a>(name: &str, argument: impl Fn(usize) -> Expr<'a>) -> Result<Expr<'a>> {
    let first = argument(0);
    Ok(match name {
        "add" => first + argument(1),
        "subtract" => first - argument(1),
        "multiply" => first * argument(1),
        "divide" => first / argument(1),
        "power" => first.pow(argument(1)),
        "minimum" => first.minimum(argument(1)),
        "maximum" => first.maximum(argument(1)),
        "less" => first.lt(argument(1)),
        "less_equal" => first.le(argument(1)),
        "equal" => first.eq(argument(1)),
        "not_equal" => first.ne(argument(1)),
        "where" => first.choose(argument(1), argument(2)),
        "negative" => -first,
        "abs" => first.abs(),
        "sqrt" => first.sqrt(),
        "exp" => first.exp(),
        "log" => first.log(),
        "round" => first.round(),
        "floor" => first.floor(),
        dtype => nearest(first, Element::named(dtype)?)?,
    })
}

#[pymethods]
impl Program {
    #[new]
    fn new(inputs: Vec<Py<Span>>, numbers: Vec<f64>, steps: Vec<(String, Vec<usize>)>) -> Self {
        Self { inputs, numbers, steps }
    }

    fn evaluate(&self, py: Python, device: &Device, dst: &Span) -> Result<()> {
        device.run(py, &self.operands(dst), |device| {
            Ok(bits(self.build(device)?, dst.layout.element)?.eval_into(dst.writable(device)?)?)
        })
    }

    /// `dst` has a type of the library's, and keeps the `axes` with one index each.
    fn reduce(
        &self,
        py: Python,
        device: &Device,
        statistic: &str,
        axes: Vec<usize>,
        dst: &Span,
    ) -> Result<()> {
        let (statistic, axes) = (statistic.parse()?, Axes::from(&axes[..]).kept());
        device.run(py, &self.operands(dst), |device| {
            Ok(self.build(device)?.reduce_into(statistic, axes, dst.writable(device)?)?)
        })
    }
}

/// Both have types of the library's.
#[pyfunction]
pub fn cumsum(py: Python, device: &Device, src: &Span, axis: usize, dst: &Span) -> Result<()> {
    device.run(py, &[src, dst], |device| {
        Ok(device.cumsum(src.readable(device)?, axis, dst.writable(device)?)?)
    })
}

/// `src` has a type of the library's.
#[pyfunction]
pub fn quantile(py: Python, device: &Device, src: &Span, q: f64) -> Result<f64> {
    device.run(py, &[src], |device| Ok(device.quantile(src.readable(device)?, q)?))
}
