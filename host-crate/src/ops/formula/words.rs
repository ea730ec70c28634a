//! What a formula's signs and names stand for.

use crate::{ops::expression::Expr, spec::number::DType};
use std::f64::consts::PI;

/// A function of expressions.
#[derive(Clone, Copy, Debug)]
pub enum Call {
    Unary(for<'a> fn(Expr<'a>) -> Expr<'a>),
    Binary(for<'a> fn(Expr<'a>, Expr<'a>) -> Expr<'a>),
    Ternary(for<'a> fn(Expr<'a>, Expr<'a>, Expr<'a>) -> Expr<'a>),
    Cast(DType),
}

impl Call {
    pub const NEGATE: Self = Self::Unary(|a| -a);

    pub fn of_sign(sign: &str) -> Option<Self> {
        Some(Self::Binary(match sign {
            "+" => |a, b| a + b,
            "-" => |a, b| a - b,
            "*" => |a, b| a * b,
            "/" => |a, b| a / b,
            "^" | "**" => |a, b| a.pow(b),
            "<" => |a, b| a.lt(b),
            "<=" => |a, b| a.le(b),
            ">" => |a, b| a.gt(b),
            ">=" => |a, b| a.ge(b),
            "==" => |a, b| a.eq(b),
            "!=" => |a, b| a.ne(b),
            _ => return None,
        }))
    }

    pub fn of_name(name: &str) -> Option<Self> {
        Some(match name {
            "abs" => Self::Unary(|a| a.abs()),
            "sqrt" => Self::Unary(|a| a.sqrt()),
            "exp" => Self::Unary(|a| a.exp()),
            "log" => Self::Unary(|a| a.log()),
            "round" => Self::Unary(|a| a.round()),
            "floor" => Self::Unary(|a| a.floor()),
            "pow" => Self::Binary(|a, b| a.pow(b)),
            "min" => Self::Binary(|a, b| a.minimum(b)),
            "max" => Self::Binary(|a, b| a.maximum(b)),
            "clamp" => Self::Ternary(|a, low, high| a.clamp(low, high)),
            "where" => Self::Ternary(|condition, yes, no| condition.choose(yes, no)),
            _ => Self::Cast(name.parse().ok()?),
        })
    }

    pub fn arguments(self) -> usize {
        match self {
            Self::Unary(_) | Self::Cast(_) => 1,
            Self::Binary(_) => 2,
            Self::Ternary(_) => 3,
        }
    }

    /// Replaces its arguments, which are the last of `stack`, with its result.
    pub fn apply(self, stack: &mut Vec<Expr>) {
        let mut arguments = stack.split_off(stack.len() - self.arguments()).into_iter();
        let mut next = || arguments.next().expect("the arguments have been counted");
        stack.push(match self {
            Self::Unary(function) => function(next()),
            Self::Binary(function) => function(next(), next()),
            Self::Ternary(function) => function(next(), next(), next()),
            Self::Cast(dtype) => next().cast(dtype),
        })
    }
}

/// For messages.
pub const FUNCTIONS: &str = "abs, sqrt, exp, log, round, floor, pow, min, max, clamp, where, a type such as u8, \
    or a reduction: sum, mean, var, std, argmin, argmax";

pub fn constant(name: &str) -> Option<f64> {
    match name {
        "pi" => Some(PI),
        "inf" => Some(f64::INFINITY),
        "nan" => Some(f64::NAN),
        _ => None,
    }
}
