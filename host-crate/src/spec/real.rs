//! The two types in which expressions compute, and their elementary functions.
//!
//! The functions use only operations that IEEE 754 defines exactly, with no fused multiply-add, so every device gives
//! the same bits. They are branch-free, so that a CPU's loops over them vectorise.

use super::number::Number;
use crate::intrinsics::{sqrt_f32, sqrt_f64};
use core::ops::{Add, Div, Mul, Neg, Sub};

/// `f32` or `f64`.
pub trait IeeeFloat:
    Number
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    const ONE: Self;

    fn is_nan(self) -> bool;
    fn abs(self) -> Self;
    fn sqrt(self) -> Self;
    /// The nearest integer, with ties to even.
    fn round(self) -> Self;
    fn log(self) -> Self;
    fn pow(self, exponent: Self) -> Self;
    /// `exp(self + tail)`, where `tail` is less than one unit in the last place of `self`.
    fn exp_with_tail(self, tail: Self) -> Self;

    #[inline(always)]
    fn exp(self) -> Self {
        self.exp_with_tail(-Self::ZERO)
    }

    #[inline(always)]
    fn floor(self) -> Self {
        let nearest = self.round();
        if nearest > self { nearest - Self::ONE } else { nearest }
    }
}

/// `1/2!, 1/3!, ..`: the series of `(exp(r) - 1 - r) / r^2`.
const EXP_SERIES: [f64; 12] = {
    let (mut series, mut factorial, mut i) = ([0.0; 12], 1.0, 0);
    while i < series.len() {
        factorial *= (i + 2) as f64;
        series[i] = 1.0 / factorial;
        i += 1;
    }
    series
};

/// `2/3, 2/5, ..`: with `s = (m - 1) / (m + 1)`, the series of `(log(m) - 2s) / s^3` in `s^2`.
const LOG_SERIES: [f64; 12] = {
    let (mut series, mut i) = ([0.0; 12], 0);
    while i < series.len() {
        series[i] = 2.0 / (2 * i + 3) as f64;
        i += 1;
    }
    series
};

/// The rounding errors of `log(2)` and of 2/3 in `f64`.
const LN_2_TAIL: f64 = 2.3190468138462996e-17;
const TWO_THIRDS_TAIL: f64 = f64::EPSILON / 6.0;

/// Each row gives: the type; the unsigned and signed integers of its width; the number of terms in the series of `exp`
/// and of `log`; the magnitude beyond which `exp` is 0 or infinite; the square root; and `pow` for a non-negative base.
macro_rules! reals {
    ($($float:ident in $module:ident: $bits:ty, $signed:ty, $exp_terms:literal, $log_terms:literal, $range:literal, $root:path, $power:path;)*) => {$(
        mod $module {
            const FRACTION_BITS: u32 = $float::MANTISSA_DIGITS - 1;
            /// Every float of this magnitude or more is an integer.
            pub const WHOLE: $float = 1.0 / $float::EPSILON;
            /// `log(2)` as a sum of two parts (Cody and Waite). The high part has trailing zeros, so its product with
            /// an exponent is exact.
            pub const LN_2_HIGH: $float = $float::from_bits(core::$float::consts::LN_2.to_bits() & !0xfff);
            pub const LN_2_LOW: $float = (core::f64::consts::LN_2 - LN_2_HIGH as f64 + super::LN_2_TAIL) as $float;

            /// `series[FIRST] + series[FIRST + 1] * x + ..`, with `TERMS` terms.
            #[inline(always)]
            pub fn polynomial<const FIRST: usize, const TERMS: usize>(series: &[f64; 12], x: $float) -> $float {
                let mut sum = series[FIRST + TERMS - 1] as $float;
                for i in 2..TERMS + 1 {
                    sum = sum * x + series[FIRST + TERMS - i] as $float;
                }
                sum
            }

            #[inline(always)]
            pub fn power_of_two(exponent: $signed) -> $float {
                $float::from_bits((exponent.wrapping_add($float::MAX_EXP as $signed - 1) << FRACTION_BITS) as $bits)
            }

            /// Splits a positive `x` into `2^exponent * (1 + fraction)`, with `1 + fraction` between `sqrt(1/2)` and
            /// `sqrt(2)`.
            #[inline(always)]
            pub fn split(x: $float) -> ($float, $float) {
                let (normal, raised) = if x < $float::MIN_POSITIVE { (x * WHOLE, FRACTION_BITS as i32) } else { (x, 0) };
                let bits = normal.to_bits() as $signed;
                let exponent = bits.wrapping_sub(core::$float::consts::FRAC_1_SQRT_2.to_bits() as $signed) >> FRACTION_BITS;
                let factor = $float::from_bits(bits.wrapping_sub(exponent << FRACTION_BITS) as $bits);
                ((exponent as i32 - raised) as $float, factor - 1.0)
            }
        }

        impl IeeeFloat for $float {
            const ONE: Self = 1.0;

            #[inline(always)]
            fn is_nan(self) -> bool {
                $float::is_nan(self)
            }

            #[inline(always)]
            fn abs(self) -> Self {
                $float::abs(self)
            }

            #[inline(always)]
            fn sqrt(self) -> Self {
                $root(self)
            }

            #[inline(always)]
            fn round(self) -> Self {
                use $module::WHOLE;
                if self.abs() < WHOLE { (self.abs() + WHOLE - WHOLE).copysign(self) } else { self }
            }

            /// Range reduction: with `x = n log(2) + r`, the result is `2^n` times the series in the small `r`.
            #[inline(always)]
            fn exp_with_tail(self, tail: Self) -> Self {
                use $module::{LN_2_HIGH, LN_2_LOW, WHOLE, polynomial, power_of_two};
                let (x, tail) = if self.abs() > $range { ($float::copysign($range, self), -0.0) } else { (self, tail) };
                // The addition rounds to an integer, and leaves `n` in the low bits.
                let rounded = x * core::$float::consts::LOG2_E + 1.5 * WHOLE;
                let n = rounded - 1.5 * WHOLE;
                let exponent = rounded.to_bits().wrapping_sub((1.5 * WHOLE).to_bits()) as $signed;

                let (high, low) = (x - n * LN_2_HIGH, tail - n * LN_2_LOW);
                let r = high + low;
                let curve = r * r * polynomial::<0, $exp_terms>(&EXP_SERIES, r);
                let line = 1.0 + high;
                let lost = (1.0 - line) + high;
                // `2^n` is applied as two factors, since one normal factor could not reach the subnormals.
                (line + (lost + (low + curve))) * power_of_two(exponent >> 1) * power_of_two(exponent.wrapping_sub(exponent >> 1))
            }

            #[inline(always)]
            fn log(self) -> Self {
                use $module::{LN_2_HIGH, LN_2_LOW, polynomial, split};
                let (exponent, fraction) = split(self);
                let s = fraction / (2.0 + fraction);
                // `2s` equals `fraction - s * fraction`, and in that form its larger term is exact.
                let correction = s * (fraction - s * s * polynomial::<0, $log_terms>(&LOG_SERIES, s * s));
                let log = exponent * LN_2_HIGH + (fraction - (correction - exponent * LN_2_LOW));
                let log = if self < $float::INFINITY { log } else { self };
                let log = if self < 0.0 { $float::NAN } else { log };
                if self == 0.0 { $float::NEG_INFINITY } else { log }
            }

            #[inline(always)]
            fn pow(self, exponent: Self) -> Self {
                signed_power(self.into(), exponent.into(), $power) as $float
            }
        }
    )*};
}

reals! {
    f32 in single: u32, i32, 6, 4, 110.0, sqrt_f32, plain_power;
    f64 in double: u64, i64, 12, 10, 750.0, sqrt_f64, careful_power;
}

/// C's `pow`, with its signs and special cases, given `power` for a non-negative base.
#[inline(always)]
fn signed_power(base: f64, exponent: f64, power: impl Fn(f64, f64) -> f64) -> f64 {
    /// An even exponent beyond which any base but 1 gives 0 or infinity.
    const HUGE: f64 = (1_u128 << 80) as f64;
    let exponent = if exponent.abs() > HUGE { HUGE.copysign(exponent) } else { exponent };
    let magnitude = power(base.abs(), exponent);
    let is_whole = IeeeFloat::round(exponent) == exponent;
    let is_odd = is_whole & (IeeeFloat::round(0.5 * exponent) != 0.5 * exponent);
    let result = if is_odd { magnitude.copysign(base) } else { magnitude };
    let result = if !is_whole & (base < 0.0) & base.is_finite() { f64::NAN } else { result };
    if (exponent == 0.0) | (base == 1.0) { 1.0 } else { result }
}

/// `exp(exponent * log(base))` in `f64`, which is accurate enough for an `f32` result.
#[inline(always)]
fn plain_power(base: f64, exponent: f64) -> f64 {
    IeeeFloat::exp(exponent * IeeeFloat::log(base))
}

/// `exp` magnifies the relative error of its argument up to 745 times, so this takes the logarithm as a double-double,
/// accurate to 64 bits.
#[inline(always)]
fn careful_power(base: f64, exponent: f64) -> f64 {
    let (log, log_tail) = careful_log(base);
    let (product, lost) = exact_product(exponent, log);
    let is_ordinary = (base > 0.0) & (base < f64::INFINITY);
    let extreme = exponent * if base == 0.0 { f64::NEG_INFINITY } else { base };
    if is_ordinary { product } else { extreme }.exp_with_tail(lost + exponent * log_tail)
}

/// The logarithm of a positive, finite number, and its rounding error.
#[inline(always)]
fn careful_log(x: f64) -> (f64, f64) {
    let (exponent, fraction) = double::split(x);
    let (divisor, divisor_tail) = exact_sum(2.0, fraction);
    let s = fraction / divisor;
    let (back, back_tail) = exact_product(s, divisor);
    let s_tail = (fraction - back - back_tail - s * divisor_tail) / divisor;

    // The series' first two terms are 2s and 2s^3 / 3. The others are small enough for plain arithmetic.
    let (square, square_tail) = exact_product(s, s);
    let (cube, cube_tail) = exact_product(square, s);
    let (second, lost) = exact_product(cube, LOG_SERIES[0]);
    let second_tail = lost + (cube_tail + square_tail * s) * LOG_SERIES[0] + cube * TWO_THIRDS_TAIL;
    let others = cube * square * double::polynomial::<1, 11>(&LOG_SERIES, square);
    let tails = second_tail + 2.0 * s_tail * (1.0 + square) + exponent * double::LN_2_LOW;

    let (both, both_tail) = exact_sum(2.0 * s, second);
    let (log, log_tail) = exact_sum(exponent * double::LN_2_HIGH, both);
    exact_sum(log, both_tail + log_tail + tails + others)
}

/// `a + b`, and its rounding error: Knuth's TwoSum.
#[inline(always)]
pub fn exact_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let taken = sum - a;
    (sum, (a - (sum - taken)) + (b - taken))
}

/// `a * b`, and its rounding error: Dekker's TwoProduct, which needs no fused multiply-add.
#[inline(always)]
fn exact_product(a: f64, b: f64) -> (f64, f64) {
    let halves = |x: f64| {
        let raised = x * ((1 << 27) + 1) as f64;
        let high = raised - (raised - x);
        (high, x - high)
    };
    let ((a_high, a_low), (b_high, b_low), product) = (halves(a), halves(b), a * b);
    (product, a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low)
}
