//! Pads or rolls an array in a single launch. Each element of the result finds its own source, so the stores are coalesced
//! however short the rows are.

use super::spec::{SHIFT_BATCH, SHIFTED_AXES, ShiftArgs, ShiftedAxis, THREADS};
use crate::{
    simt::{self, Global},
    spec::{number::Number, unroll::unrolled},
};

/// The kernel for elements as wide as `T`.
///
/// # Safety
///
/// `x` and `out` are contiguous, and have the lengths that the axes give.
#[inline(always)]
pub unsafe fn shift<T: Number>(x: Global<u8>, out: Global<u8>, args: &ShiftArgs) {
    simt::launch_bounds::<THREADS, 4>();
    let first = simt::block_index()[0] * (SHIFT_BATCH * THREADS) as u32 + simt::thread_index();
    let index = |i: usize| first + (i * THREADS) as u32;
    let (mut rests, mut offsets, mut are_inside) = ([0; SHIFT_BATCH], [0; SHIFT_BATCH], [true; SHIFT_BATCH]);
    for i in 0..SHIFT_BATCH {
        (rests[i], are_inside[i]) = (index(i), index(i) < args.len);
    }
    unrolled!(AXIS < SHIFTED_AXES, of 8, if AXIS < args.axis_count as usize {
        let axis = &args.axes[AXIS % SHIFTED_AXES];
        for i in 0..SHIFT_BATCH {
            let outer = axis.by_out_len.divide(rests[i]);
            let mut source = (rests[i] - outer * axis.out_len).wrapping_sub(axis.before);
            if args.is_constant != 0 {
                are_inside[i] &= source < axis.len;
            } else if source >= axis.len {
                source = beyond_edge(axis, source as i32);
            }
            (rests[i], offsets[i]) = (outer, source.wrapping_mul(axis.stride).wrapping_add(offsets[i]));
        }
    });
    let mut elements = [T::from_word(args.constant); SHIFT_BATCH];
    for i in 0..SHIFT_BATCH {
        if are_inside[i] {
            elements[i] = x.cast::<T>().at(offsets[i] as usize).read();
        }
    }
    for i in 0..SHIFT_BATCH {
        if index(i) < args.len {
            out.cast::<T>().at(index(i) as usize).write(elements[i]);
        }
    }
}

/// The index that the border repeats at `index`, which is outside the axis.
#[inline(always)]
fn beyond_edge(axis: &ShiftedAxis, index: i32) -> u32 {
    if axis.period == 0 {
        return if index < 0 { 0 } else { axis.len - 1 };
    }
    let positive = axis.whole_periods.wrapping_add_signed(index);
    let within = positive - axis.by_period.divide(positive) * axis.period;
    if within < axis.len { within } else { axis.mirror - within }
}
