//! The reducing methods of [`Tensor`].

use super::operation::{Reduce, Statistic};
use crate::{
    error::Result,
    runtime::overflow,
    spec::number::DType,
    tensor::{IntoView, IntoViewMut, Tensor, View, ViewMut},
};
use std::ops::RangeFull;

/// The axes that a reduction runs over. `..` is all of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Axes(());

impl From<RangeFull> for Axes {
    fn from(_: RangeFull) -> Self {
        Self(())
    }
}

macro_rules! reductions {
    ($($(#[$doc:meta])* $name:ident, $into:ident = $statistic:ident;)*) => {$(
        $(#[$doc])*
        pub fn $name(&self, axes: impl Into<Axes>) -> Result<Self> {
            let Axes(()) = axes.into();
            self.reduce(Statistic::$statistic, self.view())
        }

        #[doc = concat!("As [`", stringify!($name), "`](Self::", stringify!($name), "), into `out`.")]
        pub fn $into<'a>(&self, axes: impl Into<Axes>, out: impl IntoViewMut<'a>) -> Result<()> {
            let Axes(()) = axes.into();
            self.reduce_into(Statistic::$statistic, self.view(), out.into_view_mut()?)
        }
    )*};
}

/// # Reductions
///
/// The result is a tensor with no axes, which stays on the device until [`scalar`](Self::scalar) asks for it. An
/// output may have any shape of one element. Bounds, NaN and ties are as for [`Device::sum`](crate::Device::sum) and its kin.
impl Tensor {
    reductions! {
        /// The sum: an `f64` for floats. For integers it is an exact `i64`, or an error where that cannot hold it.
        sum, sum_into = Sum;
        /// The mean, as an `f64`.
        mean, mean_into = Mean;
        /// The population variance, as an `f64`.
        var, var_into = Var;
        /// The least element.
        min, min_into = Min;
        /// The greatest element.
        max, max_into = Max;
        /// The index of the least element, counted row by row, as an `i64`.
        argmin, argmin_into = ArgMin;
        /// The index of the greatest element, counted row by row, as an `i64`.
        argmax, argmax_into = ArgMax;
    }

    /// The sum of the products with `other`, which has the same type and shape. Its type is that of a [`sum`](Self::sum).
    pub fn dot<'a>(&self, other: impl IntoView<'a>) -> Result<Self> {
        self.reduce(Statistic::Dot, other.into_view()?)
    }

    /// As [`dot`](Self::dot), into `out`.
    pub fn dot_into<'a, 'b>(&self, other: impl IntoView<'a>, out: impl IntoViewMut<'b>) -> Result<()> {
        self.reduce_into(Statistic::Dot, other.into_view()?, out.into_view_mut()?)
    }

    fn reduce(&self, statistic: Statistic, other: View) -> Result<Self> {
        let mut result = Self::unfilled(self.device(), Reduce::new(statistic, self.dtype()).answer())?;
        self.reduce_into(statistic, other, result.view_mut()?)?;
        Ok(result)
    }

    fn reduce_into(&self, statistic: Statistic, other: View, out: ViewMut) -> Result<()> {
        let (reduce, inputs) = (Reduce::new(statistic, self.dtype()), [self.view(), other]);
        let out = if out.len() == 1 { out.reshape([])? } else { out };
        if !self.may_overflow(statistic) {
            return reduce.run(self.device(), inputs, out);
        }
        // The total comes by way of the host, so that this call reports an overflow and no tensor holds a wrong number.
        let mut total = [0_i64];
        reduce.run(self.device(), inputs, (&mut total, []).into_view_mut()?)?;
        if total[0] < 0 && matches!(self.dtype(), DType::U8 | DType::U16 | DType::U32) {
            return Err(overflow());
        }
        self.device().copy_view((&total, []), out)
    }

    /// Whether some elements of this type and number would make the statistic too large for an `i64`.
    fn may_overflow(&self, statistic: Statistic) -> bool {
        let factors = match statistic {
            Statistic::Sum => 1,
            Statistic::Dot => 2,
            _ => return false,
        };
        let bits_of_len = self.len().next_power_of_two().ilog2() as usize;
        !self.dtype().is_float() && factors * 8 * self.dtype().size() + bits_of_len > 63
    }
}
