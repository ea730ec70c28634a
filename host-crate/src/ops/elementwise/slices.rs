//! The element-wise methods of [`Device`], on slices.

use super::{
    operation::{Convert, Map},
    spec::op::Op,
};
use crate::{
    error::Result,
    ops::checks::same_len,
    runtime::Device,
    tensor::{Element, Slice, SliceMut},
};

macro_rules! binary {
    ($($op:ident, $name:ident, $assign:ident, $formula:literal;)*) => {$(
        #[doc = concat!("`out[i] = ", $formula, "`.")]
        pub fn $name<'a, T: Element>(
            &self,
            a: impl Into<Slice<'a, T>>,
            b: impl Into<Slice<'a, T>>,
            out: impl Into<SliceMut<'a, T>>,
        ) -> Result<()> {
            self.map(Op::$op, T::ZERO, a.into(), b.into(), out.into())
        }

        #[doc = concat!("`a[i] = ", $formula, "`.")]
        pub fn $assign<'a, T: Element>(&self, a: impl Into<SliceMut<'a, T>>, b: impl Into<Slice<'a, T>>) -> Result<()> {
            let a = a.into();
            self.map(Op::$op, T::ZERO, a.alias(), b.into(), a)
        }
    )*};
}

/// # Element-wise operations
///
/// Lengths must be equal. Integers wrap unless the name says otherwise, and `f16` computes in `f32`.
/// For floats the saturating forms are the plain ones. Every device gives the same numbers.
///
/// ```
/// let device = ironwarp::Device::auto()?;
/// let mut out = [0_u8; 2];
/// device.add(&[200, 1], &[100, 2], &mut out)?;
/// assert_eq!(out, [44, 3]);
/// device.saturating_add(&[200, 1], &[100, 2], &mut out)?;
/// assert_eq!(out, [255, 3]);
/// # Ok::<(), ironwarp::Error>(())
/// ```
impl Device {
    binary! {
        Add, add, add_assign, "a[i] + b[i]";
        Subtract, subtract, subtract_assign, "a[i] - b[i]";
        Multiply, multiply, multiply_assign, "a[i] * b[i]";
        SaturatingAdd, saturating_add, saturating_add_assign, "a[i].saturating_add(b[i])";
        SaturatingSubtract, saturating_subtract, saturating_subtract_assign, "a[i].saturating_sub(b[i])";
        SaturatingMultiply, saturating_multiply, saturating_multiply_assign, "a[i].saturating_mul(b[i])";
    }

    /// `out[i] = factor * x[i]`.
    pub fn scale<'a, T: Element>(
        &self,
        factor: T,
        x: impl Into<Slice<'a, T>>,
        out: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        let x = x.into();
        self.map(Op::Scale, factor, x, x, out.into())
    }

    /// `x[i] = factor * x[i]`.
    pub fn scale_assign<'a, T: Element>(&self, factor: T, x: impl Into<SliceMut<'a, T>>) -> Result<()> {
        let x = x.into();
        self.map(Op::Scale, factor, x.alias(), x.alias(), x)
    }

    /// `out[i] = factor * x[i] + y[i]`, with the product rounded first.
    pub fn axpy<'a, T: Element>(
        &self,
        factor: T,
        x: impl Into<Slice<'a, T>>,
        y: impl Into<Slice<'a, T>>,
        out: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        self.map(Op::Axpy, factor, x.into(), y.into(), out.into())
    }

    /// `y[i] = factor * x[i] + y[i]`, with the product rounded first.
    pub fn axpy_assign<'a, T: Element>(
        &self,
        factor: T,
        x: impl Into<Slice<'a, T>>,
        y: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        let y = y.into();
        self.map(Op::Axpy, factor, x.into(), y.alias(), y)
    }

    /// `out[i] = x[i] as U`: integers wrap, and a float loses its fraction and stops at an integer
    /// type's limits, with NaN as 0. Conversions to `f16` pass through `f32`.
    pub fn convert<'a, T: Element, U: Element>(
        &self,
        x: impl Into<Slice<'a, T>>,
        out: impl Into<SliceMut<'a, U>>,
    ) -> Result<()> {
        self.convert_slices(x.into(), out.into(), false)
    }

    /// As [`convert`](Self::convert), but an integer type takes the nearest value that it has, with ties to even.
    pub fn saturating_convert<'a, T: Element, U: Element>(
        &self,
        x: impl Into<Slice<'a, T>>,
        out: impl Into<SliceMut<'a, U>>,
    ) -> Result<()> {
        self.convert_slices(x.into(), out.into(), true)
    }

    /// Each input is apart from `out`, or is an alias of it.
    fn map<T: Element>(&self, op: Op, factor: T, a: Slice<T>, b: Slice<T>, out: SliceMut<T>) -> Result<()> {
        same_len("the second input", a.len(), b.len())?;
        same_len("the output", a.len(), out.len())?;
        Map::with_factor(op, factor).run(self, [a.into(), b.into()], out.into())
    }

    fn convert_slices<T: Element, U: Element>(
        &self,
        x: Slice<T>,
        out: SliceMut<U>,
        saturate: bool,
    ) -> Result<()> {
        same_len("the output", x.len(), out.len())?;
        Convert { to: U::TYPE, saturate }.run(self, x.into(), out.into())
    }
}
