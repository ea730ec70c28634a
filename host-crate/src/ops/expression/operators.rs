//! `+ - * /` and negation, on tensors, expressions and numbers.

use super::expr::Expr;
use crate::{spec::program::Function, tensor::Tensor};
use std::ops::{Add, Div, Mul, Neg, Sub};

/// Implements the operators for each type that makes an `Expr<'a>`.
macro_rules! operators {
    ($($ty:ty),*) => {$(
        operators!(@ $ty: Add add Add, Sub sub Subtract, Mul mul Multiply, Div div Divide);

        impl<'a> Neg for $ty {
            type Output = Expr<'a>;

            fn neg(self) -> Expr<'a> {
                Expr::from(self).unary(Function::Negate)
            }
        }
    )*};
    (@ $ty:ty: $($operator:ident $method:ident $function:ident),*) => {$(
        impl<'a, Other: Into<Expr<'a>>> $operator<Other> for $ty {
            type Output = Expr<'a>;

            fn $method(self, other: Other) -> Expr<'a> {
                Expr::from(self).binary(Function::$function, other.into())
            }
        }

        impl<'a> $operator<$ty> for f64 {
            type Output = Expr<'a>;

            fn $method(self, other: $ty) -> Expr<'a> {
                Expr::from(self).binary(Function::$function, other.into())
            }
        }
    )*};
}

operators!(Expr<'a>, &Expr<'a>, &'a Tensor);
