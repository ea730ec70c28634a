//! A formula that has been read.

use super::parser::{Item, parse};
use crate::{
    error::{Error, Result, ensure},
    ops::{
        expression::Expr,
        reduce::{Axes, Statistic},
    },
    tensor::IntoViewMut,
};
use std::str::FromStr;

/// An [`Expr`] as text, such as `sqrt(a*a + b*b)` or `mean((a - b)^2, axis=0)`, whose inputs come later.
///
/// | It has | As |
/// |---|---|
/// | Inputs | `a` to `h` |
/// | Numbers | `2`, `.5`, `1e-3`, `pi`, `inf`, `nan` |
/// | Operators, the tightest first | `^` or `**`; `-` before a value; `* /`; `+ -`; `< <= > >= == !=` |
/// | Functions | `abs sqrt exp log round floor`, `pow(x, y)`, `min(x, y)`, `max(x, y)`, `clamp(x, low, high)`, `where(condition, yes, no)` |
/// | Casts | `u8(x)`, `f16(x)` and so on |
/// | A reduction, around all else | `sum mean var std min max argmin argmax`, perhaps with `axis=N` or `axis=(N, M)` |
///
/// It may have 4096 characters, and nest 64 deep. An error in it shows the place.
///
/// ```
/// let (device, mut error) = (ironwarp::Device::auto()?, [0.0]);
/// let formula: ironwarp::Formula = "mean((a - b)^2)".parse()?;
/// formula.eval_into(&[device.expr(&[1_u8, 5]), device.expr(&[2_u8, 2])], &mut error)?;
/// assert_eq!(error, [5.0]);
/// # Ok::<(), ironwarp::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Formula {
    items: Vec<Item>,
    reduction: Option<(Statistic, Axes)>,
}

impl FromStr for Formula {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        parse(text).map(|(items, reduction)| Self { items, reduction })
    }
}

impl Formula {
    /// How many inputs it takes: 3 if the last that it names is `c`.
    pub fn inputs(&self) -> usize {
        self.items
            .iter()
            .map(|item| if let Item::Input(input) = item { input + 1 } else { 0 })
            .max()
            .unwrap_or(0)
    }

    /// The reduction around it, if it has one.
    pub fn reduction(&self) -> Option<(Statistic, Axes)> {
        self.reduction
    }

    /// All of it but its reduction, with `inputs` for `a`, `b` and so on.
    pub fn expr<'a>(&self, inputs: &[Expr<'a>]) -> Result<Expr<'a>> {
        let (needed, given) = (self.inputs(), inputs.len());
        ensure!(
            needed == given,
            Mismatch,
            "the formula's inputs number {needed}, but those given number {given}"
        );
        let mut stack: Vec<Expr> = Vec::new();
        for item in &self.items {
            match *item {
                Item::Number(number) => stack.push(number.into()),
                Item::Input(input) => stack.push(inputs[input].clone()),
                Item::Call(call) => call.apply(&mut stack),
            }
        }
        Ok(stack.pop().expect("a formula has a value"))
    }

    /// Writes its result, reduced if it says so, to `out`. That may have any type.
    pub fn eval_into<'b>(&self, inputs: &[Expr], out: impl IntoViewMut<'b>) -> Result<()> {
        let expr = self.expr(inputs)?;
        match self.reduction {
            Some((statistic, axes)) => expr.reduce_into(statistic, axes, out),
            None => expr.eval_into(out),
        }
    }
}
