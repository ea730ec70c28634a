//! Keeps NaN and infinity from passing through zero weights, without a test in the inner loops.
//!
//! The inner loops multiply by every weight. Zero times a finite sample adds nothing, and zero times any other sample is NaN. So
//! a sum that is not NaN is correct. Only a thread that finds NaN sums again, in a slower loop that skips zero weights.

use super::float::Float;
use crate::{ops::filter::spec::args::FilterArgs, spec::sample::Level};

#[inline(always)]
pub fn any_nan<A: Float>(sums: &[A]) -> bool {
    (0..sums.len()).fold(false, |found, i| found | sums[i].is_nan())
}

/// Whether a zero weight can meet a sample that is not finite.
#[inline(always)]
pub fn zeros_may_spread_nan<T: Level>(args: &FilterArgs) -> bool {
    T::TOP.is_none() && args.has_zeros != 0
}

/// Calls `sum(false)`, and then `sum(true)`, which skips zero weights, if a zero weight may have let a NaN through.
#[inline(always)]
pub fn without_zero_taps<T: Level, S>(
    args: &FilterArgs,
    has_nan: impl Fn(&S) -> bool,
    sum: impl Fn(bool) -> S,
) -> S {
    let sums = sum(false);
    if zeros_may_spread_nan::<T>(args) && has_nan(&sums) { sum(true) } else { sums }
}
