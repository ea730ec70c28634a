//! Element-wise operations on the CPU.

use super::{
    bypass,
    spec::op::{ElementOps, Op, with_constant_op},
};
use crate::{
    error::Result,
    exec::{Band, CpuPlan, PitchedArray, Split},
    spec::number::{DType, Number, with_type},
    tensor::Element,
};
use pulp::{Arch, Simd, WithSimd};
use std::slice;

/// The elements of an input that are copied to a buffer at a time, when the operation is in place.
const SAVED: usize = 1024;

/// The outer loop that arithmetic and conversion share.
pub struct Loop {
    arch: Arch,
    split: Split,
    bypasses_cache: bool,
}

impl Loop {
    pub fn new(arch: Arch, output: &PitchedArray) -> Self {
        Self { arch, split: Split::of_elements(output), bypasses_cache: bypass::pays(output.bytes()) }
    }

    /// Calls `zip` on matching slices of two inputs and an output. The slices that it gets never alias the output.
    ///
    /// # Safety
    ///
    /// Each array holds `len` elements, and the output is this thread's alone. Each input is the output, or does not
    /// overlap it.
    unsafe fn transform<T: Element, U: Element>(
        &self,
        [a, b]: [*mut u8; 2],
        out: *mut u8,
        len: usize,
        zip: &Zipper<T, U>,
    ) {
        let is_in_place = a == out || b == out;
        let step = if is_in_place { SAVED } else { len };
        let mut saved = [T::ZERO; SAVED];
        for start in (0..len).step_by(step) {
            let count = step.min(len - start);
            // SAFETY: as the caller says. An input that is the output is read from a copy.
            unsafe {
                let part = |array: *mut u8| slice::from_raw_parts(array.cast::<T>().add(start), count);
                if is_in_place {
                    saved[..count].copy_from_slice(part(out));
                }
                let [a, b] = [a, b].map(|input| if input == out { &saved[..count] } else { part(input) });
                let out = slice::from_raw_parts_mut(out.cast::<U>().add(start), count);
                if self.bypasses_cache && !is_in_place {
                    bypass::fill(out, |range, out| zip(&a[range.clone()], &b[range], out))
                } else {
                    zip(a, b, out)
                }
            }
        }
    }
}

pub struct MapCpuPlan {
    pub common: Loop,
    pub dtype: DType,
    pub op: Op,
    pub factor: u64,
}

impl CpuPlan<2> for MapCpuPlan {
    fn split(&self) -> Split {
        self.common.split
    }

    unsafe fn compute(&self, band: &Band<2>) -> Result<()> {
        let arch = self.common.arch;
        with_type!(self.dtype, T => {
            let factor = T::from_word(self.factor);
            let zip = |a: &[T], b: &[T], out: &mut [T]| {
                with_constant_op!(self.op, OP => arch.dispatch(Zip { a, b, out, f: |a: T, b: T| T::apply(OP, a, b, factor) }))
            };
            // SAFETY: the band's rows are elements of this type.
            unsafe { self.common.transform(band.input_starts(), band.output_start(), band.rows.len(), &zip) }
        });
        Ok(())
    }
}

pub struct ConvertCpuPlan {
    pub common: Loop,
    pub from: DType,
    pub to: DType,
    pub saturate: bool,
}

impl CpuPlan<1> for ConvertCpuPlan {
    fn split(&self) -> Split {
        self.common.split
    }

    unsafe fn compute(&self, band: &Band<1>) -> Result<()> {
        let (arch, [x]) = (self.common.arch, band.input_starts());
        with_type!(self.from, T => with_type!(self.to, U => {
            let zip = |x: &[T], _: &[T], out: &mut [U]| convert_slice(arch, x, out, self.saturate);
            // SAFETY: the band's rows are elements of these types.
            unsafe { self.common.transform([x, x], band.output_start(), band.rows.len(), &zip) }
        }));
        Ok(())
    }
}

/// Converts `len` elements at `from` to the nearest values of the type of `to`, on this thread.
///
/// # Safety
///
/// Both arrays hold that many elements of their types and do not overlap, and no other thread uses `to`.
pub unsafe fn convert(arch: Arch, from: (*const u8, DType), to: (*mut u8, DType), len: usize) {
    with_type!(from.1, T => with_type!(to.1, U => {
        // SAFETY: as the caller says.
        let (x, out) = unsafe { (slice::from_raw_parts(from.0.cast::<T>(), len), slice::from_raw_parts_mut(to.0.cast::<U>(), len)) };
        convert_slice(arch, x, out, true)
    }))
}

#[inline(never)]
fn convert_slice<T: Element, U: Element>(arch: Arch, a: &[T], out: &mut [U], saturate: bool) {
    if const { !U::TYPE.is_float() } && saturate {
        arch.dispatch(Zip { a, b: a, out, f: |x: T, _: T| U::from_value(x.to_value(), true) })
    } else {
        arch.dispatch(Zip { a, b: a, out, f: |x: T, _: T| U::from_value(x.to_value(), false) })
    }
}

type Zipper<'a, T, U> = dyn Fn(&[T], &[T], &mut [U]) + 'a;

/// The inner loop, which pulp compiles for each instruction set.
struct Zip<'a, T, U, F> {
    a: &'a [T],
    b: &'a [T],
    out: &'a mut [U],
    f: F,
}

impl<T: Copy, U, F: Fn(T, T) -> U> WithSimd for Zip<'_, T, U, F> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        for ((out, a), b) in self.out.iter_mut().zip(self.a).zip(self.b) {
            *out = (self.f)(*a, *b);
        }
    }
}
