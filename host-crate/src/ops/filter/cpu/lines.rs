//! The inner loops of the CPU filters: weighted sums of lines.

use crate::{
    error::Result,
    ops::filter::{
        fit::FittedFilter,
        spec::{tuning::TAP_SEGMENT, zeros::reads},
    },
    runtime::{prefetch, room},
    spec::{number::DType, sample::Real},
};
use bytemuck::{Pod, cast_slice_mut};
use pulp::Simd;
use std::{mem, ops::Range, slice};

/// Lines are padded to a multiple of this many sums, which is a whole number of steps for every instruction set.
pub const PADDING: usize = 64;

/// A type of sum, with its vectors.
pub trait SimdSum: Real + Pod {
    const TYPE: DType;
    type Vector<S: Simd>: Pod;
    fn splat<S: Simd>(simd: S, value: Self) -> Self::Vector<S>;
    /// `a * b + c`, fused where the instruction set can.
    fn mul_add<S: Simd>(
        simd: S,
        a: Self::Vector<S>,
        b: Self::Vector<S>,
        c: Self::Vector<S>,
    ) -> Self::Vector<S>;
    fn add<S: Simd>(simd: S, a: Self::Vector<S>, b: Self::Vector<S>) -> Self::Vector<S>;
    /// `sum` times a filter's `headroom`. A finite sum stays finite.
    fn restore<S: Simd>(simd: S, sum: Self::Vector<S>, headroom: Self) -> Self::Vector<S>;
}

macro_rules! lanes {
    ($($ty:ty: $dtype:ident, $vector:ident, $splat:ident, $mul_add:ident, $add:ident, $mul:ident, $min:ident, $max:ident;)*) => {$(
        impl SimdSum for $ty {
            const TYPE: DType = DType::$dtype;
            type Vector<S: Simd> = S::$vector;

            #[inline(always)]
            fn splat<S: Simd>(simd: S, value: Self) -> S::$vector {
                simd.$splat(value)
            }

            #[inline(always)]
            fn mul_add<S: Simd>(simd: S, a: S::$vector, b: S::$vector, c: S::$vector) -> S::$vector {
                simd.$mul_add(a, b, c)
            }

            #[inline(always)]
            fn add<S: Simd>(simd: S, a: S::$vector, b: S::$vector) -> S::$vector {
                simd.$add(a, b)
            }

            #[inline(always)]
            fn restore<S: Simd>(simd: S, sum: S::$vector, headroom: Self) -> S::$vector {
                let limit = Self::MAX / headroom;
                let within = simd.$min(simd.$max(sum, simd.$splat(-limit)), simd.$splat(limit));
                // The second term is lost in the rounding, unless it is infinite or NaN.
                simd.$mul_add(sum, simd.$splat(Self::EPSILON / 8.0), simd.$mul(within, simd.$splat(headroom)))
            }
        }
    )*};
}

lanes! {
    f32: F32, f32s, splat_f32s, mul_add_e_f32s, add_f32s, mul_f32s, min_f32s, max_f32s;
    f64: F64, f64s, splat_f64s, mul_add_e_f64s, add_f64s, mul_f64s, min_f64s, max_f64s;
}

const CACHE_LINE: usize = 64;

/// From one line of `len` sums to the next: an odd number of cache lines, so that they spread over the cache's sets.
pub fn pitch<A>(len: usize) -> usize {
    len.next_multiple_of(32) + CACHE_LINE / size_of::<A>()
}

/// A task's memory for lines of sums.
#[derive(Default)]
pub struct LineBuffer(Vec<u64>);

impl LineBuffer {
    /// Lines of these `lengths`, each on a cache line's boundary. They hold anything.
    pub fn lines<A: SimdSum, const N: usize>(&mut self, lengths: [usize; N]) -> Result<[&mut [A]; N]> {
        let unit = CACHE_LINE / size_of::<A>();
        let total: usize = lengths.iter().map(|len| len.next_multiple_of(unit)).sum();
        let sums: &mut [A] =
            cast_slice_mut(room(&mut self.0, (total + unit) * size_of::<A>() / size_of::<u64>())?);
        let skip = sums.as_ptr().align_offset(CACHE_LINE).min(unit);
        let mut rest = &mut sums[skip..];
        Ok(lengths.map(|len| {
            let line;
            (line, rest) = mem::take(&mut rest).split_at_mut(len.next_multiple_of(unit));
            &mut line[..len]
        }))
    }
}

/// `len` samples of `size` bytes that a later step needs.
#[derive(Clone, Copy)]
pub struct Ahead {
    pub start: *const u8,
    pub size: usize,
    pub len: usize,
}

impl Ahead {
    pub const NONE: Self = Self { start: std::ptr::null(), size: 0, len: 0 };

    /// Fetches `count` samples from the `first` on, as often as sums of type `A` would need. That is a fixed number of times.
    ///
    /// # Safety
    ///
    /// The samples exist.
    #[inline(always)]
    unsafe fn fetch<A>(&self, first: usize, count: usize) {
        let in_line = CACHE_LINE / size_of::<A>();
        if first + count <= self.len {
            for line in 0..count.div_ceil(in_line) {
                // SAFETY: as the caller says.
                prefetch(unsafe {
                    slice::from_raw_parts(self.start.add((first + line * in_line) * self.size), 1)
                });
            }
        }
    }
}

/// One input of a weighted sum: where its line starts in the workspace, and its weight.
pub type LineTerm<A> = (usize, A);

/// How the sums of a line are made.
#[derive(Clone, Copy)]
pub struct WeightedSum<'a, A> {
    pub terms: &'a [LineTerm<A>],
    /// So many terms at a time are summed apart, which limits rounding.
    pub group: usize,
    /// That of the filter, in its last pass.
    pub headroom: Option<A>,
}

impl<'a, A: SimdSum> WeightedSum<'a, A> {
    /// Of the pass along the rows.
    pub fn first(terms: &'a [LineTerm<A>]) -> Self {
        Self { terms, group: TAP_SEGMENT, headroom: None }
    }

    /// Of the pass that gives the results of `fitted`.
    #[inline(always)]
    pub fn last(terms: &'a [LineTerm<A>], fitted: &FittedFilter) -> Self {
        let headroom = (fitted.headroom != 1.0).then(|| A::from_f64(fitted.headroom));
        Self { terms, group: last_group(fitted), headroom }
    }
}

/// The terms in a group of the last pass. A general kernel is summed column by column, however long that is.
#[inline(always)]
pub fn last_group(fitted: &FittedFilter) -> usize {
    if fitted.is_separable() { TAP_SEGMENT } else { fitted.window.y.taps }
}

/// Moves the terms that read nothing to the end of each `group`, where [`weighted_sum`] leaves them out. The others keep
/// their groups and their order, and so their rounding.
pub fn put_zeros_last<P, A: SimdSum>(terms: &mut [(P, A)], group: usize) {
    for terms in terms.chunks_mut(group).filter(|terms| terms.iter().any(|term| !reads(term.1))) {
        terms.sort_by_key(|term| !reads(term.1));
    }
}

/// The runs of adjacent `weights` that read their samples, for [`two_sums`].
pub fn runs_that_read(weights: &[f64]) -> Vec<Range<usize>> {
    let mut end = 0;
    let run = |weights: &[f64]| {
        end += weights.len();
        reads(weights[0]).then_some(end - weights.len()..end)
    };
    weights.chunk_by(|&a, &b| reads(a) == reads(b)).filter_map(run).collect()
}

/// Puts each of a row's `terms` beside the one a vector of `lanes` further on, with which [`weighted_sum`] lets it share
/// its loads. No term moves by more than the 16 places that `accuracy` allows for.
pub fn pair_up<A>(terms: &mut [LineTerm<A>], lanes: usize, channels: usize) {
    if lanes.is_multiple_of(channels) {
        terms.sort_unstable_by_key(|&(start, _)| (start / (2 * lanes), start % lanes, start));
    }
}

/// `out[i]` becomes the sum of `weight * lines[start + i]` over the terms. Meanwhile, as many samples of `ahead` are fetched.
/// Zero weights at the end of a group read nothing: see [`put_zeros_last`].
///
/// # Safety
///
/// `out` is padded, and `lines` has as many sums from each term's start on. The samples `ahead` exist.
#[inline(always)]
pub unsafe fn weighted_sum<S: Simd, A: SimdSum>(
    simd: S,
    lines: &[A],
    sum: WeightedSum<A>,
    out: &mut [A],
    ahead: Ahead,
) {
    debug_assert!(
        out.len().is_multiple_of(PADDING) && sum.terms.iter().all(|term| term.0 + out.len() <= lines.len())
    );
    // Eight sums keep two multiply-add units busy. Four of AVX-512's are a whole padding.
    if 8 * size_of::<A::Vector<S>>() <= PADDING * size_of::<A>() {
        // SAFETY: the caller vouches for every read.
        unsafe { steps::<S, A, 8>(simd, lines.as_ptr(), sum, out, ahead) }
    } else {
        // SAFETY: as above.
        unsafe { steps::<S, A, 4>(simd, lines.as_ptr(), sum, out, ahead) }
    }
}

#[inline(always)]
unsafe fn steps<S: Simd, A: SimdSum, const N: usize>(
    simd: S,
    lines: *const A,
    WeightedSum { terms, group, headroom }: WeightedSum<A>,
    out: &mut [A],
    ahead: Ahead,
) {
    let step = N * size_of::<A::Vector<S>>() / size_of::<A>();
    let count = terms.len();
    for (index, terms) in terms.chunks(group).enumerate() {
        let terms = &terms[..terms.iter().rposition(|term| reads(term.1)).map_or(0, |last| last + 1)];
        let headroom = headroom.filter(|_| (index + 1) * group >= count);
        let ahead = if index == 0 { ahead } else { Ahead::NONE };
        for (i, out) in out.chunks_exact_mut(step).enumerate() {
            let mut sums = [A::splat(simd, A::ZERO); N];
            // SAFETY: the caller vouches for the lines, and `out` has one step.
            unsafe {
                ahead.fetch::<A>(i * step, step);
                let mut rest = terms;
                while let [(start, weight), others @ ..] = rest {
                    let (line, weight) =
                        (lines.add(start + i * step).cast::<A::Vector<S>>(), A::splat(simd, *weight));
                    if let [(next, other), others @ ..] = others
                        && *next == start + step / N
                    {
                        let (other, mut input) = (A::splat(simd, *other), line.read_unaligned());
                        for (v, sum) in sums.iter_mut().enumerate() {
                            *sum = A::mul_add(simd, weight, input, *sum);
                            input = line.add(v + 1).read_unaligned();
                            *sum = A::mul_add(simd, other, input, *sum);
                        }
                        rest = others;
                    } else {
                        add_product::<S, A, N>(
                            simd,
                            &mut sums,
                            weight,
                            line.cast::<[A::Vector<S>; N]>().read_unaligned(),
                        );
                        rest = others;
                    }
                }
                let out = out.as_mut_ptr().cast::<[A::Vector<S>; N]>();
                if index > 0 {
                    for (sum, earlier) in sums.iter_mut().zip(out.read_unaligned()) {
                        *sum = <A as SimdSum>::add(simd, earlier, *sum);
                    }
                }
                restore::<S, A, N>(simd, &mut sums, headroom);
                out.write_unaligned(sums);
            }
        }
    }
}

/// As [`weighted_sum`] with one group, for two rows at once, which reads half as much. The second row's
/// terms are the first's from the second on and then the line at `last`, with the same weights in the same order.
/// Only the terms in `runs` are read.
///
/// # Safety
///
/// As there, for both rows, which are equally long.
#[inline(always)]
pub unsafe fn two_sums<S: Simd, A: SimdSum>(
    simd: S,
    lines: &[A],
    sum: WeightedSum<A>,
    (runs, last): (&[Range<usize>], usize),
    out: [&mut [A]; 2],
    ahead: [Ahead; 2],
) {
    let with_next =
        |run: &Range<usize>| (&sum.terms[run.clone()], sum.terms.get(run.end).map_or(last, |term| term.0));
    // SAFETY: as the caller says.
    unsafe {
        match runs {
            // Most filters have one run, and their inner loop is compiled without a loop over runs.
            [only] => two_rows(simd, lines, [with_next(only)].into_iter(), sum.headroom, out, ahead),
            _ => two_rows(simd, lines, runs.iter().map(with_next), sum.headroom, out, ahead),
        }
    }
}

/// Each of the `runs` has terms of the upper row, and the start of the line that follows them.
#[inline(always)]
unsafe fn two_rows<'a, S: Simd, A: SimdSum>(
    simd: S,
    lines: &[A],
    runs: impl Iterator<Item = (&'a [LineTerm<A>], usize)> + Clone,
    headroom: Option<A>,
    out: [&mut [A]; 2],
    ahead: [Ahead; 2],
) {
    const N: usize = 4;
    let (step, zero) = (N * size_of::<A::Vector<S>>() / size_of::<A>(), A::splat(simd, A::ZERO));
    for at in (0..out[0].len()).step_by(step) {
        for row in &ahead {
            // SAFETY: the caller vouches for the samples.
            unsafe { row.fetch::<A>(at, step) };
        }
        // SAFETY: the caller vouches for the lines.
        let read = |start: usize| unsafe {
            lines.as_ptr().add(start + at).cast::<[A::Vector<S>; N]>().read_unaligned()
        };
        let (mut upper, mut lower) = ([zero; N], [zero; N]);
        for (terms, next) in runs.clone() {
            let mut previous = A::splat(simd, terms[0].1);
            add_product::<S, A, N>(simd, &mut upper, previous, read(terms[0].0));
            for &(start, weight) in &terms[1..] {
                let (line, weight) = (read(start), A::splat(simd, weight));
                add_product::<S, A, N>(simd, &mut upper, weight, line);
                add_product::<S, A, N>(simd, &mut lower, previous, line);
                previous = weight;
            }
            add_product::<S, A, N>(simd, &mut lower, previous, read(next));
        }
        restore::<S, A, N>(simd, &mut upper, headroom);
        restore::<S, A, N>(simd, &mut lower, headroom);
        // SAFETY: both rows are a whole number of steps.
        unsafe {
            out[0].as_mut_ptr().add(at).cast::<[A::Vector<S>; N]>().write_unaligned(upper);
            out[1].as_mut_ptr().add(at).cast::<[A::Vector<S>; N]>().write_unaligned(lower);
        }
    }
}

#[inline(always)]
fn add_product<S: Simd, A: SimdSum, const N: usize>(
    simd: S,
    sums: &mut [A::Vector<S>; N],
    weight: A::Vector<S>,
    line: [A::Vector<S>; N],
) {
    for (sum, input) in sums.iter_mut().zip(&line) {
        *sum = A::mul_add(simd, weight, *input, *sum);
    }
}

#[inline(always)]
fn restore<S: Simd, A: SimdSum, const N: usize>(simd: S, sums: &mut [A::Vector<S>; N], headroom: Option<A>) {
    if let Some(headroom) = headroom {
        for sum in sums {
            *sum = A::restore(simd, *sum, headroom);
        }
    }
}
