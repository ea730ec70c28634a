//! Logarithms.

use super::coefficients::{LN_2, LOG, LOG10_2};
use crate::spec::{integer::Integer, number::Number, real::IeeeFloat};
use core::f64::consts::{FRAC_1_SQRT_2, LOG2_E, LOG10_E};

/// Splits `x` into `2^exponent * (1 + fraction)`, with `1 + fraction` between `sqrt(1/2)` and `sqrt(2)`. Returns the
/// exponent and the fraction.
///
/// If `x` is not positive and finite, the exponent is its logarithm, which is infinite or NaN, and the fraction is finite.
/// `non_finite_log_or` is a method of [`IeeeFloat`] that suits the range of `x`.
#[inline(always)]
pub fn split<R: IeeeFloat>(x: R, non_finite_log_or: impl Fn(R, R) -> R) -> (R, R) {
    let is_subnormal = x < R::MIN_POSITIVE;
    let normal = if is_subnormal { x * R::WHOLE } else { x };
    let field =
        normal.bits().wrapping_sub(R::of(FRAC_1_SQRT_2).bits()) >> R::FRACTION_BITS << R::FRACTION_BITS;
    let factor = R::with_bits(normal.bits().wrapping_sub(field));

    let offset =
        non_finite_log_or(normal, if is_subnormal { -R::of(R::FRACTION_BITS.into()) } else { R::ZERO });
    // The field's top 32 bits hold the exponent, and a multiplication shifts it down.
    let dropped = R::Bits::BITS - 32;
    let unit = R::of(1.0 / f64::from(1_u32 << (R::FRACTION_BITS - dropped)));
    (R::from_i32((field >> dropped).to_word() as i32).fma(unit, offset), factor - R::ONE)
}

/// The exponent of `x`, and the natural logarithm of its other factor, which is 0 for a power of two.
#[inline(always)]
fn exponent_and_log<R: IeeeFloat>(x: R) -> (R, R) {
    let (exponent, fraction) = split(x, R::non_finite_log_or);
    (exponent, (fraction * LOG.at(fraction)).fma(fraction, fraction))
}

#[inline(always)]
pub fn log<R: IeeeFloat>(x: R) -> R {
    let (exponent, rest) = exponent_and_log(x);
    exponent.fma(LN_2.get(0), exponent.fma(LN_2.get(1), rest))
}

#[inline(always)]
pub fn log2<R: IeeeFloat>(x: R) -> R {
    let (exponent, rest) = exponent_and_log(x);
    rest.fma(R::of(LOG2_E), exponent)
}

/// The error before the last rounding is small enough that a power of ten gives a whole number.
#[inline(always)]
pub fn log10<R: IeeeFloat>(x: R) -> R {
    let (exponent, rest) = exponent_and_log(x);
    exponent.fma(LOG10_2.get(0), rest.fma(R::of(LOG10_E), exponent * LOG10_2.get(1)))
}
