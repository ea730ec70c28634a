//! The element-wise methods of [`Tensor`].

use super::{
    operation::{Convert, Map},
    spec::op::Op,
};
use crate::{
    error::Result,
    exec,
    spec::number::DType,
    tensor::{Element, IntoView, IntoViewMut, Tensor, View, ViewMut},
};

macro_rules! binary {
    ($($op:ident, $name:ident, $into:ident, $formula:literal;)*) => {$(
        #[doc = concat!("`", $formula, "`.")]
        pub fn $name<'a>(&self, other: impl IntoView<'a>) -> Result<Self> {
            self.map(&Map::new(Op::$op), other.into_view()?)
        }

        #[doc = concat!("As [`", stringify!($name), "`](Self::", stringify!($name), "), into `out`.")]
        pub fn $into<'a, 'b>(&self, other: impl IntoView<'a>, out: impl IntoViewMut<'b>) -> Result<()> {
            self.map_into(&Map::new(Op::$op), other.into_view()?, out.into_view_mut()?)
        }
    )*};
}

/// # Element-wise operations
///
/// Both operands have one type, and their shapes broadcast as in NumPy. The numbers are those of
/// [`Device::add`](crate::Device::add) and its kin: integers wrap unless the name says otherwise.
///
/// ```
/// let device = ironwarp::Device::auto()?;
/// let pixels = device.tensor((&[10_u8, 20, 30, 40], [2, 2]))?;
/// assert_eq!(pixels.saturating_subtract(&[15_u8, 5])?.to_vec::<u8>()?, [0, 15, 15, 35]);
/// # Ok::<(), ironwarp::Error>(())
/// ```
impl Tensor {
    binary! {
        Add, add, add_into, "self + other";
        Subtract, subtract, subtract_into, "self - other";
        Multiply, multiply, multiply_into, "self * other";
        SaturatingAdd, saturating_add, saturating_add_into, "self.saturating_add(other)";
        SaturatingSubtract, saturating_subtract, saturating_subtract_into, "self.saturating_sub(other)";
        SaturatingMultiply, saturating_multiply, saturating_multiply_into, "self.saturating_mul(other)";
    }

    /// `factor * self`. The factor has the elements' type.
    pub fn scale<T: Element>(&self, factor: T) -> Result<Self> {
        self.map(&Map::with_factor(Op::Scale, factor), self.view())
    }

    /// As [`scale`](Self::scale), into `out`.
    pub fn scale_into<'a, T: Element>(&self, factor: T, out: impl IntoViewMut<'a>) -> Result<()> {
        self.map_into(&Map::with_factor(Op::Scale, factor), self.view(), out.into_view_mut()?)
    }

    /// `factor * self + y`, with the product rounded first. The factor has the elements' type.
    pub fn axpy<'a, T: Element>(&self, factor: T, y: impl IntoView<'a>) -> Result<Self> {
        self.map(&Map::with_factor(Op::Axpy, factor), y.into_view()?)
    }

    /// As [`axpy`](Self::axpy), into `out`.
    pub fn axpy_into<'a, 'b, T: Element>(
        &self,
        factor: T,
        y: impl IntoView<'a>,
        out: impl IntoViewMut<'b>,
    ) -> Result<()> {
        self.map_into(&Map::with_factor(Op::Axpy, factor), y.into_view()?, out.into_view_mut()?)
    }

    /// The elements as the type `to`, by the rules of [`Device::convert`](crate::Device::convert).
    pub fn convert(&self, to: DType) -> Result<Self> {
        exec::produce(self.device(), &Convert { to, saturate: false }, [self.view()])
    }

    /// As [`convert`](Self::convert), to the type of `out`.
    pub fn convert_into<'a>(&self, out: impl IntoViewMut<'a>) -> Result<()> {
        let out = out.into_view_mut()?;
        Convert { to: out.dtype(), saturate: false }.run(self.device(), self.view(), out)
    }

    /// As [`convert`](Self::convert), but an integer type takes the nearest value that it has, with ties to even.
    pub fn saturating_convert(&self, to: DType) -> Result<Self> {
        exec::produce(self.device(), &Convert { to, saturate: true }, [self.view()])
    }

    /// As [`saturating_convert`](Self::saturating_convert), to the type of `out`.
    pub fn saturating_convert_into<'a>(&self, out: impl IntoViewMut<'a>) -> Result<()> {
        let out = out.into_view_mut()?;
        Convert { to: out.dtype(), saturate: true }.run(self.device(), self.view(), out)
    }

    fn map(&self, map: &Map, other: View) -> Result<Self> {
        exec::produce(self.device(), map, broadcast(self.view(), other)?)
    }

    fn map_into(&self, map: &Map, other: View, out: ViewMut) -> Result<()> {
        map.run(self.device(), broadcast(self.view(), other)?, out)
    }
}

fn broadcast<'a>(a: View<'a>, b: View<'a>) -> Result<[View<'a>; 2]> {
    let shape = a.geometry.shape.broadcast(&b.geometry.shape)?;
    Ok([a.broadcast(&*shape)?, b.broadcast(&*shape)?])
}
