//! What a formula's signs and names stand for.

use crate::{ops::expression::Expr, spec::number::DType};
use std::f64::consts::PI;

/// A function of expressions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FormulaFunction {
    Unary(Unary),
    Binary(Binary),
    Clamp,
    Where,
    Cast(DType),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    Negate,
    Abs,
    Sqrt,
    Exp,
    Log,
    Round,
    Floor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Pow,
    Min,
    Max,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Equal,
    NotEqual,
}

impl FormulaFunction {
    pub const NEGATE: Self = Self::Unary(Unary::Negate);

    pub fn of_sign(sign: &str) -> Option<Self> {
        Some(Self::Binary(match sign {
            "+" => Binary::Add,
            "-" => Binary::Subtract,
            "*" => Binary::Multiply,
            "/" => Binary::Divide,
            "^" | "**" => Binary::Pow,
            "<" => Binary::Less,
            "<=" => Binary::LessOrEqual,
            ">" => Binary::Greater,
            ">=" => Binary::GreaterOrEqual,
            "==" => Binary::Equal,
            "!=" => Binary::NotEqual,
            _ => return None,
        }))
    }

    pub fn of_name(name: &str) -> Option<Self> {
        Some(match name {
            "abs" => Self::Unary(Unary::Abs),
            "sqrt" => Self::Unary(Unary::Sqrt),
            "exp" => Self::Unary(Unary::Exp),
            "log" => Self::Unary(Unary::Log),
            "round" => Self::Unary(Unary::Round),
            "floor" => Self::Unary(Unary::Floor),
            "pow" => Self::Binary(Binary::Pow),
            "min" => Self::Binary(Binary::Min),
            "max" => Self::Binary(Binary::Max),
            "clamp" => Self::Clamp,
            "where" => Self::Where,
            _ => Self::Cast(name.parse().ok()?),
        })
    }

    pub fn arguments(self) -> usize {
        match self {
            Self::Unary(_) | Self::Cast(_) => 1,
            Self::Binary(_) => 2,
            Self::Clamp | Self::Where => 3,
        }
    }

    pub fn apply<'a>(self, arguments: Vec<Expr<'a>>) -> Expr<'a> {
        let mut arguments = arguments.into_iter();
        let mut next = || arguments.next().expect("the arguments have been counted");
        match self {
            Self::Unary(function) => function.apply(next()),
            Self::Binary(function) => function.apply(next(), next()),
            Self::Clamp => next().clamp(next(), next()),
            Self::Where => next().choose(next(), next()),
            Self::Cast(dtype) => next().cast(dtype),
        }
    }
}

impl Unary {
    fn apply(self, a: Expr) -> Expr {
        match self {
            Self::Negate => -a,
            Self::Abs => a.abs(),
            Self::Sqrt => a.sqrt(),
            Self::Exp => a.exp(),
            Self::Log => a.log(),
            Self::Round => a.round(),
            Self::Floor => a.floor(),
        }
    }
}

impl Binary {
    fn apply<'a>(self, a: Expr<'a>, b: Expr<'a>) -> Expr<'a> {
        match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
            Self::Pow => a.pow(b),
            Self::Min => a.minimum(b),
            Self::Max => a.maximum(b),
            Self::Less => a.lt(b),
            Self::LessOrEqual => a.le(b),
            Self::Greater => a.gt(b),
            Self::GreaterOrEqual => a.ge(b),
            Self::Equal => a.eq(b),
            Self::NotEqual => a.ne(b),
        }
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
