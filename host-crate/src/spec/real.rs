//! The two float types in which expressions compute, and the operations on them that IEEE 754 defines exactly.

use super::{integer::Integer, number::Number};
use crate::intrinsics::{floor_f32, floor_f64, fma_f32, fma_f64, round_f32, round_f64, sqrt_f32, sqrt_f64};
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
    /// The signed integer of the same width.
    type Bits: Integer;
    const IS_SINGLE: bool = size_of::<Self>() == 4;
    /// The bits of the significand that are stored.
    const FRACTION_BITS: u32;
    const ONE: Self;
    const INFINITY: Self;
    const NAN: Self;
    const MAX: Self;
    /// The least normal number.
    const MIN_POSITIVE: Self;
    /// `2^FRACTION_BITS`. Every float of this magnitude or more is a whole number.
    const WHOLE: Self;

    /// The nearest value to a constant.
    fn of(constant: f64) -> Self;
    fn from_i32(value: i32) -> Self;
    fn bits(self) -> Self::Bits;
    fn with_bits(bits: Self::Bits) -> Self;
    fn is_nan(self) -> bool;
    fn abs(self) -> Self;
    fn copysign(self, sign: Self) -> Self;
    fn sqrt(self) -> Self;
    /// The fused multiply-add `self * factor + addend`, which rounds once.
    fn fma(self, factor: Self, addend: Self) -> Self;
    /// The nearest whole number, with ties to even.
    fn round(self) -> Self;
    fn floor(self) -> Self;

    #[inline(always)]
    fn ceil(self) -> Self {
        -(-self).floor()
    }

    /// The float with the opposite sign if `mask` has its sign bit set.
    #[inline(always)]
    fn flip_sign(self, mask: Self::Bits) -> Self {
        Self::with_bits(self.bits() ^ mask & (-Self::ZERO).bits())
    }

    /// `1 / self`, for NaN or a magnitude from 2^-100 to 2^100. On a GPU this and the next three are cheaper
    /// than the general forms.
    #[inline(always)]
    fn moderate_reciprocal(self) -> Self {
        Self::ONE / self
    }

    /// `self / divisor`, where each is NaN or has a magnitude from 2^-60 to 2^60. A divisor of 1 allows any smaller
    /// dividend but -0.
    #[inline(always)]
    fn moderate_quotient(self, divisor: Self) -> Self {
        self / divisor
    }

    /// The square root of a value that is 0 or NaN, or has a finite magnitude of at least 2^-100.
    #[inline(always)]
    fn moderate_sqrt(self) -> Self {
        self.sqrt()
    }

    /// The logarithm if that is infinite or NaN, and else `otherwise`. The value is not subnormal.
    #[inline(always)]
    fn non_finite_log_or(self, otherwise: Self) -> Self {
        let log = self.non_finite_log_of_magnitude_or(otherwise);
        if self < Self::ZERO { Self::NAN } else { log }
    }

    /// The same for a value that is not negative.
    #[inline(always)]
    fn non_finite_log_of_magnitude_or(self, otherwise: Self) -> Self {
        let log = if self < Self::INFINITY { otherwise } else { self };
        if self == Self::ZERO { -Self::INFINITY } else { log }
    }
}

macro_rules! reals {
    ($(
        $float:ident: $bits:ty, $root:path, $fma:path, $round:path, $floor:path,
        on a GPU [$($method:ident($($argument:ident)?))*];
    )*) => {$(
        impl IeeeFloat for $float {
            type Bits = $bits;
            const FRACTION_BITS: u32 = $float::MANTISSA_DIGITS - 1;
            const ONE: Self = 1.0;
            const INFINITY: Self = $float::INFINITY;
            const NAN: Self = $float::NAN;
            const MAX: Self = $float::MAX;
            const MIN_POSITIVE: Self = $float::MIN_POSITIVE;
            const WHOLE: Self = 1.0 / $float::EPSILON;

            #[inline(always)]
            fn of(constant: f64) -> Self {
                constant as Self
            }

            #[inline(always)]
            fn from_i32(value: i32) -> Self {
                value as Self
            }

            #[inline(always)]
            fn bits(self) -> $bits {
                self.to_bits().cast_signed()
            }

            #[inline(always)]
            fn with_bits(bits: $bits) -> Self {
                Self::from_bits(bits.cast_unsigned())
            }

            #[inline(always)]
            fn is_nan(self) -> bool {
                $float::is_nan(self)
            }

            #[inline(always)]
            fn abs(self) -> Self {
                $float::abs(self)
            }

            #[inline(always)]
            fn copysign(self, sign: Self) -> Self {
                $float::copysign(self, sign)
            }

            #[inline(always)]
            fn sqrt(self) -> Self {
                $root(self)
            }

            #[inline(always)]
            fn fma(self, factor: Self, addend: Self) -> Self {
                $fma(self, factor, addend)
            }

            #[inline(always)]
            fn round(self) -> Self {
                $round(self)
            }

            #[inline(always)]
            fn floor(self) -> Self {
                $floor(self)
            }

            $(
                #[cfg(not(host))]
                #[inline(always)]
                fn $method(self $(, $argument: Self)?) -> Self {
                    crate::intrinsics::$method(self $(, $argument)?)
                }
            )*
        }
    )*};
}

reals! {
    f32: i32, sqrt_f32, fma_f32, round_f32, floor_f32,
        on a GPU [moderate_reciprocal() moderate_quotient(divisor) moderate_sqrt() non_finite_log_or(otherwise)];
    f64: i64, sqrt_f64, fma_f64, round_f64, floor_f64, on a GPU [];
}

/// `a + b`, and its rounding error: Knuth's TwoSum.
#[inline(always)]
pub fn exact_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let taken = sum - a;
    (sum, (a - (sum - taken)) + (b - taken))
}
