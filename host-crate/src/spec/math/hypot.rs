//! The length of a vector, without overflow or underflow in the squares.

use crate::spec::real::IeeeFloat;

const fn power_of_two(exponent: u64) -> f64 {
    f64::from_bits((1023 + exponent) << 52)
}

#[inline(always)]
pub fn hypot<R: IeeeFloat>(a: R, b: R) -> R {
    // Magnitudes between `safe` and its reciprocal can be squared. `step` brings any other into that range.
    let (safe, step) = if R::IS_SINGLE { (50, 100) } else { (450, 700) };
    let (safe, step) = (R::of(power_of_two(safe)), R::of(power_of_two(step)));
    let (a, b) = (a.abs(), b.abs());
    let (least, greatest) = if a < b { (a, b) } else { (b, a) };
    let (scale, back) = if greatest < R::ONE / safe { (step, R::ONE / step) } else { (R::ONE, R::ONE) };
    let (scale, back) = if greatest > safe { (R::ONE / step, step) } else { (scale, back) };
    let (least, greatest) = (least * scale, greatest * scale);
    let length = greatest.fma(greatest, least * least).moderate_sqrt() * back;
    // An infinity wins over NaN.
    if (a == R::INFINITY) | (b == R::INFINITY) { R::INFINITY } else { length }
}
