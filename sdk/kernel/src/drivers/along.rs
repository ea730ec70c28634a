//! A pass of a user's reduction along the middle axis of a contiguous `[outer, len, inner]`.
//!
//! Naively, a thread merges the `len` items of one result.
//!
//! 1. Adjacent threads have adjacent columns of `inner`, and then adjacent items along `len`, so that loads are coalesced
//!    whichever axis is innermost. The threads that share a result merge their partial results in shared memory.
//! 2. A thread issues a batch of loads before it merges any.
//! 3. The *unit* that a thread loads may be a vector of items, along `len` or along `inner`.
//!
//! The user gives no identity. The host therefore gives a result no more threads than it has units.

use super::vectors::{self, get, put, unrolled, zeros};
use crate::{
    collective::Segments,
    simt,
    spec::custom::{RECIPROCAL_BITS, ReductionArgs, ReductionMethod, loads_in_flight},
};
use bytemuck::Pod;

/// A vector has `ALONG` items of one result, or one item of each of `ACROSS` results.
#[inline(always)]
pub unsafe fn along<const ALONG: usize, const ACROSS: usize, T: Pod, P: Pod>(
    (input, output): (*const T, *mut P),
    args: &ReductionArgs,
    single: &impl Fn(T) -> P,
    merge: &impl Fn(P, P) -> P,
) {
    match args.method {
        ReductionMethod::VectorsAlong if ALONG > 1 => pass::<[T; ALONG], P, true>(
            (input.cast(), output),
            args,
            #[inline(always)]
            |vector| of_vector(&vector, single, merge),
            merge,
        ),
        ReductionMethod::VectorsAcross if ACROSS > 1 => pass::<[T; ACROSS], [P; ACROSS], true>(
            (input.cast(), output.cast()),
            args,
            #[inline(always)]
            |vector| {
                let mut partials = zeros::<P, ACROSS>();
                unrolled!(i < ACROSS, put(&mut partials[i], &single(get(&vector[i]))));
                partials
            },
            #[inline(always)]
            |mut a, b| {
                unrolled!(i < ACROSS, {
                    let merged = merge(get(&a[i]), get(&b[i]));
                    put(&mut a[i], &merged);
                });
                a
            },
        ),
        ReductionMethod::Partials => {
            pass::<P, P, false>((input.cast(), output), args, |partial| partial, merge)
        }
        _ => pass::<T, P, false>((input, output), args, single, merge),
    }
}

/// Merges the items of `vector`, in order.
#[inline(always)]
pub fn of_vector<const N: usize, T: Pod, P>(
    vector: &[T; N],
    single: &impl Fn(T) -> P,
    merge: &impl Fn(P, P) -> P,
) -> P {
    let mut partial = single(get(&vector[0]));
    unrolled!(i < N - 1, partial = merge(partial, single(get(&vector[i + 1]))));
    partial
}

#[inline(always)]
unsafe fn pass<Unit: Pod, P: Pod, const IS_VECTOR: bool>(
    (input, output): (*const Unit, *mut P),
    args: &ReductionArgs,
    single: impl Fn(Unit) -> P,
    merge: impl Fn(P, P) -> P,
) {
    let ReductionArgs { len, inner, across, ranks_log2, rows, blocks_across, splits, .. } = *args;
    let (thread, [block, split, _]) = (simt::thread_index(), simt::block_index());
    let line = (thread * args.across_reciprocal) >> RECIPROCAL_BITS;
    let (own_row, rank, own_column) =
        (line >> ranks_log2, line & ((1 << ranks_log2) - 1), thread - line * across);
    let (block_row, block_column) = match blocks_across {
        0 | 1 => (block, 0),
        _ => (block / blocks_across, block % blocks_across),
    };
    let row = u64::from(block_row) * u64::from(rows) + u64::from(own_row);
    let column = u64::from(block_column) * u64::from(across) + u64::from(own_column);
    let is_active = (own_row < rows) & (row < args.outer) & (column < inner);

    let mut own = P::zeroed();
    if is_active {
        // The threads of all the splits take the units of a result in turn.
        let (first, step) = (u64::from(split << ranks_log2 | rank), u64::from(splits << ranks_log2));
        let start = input.add(((row * len + first) * inner + column) as usize);
        let walk =
            Walk { start, stride: (step * inner) as usize, left: (len - first) as i64, step: step as i32 };
        own = walk.fold::<P, IS_VECTOR>(&single, &merge);
    }
    let count = rows * across;
    let slot = if is_active { rank * count + own_row * across + own_column } else { count << ranks_log2 };
    let segments = Segments { count, len: 1 << ranks_log2, slot };
    let [total] = segments.reduce([own], cuda_std::shared::dynamic_shared_mem(), &merge);
    if segments.is_leader() {
        output.add(((row * u64::from(splits) + u64::from(split)) * inner + column) as usize).write(total);
    }
}

/// A thread's units: every `step`th of the `left` that remain along the reduced axis, which are at least one.
struct Walk<Unit> {
    start: *const Unit,
    /// In memory, from one of the thread's units to the next.
    stride: usize,
    left: i64,
    step: i32,
}

impl<Unit: Pod> Walk<Unit> {
    #[inline(always)]
    unsafe fn fold<P: Pod, const IS_VECTOR: bool>(
        self,
        single: &impl Fn(Unit) -> P,
        merge: &impl Fn(P, P) -> P,
    ) -> P {
        const MOST_LOADS: usize = loads_in_flight(1);
        let (Self { mut start, stride, mut left, step }, batch) =
            (self, const { loads_in_flight(size_of::<Unit>()) });
        let (mut own, mut is_first) = (P::zeroed(), true);
        loop {
            let (mut loaded, near) = (zeros::<Unit, MOST_LOADS>(), left.min(i32::MAX.into()) as i32);
            let has = |n: usize| n == 0 || n as i32 * step < near;
            unrolled!(
                n < loads_in_flight(size_of::<Unit>()),
                if IS_VECTOR {
                    // A vector that is loaded in a branch would be unpacked there, to a register for each item.
                    loaded[n] =
                        vectors::read_streaming(start.add(if has(n) { n * stride } else { 0 }), false);
                } else if has(n) {
                    loaded[n] = start.add(n * stride).read();
                }
            );
            let mut of_batch = single(loaded[0]);
            unrolled!(
                n < loads_in_flight(size_of::<Unit>()) - 1,
                if has(n + 1) {
                    of_batch = merge(of_batch, single(loaded[n + 1]));
                }
            );
            (own, is_first) = (if is_first { of_batch } else { merge(own, of_batch) }, false);
            (start, left) = (start.wrapping_add(batch * stride), left - i64::from(batch as i32 * step));
            if left <= 0 {
                return own;
            }
        }
    }
}
