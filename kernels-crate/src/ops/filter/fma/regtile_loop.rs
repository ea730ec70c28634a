//! The inner loop of the `regtile` kernels: `R` adjacent outputs of a 1-D filter, on four lines at once.

use crate::{
    ops::filter::spec::{args::REGTILE_TAPS, tuning::TAP_GROUP, zeros::reads},
    simt::{self, Constants},
};
use core::ops::Range;

pub type Float4 = [f32; 4];
pub type ConstantTaps = Constants<REGTILE_TAPS>;

/// `sums[i]` is the sum of `weights[t] * input(i + t)` for `t` in `0..taps`. There are at least `R - 1` taps.
///
/// The loop runs over inputs, not taps: each input is loaded once and added to every sum that reads it, and to no other, so NaN
/// stays within its window. The first and the last `R - 1` inputs reach only some of the sums, and are done first, unrolled. If
/// it `skips_zeros`, a zero weight reads nothing.
///
/// # Safety
///
/// `weights` has the taps, and `input` takes 0 to `taps + R - 2`.
#[inline(always)]
pub unsafe fn filter_lines<const R: usize>(
    weights: ConstantTaps,
    taps: i32,
    skips_zeros: bool,
    input: impl Fn(i32) -> Float4,
) -> [Float4; R] {
    if skips_zeros {
        return with_nonzero_taps(weights, taps, input);
    }
    let mut sums = [[0.0; 4]; R];
    let mut apply = |reached: Range<usize>, (weights, k): (ConstantTaps, usize), input: Float4| {
        for v in 0..4 {
            for i in reached.clone() {
                sums[i][v] = simt::fma_f32(weights.at(k as i32 - i as i32).read(), input[v], sums[i][v]);
            }
        }
    };
    let (mut head, mut tail) = ([[0.0; 4]; R], [[0.0; 4]; R]);
    (0..R - 1).for_each(|k| head[k] = input(k as i32));
    (0..R - 1).for_each(|k| tail[k] = input(taps + k as i32));
    (0..R - 1).for_each(|k| apply(0..k + 1, (weights, k), head[k]));
    (0..R - 1).for_each(|k| apply(k + 1..R, (weights.at(taps), k), tail[k]));

    let mut group = |at: i32, most: usize, wanted: &dyn Fn(i32) -> bool| {
        let mut inputs = [[0.0; 4]; TAP_GROUP];
        for k in 0..most {
            if wanted(k as i32) {
                inputs[k] = input(at + k as i32);
            }
        }
        for k in 0..most {
            if wanted(k as i32) {
                apply(0..R, (weights.at(at), k), inputs[k]);
            }
        }
    };
    let mut at = R as i32 - 1;
    while taps - at >= TAP_GROUP as i32 {
        group(at, TAP_GROUP, &|_| true);
        at += TAP_GROUP as i32;
    }
    if at < taps {
        group(at, TAP_GROUP - 1, &|k| k < taps - at);
    }
    sums
}

/// [`filter_lines`] without the zero weights, one input at a time. The inputs come in the same order, so the rounding is the same.
///
/// # Safety
///
/// As for [`filter_lines`].
#[inline(always)]
unsafe fn with_nonzero_taps<const R: usize>(
    weights: ConstantTaps,
    taps: i32,
    input: impl Fn(i32) -> Float4,
) -> [Float4; R] {
    let (mut sums, end) = ([[0.0; 4]; R], R as i32 - 1);
    let mut step = simt::opaque(0);
    while step < taps + end {
        let k = match step - end {
            ..0 => step,
            past_head if past_head < end => taps + past_head,
            past_head => past_head,
        };
        let values = input(k);
        for i in 0..R {
            let tap = k - i as i32;
            let weight = if (0..taps).contains(&tap) { weights.at(tap).read() } else { 0.0 };
            if reads(weight) {
                (0..4).for_each(|v| sums[i][v] = simt::fma_f32(weight, values[v], sums[i][v]));
            }
        }
        step = simt::opaque(step + 1);
    }
    sums
}
