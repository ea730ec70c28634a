//! Reductions of a whole array on the CPU.

use super::{
    fold::{Fold, with_reduction},
    spec::{Reduction, State},
};
use crate::{
    error::Result,
    exec::{Band, CpuPlan, Split},
    spec::number::{DType, with_type},
    tensor::Element,
};
use pulp::{Arch, Simd, WithSimd};
use std::{array, marker::PhantomData, slice};

/// The elements that the inner loops take at once.
const RUN: usize = 64;
/// The parts of its band that a thread reads in turn. With several streams, the hardware prefetcher delivers an eighth
/// more than with one.
const STREAMS: usize = 6;

pub struct ReduceCpuPlan {
    pub arch: Arch,
    pub split: Split,
    pub fold: Fold,
    pub dtype: DType,
}

impl CpuPlan<2> for ReduceCpuPlan {
    fn split(&self) -> Split {
        self.split
    }

    unsafe fn compute(&self, band: &Band<2>) -> Result<()> {
        // SAFETY: the band's rows are elements of this type, and its summary is its own.
        unsafe {
            let state = with_reduction!(self.fold, self.dtype, T, R => summarise::<T, R>(self.arch, band));
            band.summary().cast::<State>().write(state);
        }
        Ok(())
    }
}

/// # Safety
///
/// The band's rows are elements of type `T` that nothing writes.
unsafe fn summarise<T: Element, R: Reduction<T>>(arch: Arch, band: &Band<2>) -> State {
    // SAFETY: as the caller says.
    let [a, b] =
        band.input_starts().map(|start| unsafe { slice::from_raw_parts(start.cast::<T>(), band.rows.len()) });
    let state = arch.dispatch(ReduceLoop::<T, R> { a, b, reduction: PhantomData });
    R::resolve_index(state, band.rows.start as u64, |index| a[index as usize])
}

/// The inner loop, which pulp compiles for each instruction set.
struct ReduceLoop<'a, T, R> {
    a: &'a [T],
    b: &'a [T],
    reduction: PhantomData<R>,
}

impl<T: Element, R: Reduction<T>> WithSimd for ReduceLoop<'_, T, R> {
    type Output = State;

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) -> State {
        let (runs_a, runs_b) = (self.a.as_chunks::<RUN>().0, self.b.as_chunks::<RUN>().0);
        let each = runs_a.len() / STREAMS;
        let mut thread_states: [R::ThreadState; STREAMS] =
            array::from_fn(|stream| R::open(self.a[stream * each * RUN]));
        for turn in 0..each {
            for (stream, thread_state) in thread_states.iter_mut().enumerate() {
                let i = stream * each + turn;
                R::push(thread_state, &runs_a[i], &runs_b[i], (i * RUN) as u64);
            }
        }
        let last = &mut thread_states[STREAMS - 1];
        for i in STREAMS * each..runs_a.len() {
            R::push(last, &runs_a[i], &runs_b[i], (i * RUN) as u64);
        }
        for i in runs_a.len() * RUN..self.a.len() {
            R::push(last, &[self.a[i]], &[self.b[i]], i as u64);
        }
        thread_states.into_iter().map(R::close).fold(R::EMPTY, R::merge)
    }
}
