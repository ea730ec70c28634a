//! The inner loops of the CPU filters: samples to sums, weighted sums of lines, and sums to samples.

use crate::{
    runtime::prefetch,
    spec::sample::{Level, Real, unweigh, weigh},
};
use bytemuck::Pod;
use pulp::Simd;

/// Lines are padded to a multiple of this many sums, which is a whole number of steps for every instruction set.
pub const PADDING: usize = 64;

/// A type of sum, with its vectors.
pub trait Lanes: Real + Pod {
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
}

macro_rules! lanes {
    ($($ty:ty: $vector:ident, $splat:ident, $mul_add:ident, $add:ident;)*) => {$(
        impl Lanes for $ty {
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
        }
    )*};
}

lanes! {
    f32: f32s, splat_f32s, mul_add_e_f32s, add_f32s;
    f64: f64s, splat_f64s, mul_add_e_f64s, add_f64s;
}

/// One input of a weighted sum: where its line starts in the workspace, and its weight.
pub type Term<A> = (usize, A);

/// Puts each of a row's `terms` beside the one a vector of `lanes` further on, with which [`weighted_sum`] lets it share
/// its loads. No term moves by more than the 16 places that `accuracy` allows for.
pub fn pair_up<A>(terms: &mut [Term<A>], lanes: usize, channels: usize) {
    if lanes.is_multiple_of(channels) {
        terms.sort_unstable_by_key(|&(start, _)| (start / (2 * lanes), start % lanes, start));
    }
}

/// `out[i]` becomes the sum of `weight * lines[start + i]` over the terms. Each `group` of terms is
/// summed apart, which limits rounding. Meanwhile, as many samples of `ahead` are fetched.
///
/// # Safety
///
/// `out` is padded, and `lines` has as many sums from each term's start on.
#[inline(always)]
pub unsafe fn weighted_sum<S: Simd, A: Lanes, T>(
    simd: S,
    lines: &[A],
    (terms, group): (&[Term<A>], usize),
    out: &mut [A],
    ahead: &[T],
) {
    debug_assert!(
        out.len().is_multiple_of(PADDING) && terms.iter().all(|term| term.0 + out.len() <= lines.len())
    );
    // Eight sums keep two multiply-add units busy. Four of AVX-512's are a whole padding.
    if 8 * size_of::<A::Vector<S>>() <= PADDING * size_of::<A>() {
        // SAFETY: the caller vouches for every read.
        unsafe { steps::<S, A, T, 8>(simd, lines.as_ptr(), (terms, group), out, ahead) }
    } else {
        // SAFETY: as above.
        unsafe { steps::<S, A, T, 4>(simd, lines.as_ptr(), (terms, group), out, ahead) }
    }
}

#[inline(always)]
unsafe fn steps<S: Simd, A: Lanes, T, const N: usize>(
    simd: S,
    lines: *const A,
    (terms, group): (&[Term<A>], usize),
    out: &mut [A],
    ahead: &[T],
) {
    let step = N * size_of::<A::Vector<S>>() / size_of::<A>();
    for (index, terms) in terms.chunks(group).enumerate() {
        for (i, out) in out.chunks_exact_mut(step).enumerate() {
            ahead.get(i * step..(i + 1) * step).into_iter().for_each(prefetch);
            let mut sums = [A::splat(simd, A::ZERO); N];
            // SAFETY: the caller vouches for the lines, and `out` has one step.
            unsafe {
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
                let out = out.as_mut_ptr().cast::<A::Vector<S>>();
                for (v, sum) in sums.into_iter().enumerate() {
                    out.add(v).write_unaligned(if index == 0 {
                        sum
                    } else {
                        <A as Lanes>::add(simd, out.add(v).read_unaligned(), sum)
                    });
                }
            }
        }
    }
}

/// As [`weighted_sum`] with one group, for two rows at once, which reads half as much. The second row's
/// terms are the first's from the second on and then the line at `last`, with the same weights in the same order.
///
/// # Safety
///
/// As there, for both rows, which are equally long. There is at least one term.
#[inline(always)]
pub unsafe fn two_sums<S: Simd, A: Lanes, T>(
    simd: S,
    lines: &[A],
    (terms, last): (&[Term<A>], usize),
    out: [&mut [A]; 2],
    ahead: [&[T]; 2],
) {
    const N: usize = 4;
    let (step, zero) = (N * size_of::<A::Vector<S>>() / size_of::<A>(), A::splat(simd, A::ZERO));
    for at in (0..out[0].len()).step_by(step) {
        ahead.iter().filter_map(|row| row.get(at..at + step)).for_each(prefetch);
        // SAFETY: the caller vouches for the lines.
        let read = |start: usize| unsafe {
            lines.as_ptr().add(start + at).cast::<[A::Vector<S>; N]>().read_unaligned()
        };
        let (mut upper, mut lower, mut previous) = ([zero; N], [zero; N], A::splat(simd, terms[0].1));
        add_product::<S, A, N>(simd, &mut upper, previous, read(terms[0].0));
        for &(start, weight) in &terms[1..] {
            let (line, weight) = (read(start), A::splat(simd, weight));
            add_product::<S, A, N>(simd, &mut upper, weight, line);
            add_product::<S, A, N>(simd, &mut lower, previous, line);
            previous = weight;
        }
        add_product::<S, A, N>(simd, &mut lower, previous, read(last));
        // SAFETY: both rows are a whole number of steps.
        unsafe {
            out[0].as_mut_ptr().add(at).cast::<[A::Vector<S>; N]>().write_unaligned(upper);
            out[1].as_mut_ptr().add(at).cast::<[A::Vector<S>; N]>().write_unaligned(lower);
        }
    }
}

#[inline(always)]
fn add_product<S: Simd, A: Lanes, const N: usize>(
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
pub fn load<T: Level, A: Real>(samples: &[T], line: &mut [A]) {
    for (sum, sample) in line.iter_mut().zip(samples) {
        *sum = sample.to_real();
    }
}

#[inline(always)]
pub fn store<T: Level, A: Real>(line: &[A], samples: &mut [T]) {
    for (sample, sum) in samples.iter_mut().zip(line) {
        *sample = T::from_real(*sum);
    }
}

#[inline(always)]
fn colours<A: Real, const C: usize>(line: &mut [A], f: impl Fn(A, A) -> A) {
    for pixel in line.as_chunks_mut::<C>().0 {
        let alpha = pixel[C - 1];
        for colour in &mut pixel[..C - 1] {
            *colour = f(*colour, alpha);
        }
    }
}

/// Multiplies the colours of pixels with 2 or 4 channels by their alpha.
#[inline(always)]
pub fn weigh_line<A: Real>(line: &mut [A], channels: usize) {
    if channels == 2 { colours::<A, 2>(line, weigh) } else { colours::<A, 4>(line, weigh) }
}

/// Undoes [`weigh_line`].
#[inline(always)]
pub fn unweigh_line<T: Level, A: Real>(line: &mut [A], channels: usize) {
    if channels == 2 {
        colours::<A, 2>(line, unweigh::<T, A>)
    } else {
        colours::<A, 4>(line, unweigh::<T, A>)
    }
}
