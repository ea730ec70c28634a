//! Keeps NaN and infinity from passing through zero weights, without a test in the inner loops.
//!
//! Those loops multiply by every weight. Zero times a finite sample adds nothing, and zero times any other is NaN. So a
//! sum that is not NaN is right, and only a thread that finds NaN sums again, in a slower loop that skips zero weights.

use super::float::Float;
use crate::{ops::filter::spec::args::FilterArgs, spec::sample::Level};

#[inline(always)]
pub fn any_nan<A: Float>(sums: &[A]) -> bool {
    (0..sums.len()).fold(false, |found, i| found | sums[i].is_nan())
}

/// Whether a zero weight can meet a sample that is not finite.
#[inline(always)]
pub fn can_spoil<T: Level>(args: &FilterArgs) -> bool {
    T::TOP.is_none() && args.has_zeros != 0
}

/// The sums that `sum(skips_zeros)` gives. It is asked to skip zeros only if they may have let a NaN through.
#[inline(always)]
pub fn without_zero_taps<T: Level, S>(
    args: &FilterArgs,
    has_nan: impl Fn(&S) -> bool,
    sum: impl Fn(bool) -> S,
) -> S {
    let sums = sum(false);
    if can_spoil::<T>(args) && has_nan(&sums) { sum(true) } else { sums }
}
