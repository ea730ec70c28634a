//! Samples of any type to sums, and back. The type is looked at once a line, so no other loop is compiled for each.

use super::lines::{Ahead, SimdSum};
use crate::{
    float16::f16,
    ops::filter::fit::FittedFilter,
    spec::{
        number::DType,
        sample::{Level, Real, unweigh, weigh},
    },
};
use pulp::Simd;
use std::slice;

/// Evaluates `$body` with `$name` as the type of sample that `$dtype` stands for.
macro_rules! with_sample {
    ($dtype:expr, $name:ident => $body:expr) => {
        with_sample!(@ $dtype, $name, $body, U8 u8, U16 u16, I16 i16, F16 f16, F32 f32, F64 f64)
    };
    (@ $dtype:expr, $name:ident, $body:expr, $($tag:ident $concrete:ty),*) => {
        match $dtype {
            $(DType::$tag => {
                type $name = $concrete;
                $body
            })*
            _ => unreachable!("a job has been checked"),
        }
    };
}

/// Runs of `len` adjacent samples, whose starts are `stride` bytes apart.
#[derive(Clone, Copy)]
pub struct Runs {
    pub start: *mut u8,
    pub dtype: DType,
    pub len: usize,
    pub stride: usize,
}

impl Runs {
    #[inline(always)]
    pub fn are_adjacent(&self) -> bool {
        self.len * self.dtype.size() == self.stride
    }

    /// The first `samples`, to be fetched while others are worked on.
    #[inline(always)]
    pub fn ahead(&self, samples: usize) -> Ahead {
        Ahead {
            start: self.start,
            size: self.dtype.size(),
            len: if self.are_adjacent() { samples } else { 0 },
        }
    }

    /// Each run, with its part of `line`.
    #[inline(always)]
    fn beside<A>(self, line: &mut [A]) -> impl Iterator<Item = (*mut u8, &mut [A])> {
        let len = if self.are_adjacent() { usize::MAX } else { self.len };
        line.chunks_mut(len)
            .enumerate()
            .map(move |(run, part)| (self.start.wrapping_add(run * self.stride), part))
    }
}

/// Fills `line` with samples.
///
/// # Safety
///
/// `from` has as many.
#[inline(never)]
pub unsafe fn load<S: Simd, A: SimdSum>(simd: S, from: Runs, line: &mut [A]) {
    simd.vectorize(
        #[inline(always)]
        || {
            with_sample!(from.dtype, T => for (run, sums) in from.beside(line) {
                // SAFETY: as the caller says.
                let samples = unsafe { slice::from_raw_parts(run.cast::<T>(), sums.len()) };
                for (sum, sample) in sums.iter_mut().zip(samples) {
                    *sum = sample.to_real();
                }
            })
        },
    )
}

/// Makes results of the sums in `line`, which are whole pixels, and writes them.
///
/// # Safety
///
/// `to` has room for as many, and is the caller's alone.
#[inline(never)]
pub unsafe fn store<S: Simd, A: SimdSum>(simd: S, fitted: &FittedFilter, line: &mut [A], to: Runs) {
    simd.vectorize(
        #[inline(always)]
        || {
            with_sample!(to.dtype, T => {
                if fitted.weighted {
                    colours(line, fitted.shape.channels, unweigh::<T, A>);
                }
                for (run, sums) in to.beside(line) {
                    // SAFETY: as the caller says.
                    let samples = unsafe { slice::from_raw_parts_mut(run.cast::<T>(), sums.len()) };
                    for (sample, sum) in samples.iter_mut().zip(sums) {
                        *sample = T::from_real(*sum);
                    }
                }
            })
        },
    )
}

/// Multiplies the colours of whole pixels by their alpha, if the filter weighs them.
#[inline(always)]
pub fn weigh_colours<A: Real>(fitted: &FittedFilter, line: &mut [A]) {
    if fitted.weighted {
        colours(line, fitted.shape.channels, weigh);
    }
}

/// Replaces each colour of pixels with 2 or 4 `channels` by a function of it and its alpha.
#[inline(always)]
fn colours<A: Real>(line: &mut [A], channels: usize, f: impl Fn(A, A) -> A) {
    if channels == 2 { colours_of::<A, 2>(line, f) } else { colours_of::<A, 4>(line, f) }
}

#[inline(always)]
fn colours_of<A: Real, const C: usize>(line: &mut [A], f: impl Fn(A, A) -> A) {
    for pixel in line.as_chunks_mut::<C>().0 {
        let alpha = pixel[C - 1];
        for colour in &mut pixel[..C - 1] {
            *colour = f(*colour, alpha);
        }
    }
}
