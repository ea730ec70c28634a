//! What `spec` needs of the machine, and `core` lacks. The host has a module of the same name.
//!
//! ptxas expands a correctly rounded division or square root of `f32` into an estimate by the special function unit, a few
//! fused multiply-adds that refine the estimate, and a branch to a slow path for extreme arguments. That branch is nearly half
//! of the instructions, and keeps a thread's elements from being interleaved. The `moderate` functions here are the same
//! refinements without the branch. `IeeeFloat` gives the range of each, within which the result is correctly rounded.

use crate::simt;
pub use crate::simt::{
    floor_f32, floor_f64, fma_f32, fma_f32 as multiply_add_f32, fma_f64, fma_f64 as multiply_add_f64,
    multiply_high, opaque_wide, round_f32, round_f64, sqrt_f64,
};

/// `value`, rounded towards zero and brought within 0 to `most`. NaN becomes one of those two.
#[inline(always)]
pub fn truncate_f64(value: f64, most: u32) -> u32 {
    simt::f64_to_u32(value).min(most)
}

#[inline(always)]
pub fn moderate_reciprocal(value: f32) -> f32 {
    let estimate = simt::reciprocal(value);
    fma_f32(estimate, fma_f32(-value, estimate, 1.0), estimate)
}

#[inline(always)]
pub fn moderate_quotient(dividend: f32, divisor: f32) -> f32 {
    let reciprocal = moderate_reciprocal(divisor);
    let estimate = dividend * reciprocal;
    fma_f32(reciprocal, fma_f32(-divisor, estimate, dividend), estimate)
}

#[inline(always)]
pub fn moderate_sqrt(value: f32) -> f32 {
    // The addition changes no moderate value but 0, whose reciprocal root would be infinite.
    let reciprocal = simt::reciprocal_sqrt(value + f32::MIN_POSITIVE);
    let estimate = value * reciprocal;
    fma_f32(fma_f32(-estimate, estimate, value), 0.5 * reciprocal, estimate)
}

/// The square root of any `value`, without a branch.
#[inline(always)]
pub fn sqrt_f32(value: f32) -> f32 {
    /// Its square brings the least subnormal number into the moderate range.
    const SCALE: f32 = (1_u64 << 32) as f32;
    let is_small = value < 1.0;
    let root = moderate_sqrt(if is_small { value * (SCALE * SCALE) } else { value });
    let root = if is_small { root * (1.0 / SCALE) } else { root };
    if value == f32::INFINITY { value } else { root }
}

/// The special function unit has the logarithm's special cases, which saves a comparison and a select for each.
#[inline(always)]
pub fn non_finite_log_or(value: f32, otherwise: f32) -> f32 {
    /// No finite logarithm reaches this. LLVM would test for infinity with two integer instructions.
    const LIMIT: f32 = 256.0;
    let log = simt::log2(value);
    if log.abs() < LIMIT { otherwise } else { log }
}
