//! The reducing methods of [`Tensor`] and [`Expr`].

use super::{
    along::ReduceAxes,
    axes::{Axes, Reduced},
    operation::Reduce,
    spec::NanPolicy,
    statistic::{Estimator, Statistic},
};
use crate::{
    error::Result,
    exec::{self, Temporary},
    ops::{
        expression::{CompiledExpr, Expr},
        overflow,
    },
    runtime::{self, Device},
    spec::number::{AnyNumber, DType, Number, with_type},
    tensor::{
        Form, Geometry, IntoView, IntoViewMut, MAX_AXES, Shape, Slice, SliceMut, Tensor, View, ViewMut,
    },
};
use smallvec::SmallVec;

/// Below these sizes, reducing a transposed array in two steps saves less than the second step costs.
const LONG_AXIS: usize = 16;
const MANY_ELEMENTS: usize = 1 << 20;

/// The methods, for a type that has `reducible`.
macro_rules! reductions {
    () => {
        reductions! {
            /// The sum: an `f64` for floats. For integers it is an exact `i64` (`u64` for `u64`), or an error where that cannot
            /// hold it.
            sum, sum_into = Sum;
            /// The mean, as an `f64`.
            mean, mean_into = Mean;
            /// The population variance, as an `f64`.
            var, var_into = Var;
            /// The population standard deviation, as an `f64`.
            std, std_into = Std;
            /// The least element. For a mask, whether all are true.
            min, min_into = Min;
            /// The greatest element. For a mask, whether any is true.
            max, max_into = Max;
            /// The index of the least element, as an `i64`. Over several axes, it counts row by row among those.
            argmin, argmin_into = ArgMin;
            /// The index of the greatest element, counted as for [`argmin`](Self::argmin).
            argmax, argmax_into = ArgMax;
        }

        reductions! {
            @skipping_nan
            /// The sum of the elements that are not NaN, or 0 if all are.
            nansum, nansum_into = Sum;
            /// The mean of the elements that are not NaN, or NaN if there are none.
            nanmean, nanmean_into = Mean;
            /// The variance of the `n` elements that are not NaN, with the divisor `n - ddof`. It is NaN unless that is positive.
            nanvar, nanvar_into = Var, ddof;
            /// The square root of [`nanvar`](Self::nanvar).
            nanstd, nanstd_into = Std, ddof;
            /// The least element that is not NaN, or NaN if all are.
            nanmin, nanmin_into = Min;
            /// The greatest element that is not NaN, or NaN if all are.
            nanmax, nanmax_into = Max;
        }

        /// Any [`Statistic`], chosen at run time.
        pub fn reduce(&self, statistic: Statistic, axes: impl Into<Axes>) -> Result<Tensor> {
            ReduceRequest::new(&self.reducible()?, statistic.into(), axes.into())?.produce()
        }

        /// As [`reduce`](Self::reduce), into `out`.
        pub fn reduce_into<'b>(&self, statistic: Statistic, axes: impl Into<Axes>, out: impl IntoViewMut<'b>) -> Result<()> {
            ReduceRequest::new(&self.reducible()?, statistic.into(), axes.into())?.run_into(out.into_view_mut()?)
        }
    };
    (@skipping_nan $($(#[$doc:meta])* $name:ident, $into:ident = $statistic:ident $(, $ddof:ident)?;)+) => {$(
        $(#[$doc])*
        pub fn $name(&self, axes: impl Into<Axes> $(, $ddof: f64)?) -> Result<Tensor> {
            let estimator = Estimator::skipping_nan(Statistic::$statistic, 0.0 $(+ $ddof)?);
            ReduceRequest::new(&self.reducible()?, estimator, axes.into())?.produce()
        }

        #[doc = concat!("As [`", stringify!($name), "`](Self::", stringify!($name), "), into `out`.")]
        pub fn $into<'b>(&self, axes: impl Into<Axes> $(, $ddof: f64)?, out: impl IntoViewMut<'b>) -> Result<()> {
            let estimator = Estimator::skipping_nan(Statistic::$statistic, 0.0 $(+ $ddof)?);
            ReduceRequest::new(&self.reducible()?, estimator, axes.into())?.run_into(out.into_view_mut()?)
        }
    )*};
    ($($(#[$doc:meta])* $name:ident, $into:ident = $statistic:ident;)+) => {$(
        $(#[$doc])*
        pub fn $name(&self, axes: impl Into<Axes>) -> Result<Tensor> {
            self.reduce(Statistic::$statistic, axes)
        }

        #[doc = concat!("As [`", stringify!($name), "`](Self::", stringify!($name), "), into `out`.")]
        pub fn $into<'b>(&self, axes: impl Into<Axes>, out: impl IntoViewMut<'b>) -> Result<()> {
            self.reduce_into(Statistic::$statistic, axes, out)
        }
    )*};
}

/// # Reductions
///
/// Each runs over any [`Axes`]. Bounds, NaN and ties are as for [`Device::sum`] and its kin. The result stays on the
/// device, and [`scalar`](Self::scalar) fetches a single one. An output may have any type, and then gets the nearest
/// values that it can hold. A sum of integers that could overflow waits for the GPU, so as to report that itself.
///
/// ```
/// let stack = ironwarp::Device::auto()?.tensor((&[1_u16, 9, 5, 7, 2, 6], [2, 3]))?;
/// assert_eq!(stack.max(0)?.to_vec::<u16>()?, [7, 9, 6]);
/// assert_eq!(stack.sum(1)?.to_vec::<i64>()?, [15, 15]);
/// assert_eq!(stack.mean(..)?.scalar::<f64>()?, 5.0);
/// # Ok::<(), ironwarp::Error>(())
/// ```
impl Tensor {
    reductions!();

    /// The sum of the products with `other`, which has the same type and shape. Its type is that of a [`sum`](Self::sum).
    pub fn dot<'a>(&self, other: impl IntoView<'a>) -> Result<Self> {
        let mut result = Self::unfilled(self.device(), Reduce::dot(self.dtype()).answer())?;
        self.dot_into(other, &mut result).map(|()| result)
    }

    /// As [`dot`](Self::dot), into the one element of `out`, which has that type.
    pub fn dot_into<'a, 'b>(&self, other: impl IntoView<'a>, out: impl IntoViewMut<'b>) -> Result<()> {
        whole(
            self.device(),
            Reduce::dot(self.dtype()),
            [self.view(), other.into_view()?],
            out.into_view_mut()?,
        )
    }

    fn reducible(&self) -> Result<CompiledExpr<'_>> {
        Ok(CompiledExpr::plain(self.device(), self.view()))
    }
}

/// # Reductions
///
/// They are those of [`Tensor`], in the same pass as the arithmetic. Their elements have the expression's
/// [`dtype`](Self::dtype).
impl Expr<'_> {
    reductions!();

    fn reducible(&self) -> Result<CompiledExpr<'_>> {
        self.compile(None)
    }
}

/// Reduces `values` into `out`, with any options.
pub(super) fn estimate(values: &Expr, estimator: Estimator, axes: Axes, out: ViewMut) -> Result<()> {
    ReduceRequest::new(&values.reducible()?, estimator, axes)?.run_into(out)
}

/// A reduction whose axes have been checked.
struct ReduceRequest<'a> {
    source: &'a CompiledExpr<'a>,
    estimator: Estimator,
    reduced: Reduced,
}

impl<'a> ReduceRequest<'a> {
    fn new(source: &'a CompiledExpr<'a>, estimator: Estimator, axes: Axes) -> Result<Self> {
        let reduced = axes.of(&source.inputs()[0].geometry.shape)?;
        if reduced.len == 0 {
            estimator.of_nothing()?;
        }
        Ok(Self { source, estimator, reduced })
    }

    fn produce(&self) -> Result<Tensor> {
        let form =
            Form { dtype: self.estimator.statistic.dtype(self.source.dtype()), shape: self.reduced.result };
        let mut result = Tensor::unfilled(self.source.device, form)?;
        self.run(result.view_mut()?).map(|()| result)
    }

    fn run_into(&self, out: ViewMut) -> Result<()> {
        self.reduced.check_output(&out.geometry.shape)?;
        if self.may_overflow() {
            overflow::sparing(self.source.device, out, |out| self.run(out))
        } else {
            self.run(out)
        }
    }

    fn may_overflow(&self) -> bool {
        Reduce::new(self.estimator.statistic, self.source.dtype()).may_overflow(self.reduced.len)
    }

    fn run(&self, out: ViewMut) -> Result<()> {
        let Self { source, estimator, ref reduced } = *self;
        let (device, input) = (source.device, source.inputs()[0]);
        if reduced.len == 0 {
            let value = AnyNumber::Double(estimator.of_nothing()?);
            let word = [with_type!(out.dtype, U => U::from_value(value, true).to_word())];
            let one =
                View::contiguous(Slice::from(&word).region, Form { shape: Shape::SCALAR, ..out.form() });
            return exec::copy(device, one.broadcast(out.shape())?, out);
        }
        let is_flat = source.program.is_none() && input.is_contiguous() && out.len() == 1;
        let Estimator { statistic, nan, ddof } = estimator;
        let has_options = ddof != 0.0 || nan != NanPolicy::Propagate && input.dtype.is_float();
        if is_flat && !has_options && out.dtype == statistic.dtype(input.dtype) {
            return whole(device, Reduce::new(statistic, input.dtype), [input; 2], out);
        }
        let is_extreme = matches!(statistic, Statistic::Min | Statistic::Max);
        if is_extreme && source.program.is_none() && out.len() == 1 && self.is_transposed() {
            return self.extreme_of_transposed(out);
        }
        if source.program.is_none() && !ReduceAxes::has_kernels(statistic, input.dtype) {
            let widened = device.expr(input).cast(DType::F32);
            return ReduceRequest { source: &widened.reducible()?, estimator, reduced: *reduced }.run(out);
        }

        let along = |out: ViewMut, overflow: u64| {
            let mut along = ReduceAxes::new(source, estimator, reduced, overflow);
            exec::run_strided(device, &mut along, source.inputs(), out.reshape(&*reduced.with_ones)?)
        };
        if self.may_overflow() { overflow::watching(device, out, along) } else { along(out, 0) }
    }

    /// Whether the last axis is long, and is the outermost in memory of several.
    fn is_transposed(&self) -> bool {
        let input = self.source.inputs()[0];
        let (Some(&len), Some((last, others))) = (input.shape().last(), input.strides().split_last()) else {
            return false;
        };
        let is_outermost = others.iter().all(|stride| stride.unsigned_abs() < last.unsigned_abs());
        let has_several = input.len() > len && (others.len() > 1 || !input.dtype.is_float());
        is_outermost && has_several && len >= LONG_AXIS && input.len() >= MANY_ELEMENTS
    }

    /// Tracking which of equal elements comes first would keep the axes from merging. Equal integers have equal bits, so they are
    /// read in the order of memory. Floats, which have -0 and many NaNs, lose their last axis first, and that keeps the rule for ties.
    fn extreme_of_transposed(&self, out: ViewMut) -> Result<()> {
        let (device, input) = (self.source.device, self.source.inputs()[0]);
        let reduce = |values: View, axes: Axes, out: ViewMut| {
            ReduceRequest::new(&CompiledExpr::plain(device, values), self.estimator, axes)?.run(out)
        };
        if !input.dtype.is_float() {
            let order = input.geometry.memory_order();
            return reduce(input.permute(&order[..input.shape().len()])?, (..).into(), out);
        }
        // The extremes of the lines lie in memory as a transposed array's lines do, so that the stores are coalesced.
        let last = input.shape().len() - 1;
        let reversed: SmallVec<[usize; MAX_AXES]> = (0..last).rev().collect();
        let shape = Geometry::contiguous(Shape::new(&input.shape()[..last])?).permute(&reversed)?.shape;
        let mut lines = Temporary::near(device, &input, Form { dtype: input.dtype, shape })?;
        reduce(input, last.into(), lines.view_mut().permute(&reversed)?)?;
        reduce(lines.view().permute(&reversed)?, (..).into(), out)
    }
}

/// Reduces all the elements to the one of `out`.
pub(super) fn whole(device: &Device, reduce: Reduce, inputs: [View; 2], out: ViewMut) -> Result<()> {
    let out = if out.len() == 1 { out.reshape([])? } else { out };
    if !reduce.may_overflow(inputs[0].len()) {
        return reduce.run(device, inputs, out);
    }
    // The total comes by way of the host, so that this call reports an overflow and no tensor holds a wrong number.
    let (mut total, form) = ([0_i64], reduce.answer());
    reduce.run(device, inputs, ViewMut::contiguous(SliceMut::from(&mut total).region, form))?;
    if total[0] < 0 && form.dtype == DType::I64 && inputs[0].dtype.is_unsigned() {
        return Err(runtime::overflow());
    }
    exec::copy(device, View::contiguous(Slice::from(&total).region, form), out)
}
