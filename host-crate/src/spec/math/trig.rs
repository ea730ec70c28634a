//! Sine, cosine and tangent.

use super::{
    coefficients::{COS, HALF_PI, SIN, TAN},
    payne_hanek,
    rounding::Rounded,
};
use crate::spec::{integer::Integer, number::Number, real::IeeeFloat};
use core::f64::consts::FRAC_2_PI;

/// An angle as `quadrant * pi / 2 + rest`, with `|rest|` at most about `pi / 4`.
#[derive(Clone, Copy)]
pub struct ReducedAngle<R: IeeeFloat> {
    /// Only its low two bits count.
    quadrant: R::Bits,
    rest: R,
}

impl<R: IeeeFloat> ReducedAngle<R> {
    /// Whether `x` needs [`of_huge`](Self::of_huge). Three floats no longer hold enough digits of `pi / 2` for it.
    #[inline(always)]
    pub fn is_huge(x: R) -> bool {
        x.abs() > R::of(if R::IS_SINGLE { 131_072.0 } else { 1e12 })
    }

    /// Cody and Waite's reduction, which subtracts the multiple of `pi / 2` in three parts.
    #[inline(always)]
    pub fn of_ordinary(x: R) -> Self {
        let n = Rounded::product(x, R::of(FRAC_2_PI));
        // Every part is positive, so that for an `x` of -0 each product is -0, and the sign survives.
        let minus_n = -n.value();
        let exact = minus_n.fma(HALF_PI.get(0), x);
        let rest = minus_n.fma(HALF_PI.get(2), minus_n.fma(HALF_PI.get(1), exact));
        Self { quadrant: n.low_bits(), rest }
    }

    #[inline(always)]
    pub fn of_huge(x: R) -> Self {
        let (quadrant, rest) = payne_hanek::reduce(x);
        Self {
            quadrant: R::Bits::from_word(quadrant),
            rest: if x.abs() < R::INFINITY { rest } else { R::NAN },
        }
    }

    #[inline(always)]
    fn is_odd(self) -> bool {
        self.quadrant & R::Bits::ONE != R::Bits::ZERO
    }

    #[inline(always)]
    pub fn sin(self) -> R {
        let square = self.rest * self.rest;
        let (sin, cos) = (SIN.odd_at(self.rest), square.fma(COS.at(square), R::ONE));
        if self.is_odd() { cos } else { sin }.flip_sign(self.quadrant << (R::Bits::BITS - 2))
    }

    #[inline(always)]
    pub fn cos(self) -> R {
        Self { quadrant: self.quadrant.wrapping_add(R::Bits::ONE), ..self }.sin()
    }

    #[inline(always)]
    pub fn tan(self) -> R {
        let tan = TAN.odd_at(self.rest);
        let cotangent = tan.moderate_reciprocal();
        if self.is_odd() { -cotangent } else { tan }
    }
}
