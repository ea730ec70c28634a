//! The types in which sums are formed.

use crate::{
    simt::{self, Global},
    spec::sample::Real,
};

/// A type in which sums are formed.
pub trait Float: Real {
    fn fma(a: Self, b: Self, c: Self) -> Self;
    fn negated(self) -> Self;
    fn magnitude(self) -> Self;
    fn is_nan(self) -> bool;
    /// `self` times a power of two. A finite number stays finite.
    fn scaled(self, factor: f32) -> Self;
    /// `self` as the thread in `lane` has it.
    ///
    /// # Safety
    ///
    /// The whole warp calls this together.
    unsafe fn shuffle(self, lane: u32) -> Self;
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
    ($($ty:ty: $per_vector:literal, $fma:path, $scale:path, |$value:ident, $lane:ident| $shuffle:expr;)*) => {$(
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
            unsafe fn shuffle(self, $lane: u32) -> Self {
                let $value = self;
                $shuffle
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
    f32: 4, simt::fma_f32, simt::scale_f32, |value, lane| f32::from_bits(simt::shuffle(value.to_bits(), lane));
    f64: 2, simt::fma_f64, simt::scale_f64, |value, lane| simt::shuffle_f64(value, lane);
}
