//! Interval arithmetic: the values that each function of a formula can give.
//!
//! Every function is monotonic in each argument on either side of 0, so its extremes lie at the ends of its arguments'
//! intervals, or at 0.

use super::words::{Binary, FormulaFunction, Unary};
use crate::ops::range::ValueRange;

pub fn range(call: FormulaFunction, arguments: &[ValueRange]) -> ValueRange {
    let a = arguments[0];
    match call {
        FormulaFunction::Unary(function) => unary(function, a),
        FormulaFunction::Binary(function) => binary(function, a, arguments[1]),
        FormulaFunction::Clamp => binary(Binary::Min, binary(Binary::Max, a, arguments[1]), arguments[2]),
        FormulaFunction::Where => arguments[1].union(arguments[2]),
        FormulaFunction::Cast(dtype) if dtype.is_float() => ValueRange::around(a.ends(), false),
        FormulaFunction::Cast(dtype) => {
            let [least, greatest] = ValueRange::of(dtype).ends();
            ValueRange::around(a.ends().map(|end| end.round_ties_even().clamp(least, greatest)), true)
        }
    }
}

/// The ends of `range`, and 0 if that lies between them.
fn turning_points(range: ValueRange) -> impl Iterator<Item = f64> + Clone {
    range.ends().into_iter().chain((range.least() < 0.0 && 0.0 < range.greatest()).then_some(0.0))
}

fn is_finite(range: ValueRange) -> bool {
    range.ends().iter().all(|end| end.is_finite())
}

fn unary(function: Unary, a: ValueRange) -> ValueRange {
    let (apply, is_whole): (fn(f64) -> f64, bool) = match function {
        Unary::Negate => (|a| -a, a.is_whole()),
        Unary::Abs => (f64::abs, a.is_whole()),
        Unary::Sqrt => (f64::sqrt, false),
        Unary::Exp => (f64::exp, false),
        Unary::Log => (f64::ln, false),
        Unary::Round => (f64::round_ties_even, is_finite(a)),
        Unary::Floor => (f64::floor, is_finite(a)),
    };
    // A value that may be NaN keeps an infinite interval, so that no later function can claim a whole number.
    if a == ValueRange::UNKNOWN { a } else { ValueRange::around(turning_points(a).map(apply), is_whole) }
}

fn binary(function: Binary, a: ValueRange, b: ValueRange) -> ValueRange {
    let are_whole = a.is_whole() && b.is_whole();
    let (apply, is_whole): (fn(f64, f64) -> f64, bool) = match function {
        Binary::Less
        | Binary::LessOrEqual
        | Binary::Greater
        | Binary::GreaterOrEqual
        | Binary::Equal
        | Binary::NotEqual => return ValueRange::around([0.0, 1.0], true),
        _ if a == ValueRange::UNKNOWN || b == ValueRange::UNKNOWN => return ValueRange::UNKNOWN,
        Binary::Divide if b.least() <= 0.0 && 0.0 <= b.greatest() => return ValueRange::UNKNOWN,
        // A negative base gives NaN, or changes its sign from one exponent to the next.
        Binary::Pow if a.least() < 0.0 && (b.least() != b.greatest() || b.least() < 0.0) => {
            return ValueRange::UNKNOWN;
        }
        Binary::Add => (|a, b| a + b, are_whole),
        Binary::Subtract => (|a, b| a - b, are_whole),
        Binary::Multiply => (|a, b| a * b, are_whole),
        Binary::Divide => (|a, b| a / b, false),
        Binary::Pow => (f64::powf, are_whole && b.least() >= 0.0),
        Binary::Min => (f64::min, are_whole),
        Binary::Max => (f64::max, are_whole),
    };
    ValueRange::around(turning_points(a).flat_map(|a| turning_points(b).map(move |b| apply(a, b))), is_whole)
}
