//! A weight of zero reads nothing, so NaN and infinity do not pass through it.
//!
//! Only +0 is such a weight. A weight that has *become* zero still reads its sample, and is stored as -0. That happens
//! when taps are folded onto one sample and cancel, and when a tiny weight is rounded to `f32`.

use crate::spec::sample::Real;

/// Whether the tap with this `weight` reads its sample.
#[inline(always)]
pub fn reads<A: Real>(weight: A) -> bool {
    if size_of::<A>() == 4 { weight.to_f32().to_bits() != 0 } else { weight.to_f64().to_bits() != 0 }
}

/// The `weight` in the type of the sums. It reads its sample if it did before.
#[cfg(host)]
pub fn rounded<A: Real>(weight: f64) -> A {
    let rounded = A::from_f64(weight);
    if reads(weight) && !reads(rounded) { A::from_f64(-0.0) } else { rounded }
}

/// The weight of two taps in series, which reads its sample only if both do.
#[cfg(host)]
pub fn product(a: f64, b: f64) -> f64 {
    match a * b {
        _ if !reads(a) || !reads(b) => 0.0,
        0.0 => -0.0,
        product => product,
    }
}

/// The weight of two taps that read the same sample, which it reads if either does.
#[cfg(host)]
pub fn sum(a: f64, b: f64) -> f64 {
    if a + b == 0.0 && (reads(a) || reads(b)) { -0.0 } else { a + b }
}
