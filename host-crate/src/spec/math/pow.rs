//! Powers.
//!
//! The naive method is `2^(y * log2(x))`. The product can be as large as 150 in `f32`, and 1075 in `f64`, and its
//! absolute error becomes the result's relative error. So the logarithm is computed as a sum of two floats, with 7 and
//! 10 more bits than the type has.

use super::{
    coefficients::{ATANH_FROM_CUBE, ATANH_FROM_FIFTH, EXP2, RECIPROCAL, TWO_LOG2_E, TWO_THIRDS_LOG2_E},
    exp::zero_or_infinity,
    log::split,
    rounding::Rounded,
};
use crate::spec::{number::Number, real::IeeeFloat};

#[inline(always)]
pub fn pow<R: IeeeFloat>(base: R, exponent: R) -> R {
    pow_from_log(base, exponent, log_for_pow(base))
}

/// The second half of [`pow`], given the base's [`log_for_pow`].
#[inline(always)]
pub fn pow_from_log<R: IeeeFloat>(base: R, exponent: R, log: (R, R)) -> R {
    // The greatest float is even, and gives what infinity gives, but its product with 0 is not NaN.
    let exponent = if exponent.abs() == R::INFINITY { R::MAX.copysign(exponent) } else { exponent };
    let is_whole = exponent.round() == exponent;
    let half = R::of(0.5) * exponent;
    let is_odd = is_whole & (half.round() != half);

    // The special cases are stated as values that depend on the exponent alone. A GPU's thread then computes those once
    // for a scalar exponent, and each element takes few instructions.
    let kept_sign = if is_odd { -R::ZERO } else { R::ZERO }.bits();
    let invalid_above = if is_whole { R::ZERO } else { -R::INFINITY };
    let compared_with_one = if exponent == R::ZERO { R::Bits::ZERO } else { !R::Bits::ZERO };

    let result = R::with_bits(unsigned_power(log, exponent).bits() | base.bits() & kept_sign);
    let result = if (base < R::ZERO) & (base > invalid_above) { R::NAN } else { result };
    if (base.bits() ^ R::ONE.bits()) & compared_with_one == R::Bits::ZERO { R::ONE } else { result }
}

/// `pow(|base|, exponent)` for a finite exponent, which has hardly any special cases.
#[cfg(not(host))]
#[inline(always)]
pub fn pow_of_magnitude<R: IeeeFloat>(base: R, exponent: R) -> R {
    let power = unsigned_power(log_for_pow(base), exponent);
    if exponent == R::ZERO { R::ONE } else { power }
}

/// `pow(x, 0.5)`. It differs from the square root in giving +0 for -0, and infinity for minus infinity.
#[inline(always)]
pub fn pow_half<R: IeeeFloat>(x: R) -> R {
    if x == -R::INFINITY { R::INFINITY } else { x }.sqrt() + R::ZERO
}

#[inline(always)]
fn unsigned_power<R: IeeeFloat>((log, log_low): (R, R), exponent: R) -> R {
    // Beyond this magnitude of the product, the result is 0 or infinite.
    let limit = R::of(if R::IS_SINGLE { 160.0 } else { 1090.0 });
    let n = Rounded::product(exponent, log);
    let r = exponent.fma(log_low, exponent.fma(log, -n.value()));
    let result = n.scale(r.fma(EXP2.at(r), R::ONE));
    if n.value().abs() < limit { result } else { zero_or_infinity(n.value()) }
}

/// The first half of [`pow`]: `log2(|x|)`, as a high and a low part.
///
/// With `x = 2^exponent * (1 + f)` and `s = f / (2 + f)`, it is `exponent + 2 atanh(s) / log(2)`, whose series in `s`
/// converges fast. Throughout, a fused multiply-add recovers the rounding error of a product.
#[inline(always)]
pub fn log_for_pow<R: IeeeFloat>(x: R) -> (R, R) {
    let (exponent, f) = split(x.abs(), R::non_finite_log_of_magnitude_or);
    // `s_low` corrects `s`, so 20 bits of the reciprocal are enough for `f32`. A polynomial costs less than a division.
    let reciprocal = if R::IS_SINGLE { RECIPROCAL.at(f) } else { R::ONE / (R::of(2.0) + f) };
    let s = f * reciprocal;
    let s_low = (-s).fma(f, s.fma(R::of(-2.0), f)) * reciprocal;

    // The series is `s * factor`, with `factor = first + s^2 * rest`.
    let (square, first): (R, R) = (s * s, TWO_LOG2_E.get(0));
    let (rest, small_terms) = if R::IS_SINGLE {
        (ATANH_FROM_CUBE.at(square), TWO_LOG2_E.get(1))
    } else {
        let (rest, lost) = add_product(TWO_THIRDS_LOG2_E.get(0), square, ATANH_FROM_FIFTH.at(square));
        let square_low = s.fma(s, -square);
        (rest, square.fma(lost + TWO_THIRDS_LOG2_E.get(1), square_low.fma(rest, TWO_LOG2_E.get(1))))
    };
    let (factor, lost) = add_product(first, square, rest);
    let series = s * factor;
    // The series' derivative, to the order of `s^2`.
    let slope = factor.fma(R::of(3.0), R::of(-2.0) * first);
    let series_low = s_low.fma(slope, s.fma(lost + small_terms, s.fma(factor, -series)));

    let log = exponent + series;
    (log, (exponent - log + series) + series_low)
}

/// `large + a * b`, and its rounding error. The product must be less than half of `large`.
#[inline(always)]
fn add_product<R: IeeeFloat>(large: R, a: R, b: R) -> (R, R) {
    let sum = a.fma(b, large);
    (sum, a.fma(b, large - sum))
}
