//! The CPU's vectorised element-wise loop and type conversion, which arithmetic and expressions share.

use crate::{
    spec::number::{DType, with_type},
    tensor::Element,
};
use pulp::{Arch, Simd, WithSimd};
use std::slice;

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
pub fn convert_slice<T: Element, U: Element>(arch: Arch, a: &[T], out: &mut [U], saturate: bool) {
    if const { !U::TYPE.is_float() } && saturate {
        arch.dispatch(Zip { a, b: a, out, f: |x: T, _: T| U::from_value(x.to_value(), true) })
    } else {
        arch.dispatch(Zip { a, b: a, out, f: |x: T, _: T| U::from_value(x.to_value(), false) })
    }
}

/// The inner loop, which pulp compiles for each instruction set.
pub struct Zip<'a, T, U, F> {
    pub a: &'a [T],
    pub b: &'a [T],
    pub out: &'a mut [U],
    pub f: F,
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
