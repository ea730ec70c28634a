//! The reducing methods of [`Device`], on slices.

use super::{operation::Reduce, statistic::Statistic};
use crate::{
    error::{Result, ensure},
    ops::checks::same_len,
    runtime::Device,
    tensor::{Element, Slice, SliceMut, ViewMut},
};
use bytemuck::Pod;

macro_rules! reductions {
    ($($(#[$doc:meta])* $name:ident -> $ty:ty, $into:ident -> $stored:ty = $statistic:ident;)*) => {$(
        $(#[$doc])*
        pub fn $name<'a, T: Element>(&self, x: impl Into<Slice<'a, T>>) -> Result<$ty> {
            let x = x.into();
            self.reduce(Reduce::new(Statistic::$statistic, T::TYPE), x, x)
        }

        #[doc = concat!("As [`", stringify!($name), "`](Self::", stringify!($name), "), into the one element of `out`.")]
        pub fn $into<'a, T: Element>(&self, x: impl Into<Slice<'a, T>>, out: impl Into<SliceMut<'a, $stored>>) -> Result<()> {
            let x = x.into();
            self.reduce_into(Reduce::new(Statistic::$statistic, T::TYPE), x, x, out.into())
        }
    )*};
}

/// # Reductions
///
/// NaN propagates, and the first NaN is both the least and the greatest element. Ties give the lowest
/// index. Only sums and dot products accept no elements. One device always gives the same bits.
///
/// The `_into` forms on device memory do not wait. An integer overflow then leaves `out` as it was, and
/// is reported by the stream's next [`synchronize`](Self::synchronize).
///
/// ```
/// let device = ironwarp::Device::auto()?;
/// assert_eq!(device.sum(&[i32::MAX, 1])?, 2_147_483_648);
/// assert_eq!(device.argmax(&[1.0, f32::NAN, 3.0, f32::NAN])?, 1);
/// # Ok::<(), ironwarp::Error>(())
/// ```
impl Device {
    reductions! {
        /// The sum. For integers it is exact, or an error where 64 bits cannot hold it. For `f16` and
        /// `f32` it is within 1e-6 of the sum of the magnitudes, and for `f64` within 1e-14.
        sum -> T::Sum, sum_into -> T::Sum = Sum;
        /// The mean.
        mean -> f64, mean_into -> f64 = Mean;
        /// The population variance. A large mean costs it no precision.
        var -> f64, var_into -> f64 = Var;
        /// The population standard deviation.
        std -> f64, std_into -> f64 = Std;
        /// The least element.
        min -> T, min_into -> T = Min;
        /// The greatest element.
        max -> T, max_into -> T = Max;
        /// The index of the least element.
        argmin -> usize, argmin_into -> u64 = ArgMin;
        /// The index of the greatest element.
        argmax -> usize, argmax_into -> u64 = ArgMax;
    }

    /// The sum of `a[i] * b[i]`, as exact as [`sum`](Self::sum).
    pub fn dot<'a, T: Element>(
        &self,
        a: impl Into<Slice<'a, T>>,
        b: impl Into<Slice<'a, T>>,
    ) -> Result<T::Sum> {
        self.reduce(Reduce::dot(T::TYPE), a.into(), b.into())
    }

    /// As [`dot`](Self::dot), into the one element of `out`.
    pub fn dot_into<'a, T: Element>(
        &self,
        a: impl Into<Slice<'a, T>>,
        b: impl Into<Slice<'a, T>>,
        out: impl Into<SliceMut<'a, T::Sum>>,
    ) -> Result<()> {
        self.reduce_into(Reduce::dot(T::TYPE), a.into(), b.into(), out.into())
    }

    /// `O` is as wide as the answer.
    fn reduce<T: Element, O: Pod>(&self, reduce: Reduce, a: Slice<T>, b: Slice<T>) -> Result<O> {
        let mut answer = [O::zeroed()];
        self.reduce_into(reduce, a, b, SliceMut::from(&mut answer)).map(|()| answer[0])
    }

    fn reduce_into<T: Element, O: Pod>(
        &self,
        reduce: Reduce,
        a: Slice<T>,
        b: Slice<T>,
        out: SliceMut<O>,
    ) -> Result<()> {
        ensure!(out.len() == 1, Mismatch, "the result is one element, but the output has {}", out.len());
        same_len("the second input", a.len(), b.len())?;
        assert_eq!(size_of::<O>(), reduce.answer().bytes(), "an index has 64 bits");
        reduce.run(self, [a.into(), b.into()], ViewMut::contiguous(out.region, reduce.answer()))
    }
}
