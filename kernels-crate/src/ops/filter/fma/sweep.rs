//! The inner loop: slides a list of taps over a line of inputs.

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

/// Sum `i` is that of `weights[t] * input(i + t)` over the `taps` taps.
///
/// No input meets a tap that is not its own, not even a zero, so NaN stays within its window.
///
/// # Safety
///
/// `weights` is aligned to 16 bytes and padded to a multiple of [`TAP_GROUP`]. `input` takes 0 to `taps + RUN - 2`.
#[inline(always)]
unsafe fn short<A: Float>(weights: Global<A>, taps: i32, input: impl Fn(i32) -> A) -> [A; RUN] {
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
    // Each usual length of the last group has straight code, so that its loads all start before any is awaited.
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

/// As [`short`], and with the same rounding, but a zero weight reads nothing. It takes one tap at a time.
///
/// # Safety
///
/// As for [`short`].
#[inline(always)]
unsafe fn sparse<A: Float>(weights: Global<A>, taps: i32, input: impl Fn(i32) -> A) -> [A; RUN] {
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

/// As [`short`] or, if it `skips_zeros`, as [`sparse`]. If `LONG`, it sums in segments, whose rounding errors do not
/// build on each other.
///
/// # Safety
///
/// As for [`short`].
#[inline(always)]
pub unsafe fn sweep<A: Float, const LONG: bool>(
    weights: Global<A>,
    taps: i32,
    skips_zeros: bool,
    input: impl Fn(i32) -> A,
) -> [A; RUN] {
    if !LONG {
        return if skips_zeros { sparse(weights, taps, input) } else { short(weights, taps, input) };
    }
    let mut total = [A::ZERO; RUN];
    let mut tap = 0;
    while tap < taps {
        let (weights, count) = (weights.at(tap as usize), (taps - tap).min(TAP_SEGMENT as i32));
        let input = |i: i32| input(tap + i);
        add(
            &mut total,
            &if skips_zeros { sparse(weights, count, input) } else { short(weights, count, input) },
        );
        tap += TAP_SEGMENT as i32;
    }
    total
}

/// What lies beyond a constant border, weighted by itself as alpha if `channel` is a weighted colour.
#[inline(always)]
pub fn fill<A: Float>(args: &FilterArgs, channel: i32) -> A {
    let fill = A::from_f64(args.fill);
    if args.weighted != 0 && channel != args.channels - 1 { fill * fill } else { fill }
}

/// Asks the cache for the rows that the block `args.ahead` rows further down is the first to read.
/// Memory is then kept busy while this block computes. The threads that share a sector take different rows.
///
/// # Safety
///
/// `channel` is one of the image's.
#[inline(always)]
pub unsafe fn look_ahead<T: Level>(src: Global<u8>, args: &FilterArgs, (x, channel): (i32, i32)) {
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

/// The block's rows of the vertical filter `weights`, at one channel of pixel `x`, which may lie outside the image.
///
/// # Safety
///
/// `weights` has `y.taps` taps, laid out as for [`short`], and `channel` is one of the image's.
#[inline(always)]
pub unsafe fn down<T: Level, A: Float, const LONG: bool>(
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
        return sweep::<A, LONG>(weights, args.y.taps, skips_zeros, |i| {
            start.skip(i64::from(i) * i64::from(stride)).read().to_real()
        });
    }
    let to_alpha = if args.weighted != 0 { args.channels - 1 - channel } else { 0 };
    let fill: A = fill(args, channel);
    sweep::<A, LONG>(weights, args.y.taps, skips_zeros, |i| {
        let at = column.skip(i64::from(args.y.source(first + i)) * args.src_row);
        let (value, alpha): (A, A) = (at.read().to_real(), at.at(to_alpha as usize).read().to_real());
        let value = if to_alpha != 0 { weigh(value, alpha) } else { value };
        if filled | ((args.constant != 0) & !args.y.contains(first + i)) { fill } else { value }
    })
}
