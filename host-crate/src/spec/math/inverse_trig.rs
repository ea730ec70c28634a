//! The inverse trigonometric functions.

use super::coefficients::{ARCSIN, ARCTAN, HALF_PI};
use crate::spec::{number::Number, real::IeeeFloat};
use core::f64::consts::FRAC_PI_4;

/// Beyond this magnitude `arctan` rounds to `pi / 2` in either type.
const ARCTAN_SATURATES: f64 = 1e30;

/// `quarters * pi / 2 + angle`, where `quarters` is 0, 1 or 2.
#[inline(always)]
fn add_quarter_turns<R: IeeeFloat>(quarters: R, angle: R) -> R {
    quarters.fma(HALF_PI.get(0), quarters.fma(HALF_PI.get(1), angle))
}

/// Whether `|x|` is over 1/2, and an arcsine: then of `sqrt((1 - |x|) / 2)`, which is half of `arccos(|x|)`, and
/// otherwise of `|x|`.
#[inline(always)]
fn reduced_arcsin<R: IeeeFloat>(x: R) -> (bool, R) {
    let is_large = x.abs() > R::of(0.5);
    let root = x.abs().fma(R::of(-0.5), R::of(0.5)).moderate_sqrt();
    (is_large, ARCSIN.odd_at(if is_large { root } else { x.abs() }))
}

#[inline(always)]
pub fn arcsin<R: IeeeFloat>(x: R) -> R {
    let (is_large, angle) = reduced_arcsin(x);
    if is_large { add_quarter_turns(R::ONE, R::of(-2.0) * angle) } else { angle }.copysign(x)
}

#[inline(always)]
pub fn arccos<R: IeeeFloat>(x: R) -> R {
    let (is_large, angle) = reduced_arcsin(x);
    let quarters = if is_large { R::ONE - R::ONE.copysign(x) } else { R::ONE };
    add_quarter_turns(quarters, angle.copysign(x) * if is_large { R::of(2.0) } else { -R::ONE })
}

#[inline(always)]
pub fn arctan<R: IeeeFloat>(x: R) -> R {
    let is_steep = x.abs() > R::ONE;
    let slope = if x.abs() < R::of(ARCTAN_SATURATES) { x.abs() } else { R::of(ARCTAN_SATURATES) };
    let reciprocal = slope.moderate_reciprocal();
    let angle = ARCTAN.odd_at(if is_steep { reciprocal } else { x.abs() });
    let angle = if is_steep { add_quarter_turns(R::ONE, -angle) } else { angle };
    if x.abs() == R::ONE { R::of(FRAC_PI_4) } else { angle }.copysign(x)
}

/// Reflects the point into the first octant, and the angle back.
#[inline(always)]
pub fn arctan2<R: IeeeFloat>(y: R, x: R) -> R {
    let (is_steep, is_left) = (y.abs() > x.abs(), x.bits() < R::Bits::ZERO);
    let (least, greatest) = if is_steep { (x.abs(), y.abs()) } else { (y.abs(), x.abs()) };
    let on_diagonal = if least == R::ZERO { R::ZERO } else { R::of(FRAC_PI_4) };
    let angle = ARCTAN.odd_at(least / greatest);
    let angle = if least == greatest { on_diagonal } else { angle };
    let on_x_axis = if is_left { R::of(2.0) } else { R::ZERO };
    let quarters = if is_steep { R::ONE } else { on_x_axis };
    add_quarter_turns(quarters, if is_steep == is_left { angle } else { -angle }).copysign(y)
}
