//! Cheaper forms of some functions, which hold for all but rare arguments, and then give the same bits.
//!
//! A joined kernel tests several elements with one branch. The common forms are then interleaved, and the full function is
//! compiled only once, in a rolled loop. A division multiplies by its divisor's reciprocal, which elements can share.

use crate::{
    simt,
    spec::{
        function::Function,
        math::{Rounded, pow_of_magnitude},
        real::IeeeFloat,
        scalar::Scalar,
    },
};

pub trait Shortcut: Scalar {
    /// An estimate of `1 / self`.
    fn reciprocal(self) -> Self;
    fn lacks_shortcut(function: Function, a: Self, b: Self) -> bool;
    /// A division takes the [`reciprocal`](Self::reciprocal) of `b`.
    fn by_shortcut(function: Function, a: Self, b: Self, reciprocal: Self) -> Self;
}

macro_rules! floats {
    ($($float:ty: $reciprocal:expr;)*) => {$(
        impl Shortcut for $float {
            #[inline(always)]
            fn reciprocal(self) -> Self {
                $reciprocal(self)
            }

            #[inline(always)]
            fn lacks_shortcut(function: Function, a: Self, b: Self) -> bool {
                match function {
                    Function::FloorDivide | Function::Remainder => !is_short_division(a, b),
                    Function::Pow => a.is_sign_negative() | !b.is_finite(),
                    _ => function.is_rare(a, b),
                }
            }

            #[inline(always)]
            fn by_shortcut(function: Function, a: Self, b: Self, reciprocal: Self) -> Self {
                match function {
                    Function::FloorDivide => short_floor(a, b, reciprocal).abs().flip_sign(a.bits() ^ b.bits()),
                    Function::Remainder => (-short_floor(a, b, reciprocal)).fma(b, a).copysign(b),
                    Function::Pow => pow_of_magnitude(a, b),
                    _ => function.apply_common(a, b),
                }
            }
        }
    )*};
}

floats! {
    f32: simt::reciprocal;
    f64: f64::recip;
}

/// Whether the divisor and its reciprocal are normal numbers, and the quotient is so small that an error of 2 units in its last
/// place is under 1/2. NumPy's quotient is then the exact floor. A dividend may be NaN, which often marks missing data.
#[inline(always)]
fn is_short_division<R: IeeeFloat>(dividend: R, divisor: R) -> bool {
    let is_large = dividend.abs() >= divisor.abs() * (R::of(0.25) * R::WHOLE);
    !is_large & (divisor.abs() >= R::MIN_POSITIVE) & (divisor.abs() < R::of(0.5) / R::MIN_POSITIVE)
}

/// The floor of a [short](is_short_division) quotient. The rounded estimate is the floor or the next whole number, and a
/// fused multiply-add gives the exact sign of what the estimate leaves.
#[inline(always)]
fn short_floor<R: IeeeFloat>(dividend: R, divisor: R, reciprocal: R) -> R {
    let estimate = Rounded::product(dividend, reciprocal).value();
    let is_over = (-estimate).fma(divisor, dividend).flip_sign(divisor.bits()) < R::ZERO;
    if is_over { estimate - R::ONE } else { estimate }
}

/// `//` or `%` of a dividend of up to 16 bits by any divisor, in `f32`. No argument is rare.
///
/// Adding 1/2 to the dividend keeps the floor, and moves the quotient at least 2^-17 of itself away from a whole number. That is
/// far more than the errors of the reciprocal and the product.
#[inline(always)]
pub fn divide_small(function: Function, dividend: i32, divisor: i32) -> i32 {
    let (a, b) = (dividend as f32, divisor as f32);
    let quotient = simt::floor_to_i32((a + 0.5_f32.copysign(b)) * simt::reciprocal(b));
    let result = quotient_or_remainder(function, dividend, divisor, quotient);
    if divisor == 0 { 0 } else { result }
}

#[inline(always)]
fn quotient_or_remainder(function: Function, dividend: i32, divisor: i32, quotient: i32) -> i32 {
    if function == Function::FloorDivide {
        quotient
    } else {
        dividend.wrapping_sub(quotient.wrapping_mul(divisor))
    }
}

impl Shortcut for i32 {
    /// Of a positive divisor, with 32 bits after the point, rounded down.
    #[inline(always)]
    fn reciprocal(self) -> Self {
        (u32::MAX / (self as u32).max(1)) as i32
    }

    #[inline(always)]
    fn lacks_shortcut(_: Function, _: Self, divisor: Self) -> bool {
        divisor <= 0
    }

    /// For a negative `a`, the quotient rounded down is `!(!a / b)`. The product with the reciprocal is short by at most 1.
    #[inline(always)]
    fn by_shortcut(function: Function, a: Self, b: Self, reciprocal: Self) -> Self {
        let (sign, divisor) = (a >> 31, b as u32);
        let magnitude = (a ^ sign) as u32;
        let estimate = simt::multiply_high(magnitude, reciprocal as u32);
        let is_short = magnitude.wrapping_sub(estimate.wrapping_mul(divisor)) >= divisor;
        quotient_or_remainder(function, a, b, estimate.wrapping_add(is_short.into()) as i32 ^ sign)
    }
}
