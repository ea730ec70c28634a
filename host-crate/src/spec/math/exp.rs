//! The exponential function, and the hyperbolic tangent.

use super::{
    coefficients::{EXP, HALF_EXPM1, LN_2},
    rounding::Rounded,
};
use crate::spec::real::IeeeFloat;
use core::f64::consts::{self, LOG2_E};

/// Beyond this magnitude `tanh` rounds to 1 in either type.
const TANH_SATURATES: f64 = 20.0;

#[inline(always)]
pub fn exp<R: IeeeFloat>(x: R) -> R {
    // Beyond this magnitude the result is 0 or infinite.
    let limit = R::of(if R::IS_SINGLE { 110.0 } else { 750.0 });
    // `exp(x) = 2^n exp(r)`. Cody and Waite's reduction gives `r = x - n log(2)`, with the constant in two parts.
    let n = Rounded::product(x, R::of(LOG2_E));
    let r = (-n.value()).fma(LN_2.get(1), (-n.value()).fma(LN_2.get(0), x));
    let result = n.scale(EXP.at(r).fma(r, R::ONE).fma(r, R::ONE));
    if x.abs() < limit { result } else { zero_or_infinity(x) }
}

/// What an exponential function gives for an `exponent` that is huge or NaN.
#[inline(always)]
pub fn zero_or_infinity<R: IeeeFloat>(exponent: R) -> R {
    if exponent < R::ZERO { R::ZERO } else { exponent * R::INFINITY }
}

/// `t / (t + 1)` with `t = (exp(2x) - 1) / 2`. The 1 is subtracted from the series' first term, which avoids cancellation near 0.
#[inline(always)]
pub fn tanh<R: IeeeFloat>(x: R) -> R {
    let magnitude = if x.abs() > R::of(TANH_SATURATES) { R::of(TANH_SATURATES) } else { x.abs() };
    // `exp(2x) = 2^n exp(2r)`. The curve flattens as `n` grows, and the nearest `f32` to `log(2)` is close enough by itself.
    let (n, half) = (Rounded::product(magnitude, R::of(2.0 * LOG2_E)), R::of(0.5));
    let r = match R::IS_SINGLE {
        true => (-n.value()).fma(R::of(0.5 * consts::LN_2), magnitude),
        false => (-n.value()).fma(half * LN_2.get(1), (-n.value()).fma(half * LN_2.get(0), magnitude)),
    };
    let power = n.power_of_two();
    let t = power.fma((r * r).fma(HALF_EXPM1.at(r), r), power.fma(half, -half));
    t.moderate_quotient(t + R::ONE).copysign(x)
}
