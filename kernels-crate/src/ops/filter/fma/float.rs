//! The types in which sums are formed.

use crate::{
    collective::Payload,
    simt::{self, Global},
    spec::sample::Real,
};

/// A type in which sums are formed.
pub trait Float: Payload + Real {
    fn fma(a: Self, b: Self, c: Self) -> Self;
    fn negated(self) -> Self;
    fn magnitude(self) -> Self;
    fn is_nan(self) -> bool;
    /// `self` times a power of two. A finite number stays finite.
    fn scaled(self, factor: f32) -> Self;
    /// Reads `N` values, 16 bytes at a time.
    ///
    /// # Safety
    ///
    /// `from` is aligned to 16 bytes and holds them.
    unsafe fn read_all<const N: usize>(from: Global<Self>) -> [Self; N];
    /// # Safety
    ///
    /// `to` is aligned to 16 bytes and has room for the values.
    unsafe fn write_all<const N: usize>(to: Global<Self>, values: &[Self; N]);
}

macro_rules! floats {
    ($($ty:ty: $per_vector:literal, $fma:path, $scale:path;)*) => {$(
        impl Float for $ty {
            #[inline(always)]
            fn fma(a: Self, b: Self, c: Self) -> Self {
                $fma(a, b, c)
            }

            #[inline(always)]
            fn negated(self) -> Self {
                -self
            }

            #[inline(always)]
            fn magnitude(self) -> Self {
                self.abs()
            }

            #[inline(always)]
            fn is_nan(self) -> bool {
                <$ty>::is_nan(self)
            }

            #[inline(always)]
            fn scaled(self, factor: f32) -> Self {
                $scale(self, factor.into())
            }

            #[inline(always)]
            unsafe fn read_all<const N: usize>(from: Global<Self>) -> [Self; N] {
                let mut values = [0.0; N];
                for (i, vector) in values.as_chunks_mut::<$per_vector>().0.iter_mut().enumerate() {
                    *vector = from.cast::<[Self; $per_vector]>().at(i).read();
                }
                values
            }

            #[inline(always)]
            unsafe fn write_all<const N: usize>(to: Global<Self>, values: &[Self; N]) {
                for (i, vector) in values.as_chunks::<$per_vector>().0.iter().enumerate() {
                    to.cast::<[Self; $per_vector]>().at(i).write(*vector);
                }
            }
        }
    )*};
}

floats! {
    f32: 4, simt::fma_f32, simt::scale_f32;
    f64: 2, simt::fma_f64, simt::scale_f64;
}
