//! The inner loop of the column kernels: [`RUN`] adjacent outputs of a 1-D filter, from a sliding window of inputs in registers.

use super::float::Float;
use crate::{
    ops::filter::{
        place::image,
        spec::{
            args::FilterArgs,
            tuning::{RUN, TAP_GROUP, TAP_SEGMENT},
            zeros::reads,
        },
    },
    simt::{self, Global},
    spec::sample::{Level, weigh},
};

/// `sums[i]` is the sum of `weights[t] * input(i + t)` for `t` in `0..taps`.
///
/// No input is multiplied by a weight outside its taps, not even by the padding's zeros, so NaN stays within its window.
///
/// # Safety
///
/// `weights` is aligned to 16 bytes and padded to a multiple of [`TAP_GROUP`]. `input` takes 0 to `taps + RUN - 2`.
#[inline(always)]
unsafe fn with_all_taps<A: Float>(weights: Global<A>, taps: i32, input: impl Fn(i32) -> A) -> [A; RUN] {
    let mut sums = [A::ZERO; RUN];
    let mut window = [A::ZERO; RUN - 1 + TAP_GROUP];
    let apply = |sums: &mut [A; RUN], inputs: &[A], weight: A| {
        for i in 0..RUN {
            sums[i] = A::fma(weight, inputs[i], sums[i]);
        }
    };
    for i in 0..RUN - 1 {
        window[i] = input(i as i32);
    }
    let mut tap = 0;
    while taps - tap > TAP_GROUP as i32 {
        for i in RUN - 1..window.len() {
            window[i] = input(tap + i as i32);
        }
        let group: [A; TAP_GROUP] = A::read_all(weights.at(tap as usize));
        for t in 0..TAP_GROUP {
            apply(&mut sums, &window[t..], group[t]);
        }
        for i in 0..RUN - 1 {
            window[i] = window[i + TAP_GROUP];
        }
        tap += TAP_GROUP as i32;
    }
    // Each common length of the last group gets branch-free code, so that all its loads are in flight together.
    let group: [A; TAP_GROUP] = A::read_all(weights.at(tap as usize));
    macro_rules! last_group {
        ($count:expr, $wanted:expr) => {
            for t in 0..$count {
                if $wanted(t as i32) {
                    window[RUN - 1 + t] = input(tap + (RUN - 1 + t) as i32);
                    apply(&mut sums, &window[t..], group[t]);
                }
            }
        };
    }
    match taps - tap {
        3 => last_group!(3, |_| true),
        5 => last_group!(5, |_| true),
        7 => last_group!(7, |_| true),
        rest => last_group!(TAP_GROUP, |t| t < rest),
    }
    sums
}

/// As [`with_all_taps`], and with the same rounding, but it skips zero weights. It is not unrolled, and is much slower.
///
/// # Safety
///
/// As for [`with_all_taps`].
#[inline(always)]
unsafe fn with_nonzero_taps<A: Float>(weights: Global<A>, taps: i32, input: impl Fn(i32) -> A) -> [A; RUN] {
    let (mut sums, mut window) = ([A::ZERO; RUN], [A::ZERO; RUN]);
    // The first steps only fill the window.
    let mut tap = simt::opaque(1 - RUN as i32);
    while tap < taps {
        (1..RUN).for_each(|i| window[i - 1] = window[i]);
        window[RUN - 1] = input(tap + RUN as i32 - 1);
        let weight = if tap < 0 { A::ZERO } else { weights.at(tap as usize).read() };
        if reads(weight) {
            (0..RUN).for_each(|i| sums[i] = A::fma(weight, window[i], sums[i]));
        }
        tap = simt::opaque(tap + 1);
    }
    sums
}

#[inline(always)]
pub fn add<A: Float>(total: &mut [A; RUN], part: &[A; RUN]) {
    for i in 0..RUN {
        total[i] = total[i] + part[i];
    }
}

/// [`with_all_taps`] or, if it `skips_zeros`, [`with_nonzero_taps`]. If `LONG`, it sums each [`TAP_SEGMENT`] taps apart and
/// adds up the segments, which keeps the rounding error of a long filter small.
///
/// # Safety
///
/// As for [`with_all_taps`].
#[inline(always)]
pub unsafe fn filter_line<A: Float, const LONG: bool>(
    weights: Global<A>,
    taps: i32,
    skips_zeros: bool,
    input: impl Fn(i32) -> A,
) -> [A; RUN] {
    if !LONG {
        return if skips_zeros {
            with_nonzero_taps(weights, taps, input)
        } else {
            with_all_taps(weights, taps, input)
        };
    }
    let mut total = [A::ZERO; RUN];
    let mut tap = 0;
    while tap < taps {
        let (weights, count) = (weights.at(tap as usize), (taps - tap).min(TAP_SEGMENT as i32));
        let input = |i: i32| input(tap + i);
        add(
            &mut total,
            &if skips_zeros {
                with_nonzero_taps(weights, count, input)
            } else {
                with_all_taps(weights, count, input)
            },
        );
        tap += TAP_SEGMENT as i32;
    }
    total
}

/// The value of a constant border. With weighted alpha, a colour `channel` is premultiplied by the border's alpha, the same value.
#[inline(always)]
pub fn fill<A: Float>(args: &FilterArgs, channel: i32) -> A {
    let fill = A::from_f64(args.fill);
    if args.weighted != 0 && channel != args.channels - 1 { fill * fill } else { fill }
}

/// Prefetches into L2 the rows that the thread block `args.ahead` rows further down will be the first to read, which keeps
/// DRAM busy while this block computes. The threads whose columns share a 32-byte sector take different rows.
///
/// # Safety
///
/// `channel` is one of the image's.
#[inline(always)]
pub unsafe fn prefetch_rows<T: Level>(src: Global<u8>, args: &FilterArgs, (x, channel): (i32, i32)) {
    let sharing = 32 / size_of::<T>();
    let column = image(src, args.src_image).cast::<T>().at((x * args.channels + channel) as usize);
    let first = args.top + (simt::block_index()[1] as usize * RUN) as i32 + args.y.trail() + args.ahead;
    for i in 0..RUN.div_ceil(sharing) {
        let row = (i * sharing + simt::thread_index() as usize % sharing) as i32;
        if (row < RUN as i32) & args.x.contains(x) & args.y.contains(first + row) {
            column.skip(i64::from(first + row) * args.src_row).prefetch();
        }
    }
}

/// The vertical filter at one channel of pixel `x`, for the thread block's rows. `x` may lie outside the image.
///
/// # Safety
///
/// `weights` has `y.taps` taps, laid out as for [`with_all_taps`], and `channel` is one of the image's.
#[inline(always)]
pub unsafe fn filter_column<T: Level, A: Float, const LONG: bool>(
    src: Global<u8>,
    weights: Global<A>,
    args: &FilterArgs,
    (x, channel): (i32, i32),
    skips_zeros: bool,
) -> [A; RUN] {
    let column =
        image(src, args.src_image).cast::<T>().at((args.x.source(x) * args.channels + channel) as usize);
    let first = args.top + (simt::block_index()[1] as usize * RUN) as i32 - args.y.lead;
    let filled = args.constant != 0 && !args.x.contains(x);
    let inside = first >= 0 && first + args.y.taps + RUN as i32 - 1 <= args.y.len;
    if inside && args.weighted == 0 && !filled && args.src_row <= i32::MAX.into() {
        let (start, stride) = (column.skip(i64::from(first) * args.src_row), args.src_row as i32);
        return filter_line::<A, LONG>(weights, args.y.taps, skips_zeros, |i| {
            start.skip(i64::from(i) * i64::from(stride)).read().to_real()
        });
    }
    let to_alpha = if args.weighted != 0 { args.channels - 1 - channel } else { 0 };
    let fill: A = fill(args, channel);
    filter_line::<A, LONG>(weights, args.y.taps, skips_zeros, |i| {
        let at = column.skip(i64::from(args.y.source(first + i)) * args.src_row);
        let (value, alpha): (A, A) = (at.read().to_real(), at.at(to_alpha as usize).read().to_real());
        let value = if to_alpha != 0 { weigh(value, alpha) } else { value };
        if filled | ((args.constant != 0) & !args.y.contains(first + i)) { fill } else { value }
    })
}

/// The horizontal taps of a separable filter, which follow the padded vertical ones.
#[inline(always)]
pub fn horizontal_weights<A: Float>(weights: Global<u8>, args: &FilterArgs) -> Global<A> {
    weights.cast::<A>().at((args.y.taps as usize).next_multiple_of(TAP_GROUP))
}
