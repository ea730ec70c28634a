//! The arithmetic of a resize: Pillow's fixed point for `u8`, and floats for the rest.

use crate::spec::number::{AnyNumber, DType, Number};

/// The fractional bits of Pillow's weights.
pub const FRACTION_BITS: u32 = 22;

/// The type in which a resize holds weights, samples and sums: `i32` in fixed point, `f32` or `f64`.
pub trait ResizeSum: Number {
    /// The initial value of a sum. In fixed point it is one half, so that the final shift rounds.
    const START: Self;

    #[cfg(host)]
    fn weight(weight: f64) -> Self;
    /// `self + weight * sample`.
    fn plus(self, weight: Self, sample: Self) -> Self;
    /// Converts a finished sum to the samples' scale. Fixed point is shifted and saturated.
    fn finish(self) -> Self;
    #[cfg(not(host))]
    fn is_finite(self) -> bool;
    /// Premultiplies a colour by its alpha.
    fn weigh(self, alpha: Self) -> Self;
    /// Divides a premultiplied colour by `alpha`, which is first saturated as an output of `dtype` would be.
    fn unweigh(self, alpha: Self, dtype: DType) -> Self;

    #[inline(always)]
    fn of<T: Number>(sample: T) -> Self {
        match sample.to_value() {
            // No integer sample has more than 16 bits, and converting from `i32` is faster than from `i64`.
            AnyNumber::Integer(level) if Self::TYPE.is_float() => {
                Self::from_value(AnyNumber::Single(level as i32 as f32), false)
            }
            value => Self::from_value(value, false),
        }
    }

    /// Rounds and saturates the result of [`finish`](Self::finish).
    #[inline(always)]
    fn to<T: Number>(self) -> T {
        T::from_value(self.to_value(), Self::TYPE.is_float())
    }
}

impl ResizeSum for i32 {
    const START: Self = 1 << (FRACTION_BITS - 1);

    /// Rounds to nearest, with ties away from zero, as Pillow does.
    #[cfg(host)]
    fn weight(weight: f64) -> Self {
        (weight * f64::from(1 << FRACTION_BITS) + 0.5_f64.copysign(weight)) as Self
    }

    #[inline(always)]
    fn plus(self, weight: Self, sample: Self) -> Self {
        self.wrapping_add(weight.wrapping_mul(sample))
    }

    #[inline(always)]
    fn finish(self) -> Self {
        (self >> FRACTION_BITS).clamp(0, 255)
    }

    #[cfg(not(host))]
    #[inline(always)]
    fn is_finite(self) -> bool {
        true
    }

    /// `self * alpha / 255`, rounded to nearest.
    #[inline(always)]
    fn weigh(self, alpha: Self) -> Self {
        ((self * alpha + 128) * 257) >> 16
    }

    /// `255 * self / alpha`, rounded down. Adding a half keeps the quotient further from any integer than the float's
    /// rounding error.
    #[inline(always)]
    fn unweigh(self, alpha: Self, _: DType) -> Self {
        if alpha == 0 {
            self
        } else {
            (((255.0 * self as f32 + 0.5) * (1.0 / alpha as f32)) as Self).min(255)
        }
    }
}

macro_rules! floats {
    ($($ty:ty: $fma:ident),*) => {$(
        impl ResizeSum for $ty {
            const START: Self = -0.0;

            #[cfg(host)]
            fn weight(weight: f64) -> Self {
                weight as Self
            }

            #[inline(always)]
            fn plus(self, weight: Self, sample: Self) -> Self {
                crate::intrinsics::$fma(weight, sample, self)
            }

            #[inline(always)]
            fn finish(self) -> Self {
                self
            }

            #[cfg(not(host))]
            #[inline(always)]
            fn is_finite(self) -> bool {
                <$ty>::is_finite(self)
            }

            #[inline(always)]
            fn weigh(self, alpha: Self) -> Self {
                if alpha == 0.0 { 0.0 } else { self * alpha }
            }

            #[inline(always)]
            fn unweigh(self, alpha: Self, dtype: DType) -> Self {
                let (is_visible, alpha) = match dtype {
                    DType::U16 => (alpha > 0.0, alpha.min(u16::MAX.into())),
                    DType::I16 => (alpha > 0.0, alpha.min(i16::MAX.into())),
                    _ => (alpha != 0.0, alpha),
                };
                if is_visible { self / alpha } else { 0.0 }
            }
        }
    )*};
}
floats!(f32: multiply_add_f32, f64: multiply_add_f64);
