//! `ndarray`'s arrays as views, with their strides.

use super::{
    element::Element,
    geometry::Geometry,
    shape::Shape,
    slice::Slice,
    view::{IntoView, IntoViewMut, View, ViewMut},
};
use crate::{error::Result, runtime::Home};
use ndarray::{ArrayBase, ArrayRef, ArrayView, ArrayViewMut, Data, DataMut, Dimension};

/// # Safety
///
/// The elements at `first`, of this shape and these strides, are borrowed for `'a`.
unsafe fn view<'a, T: Element>(first: *const T, shape: &[usize], strides: &[isize]) -> Result<View<'a>> {
    let geometry = Geometry::strided(Shape::new(shape)?, strides)?;
    // The gaps between the elements may be another view's. Nothing touches them.
    let span = Slice::new(first.wrapping_sub(geometry.offset), geometry.span().end, Home::Host);
    Ok(View { region: span.region, dtype: T::TYPE, geometry })
}

impl<'a, T: Element, D: Dimension> IntoView<'a> for ArrayView<'a, T, D> {
    fn into_view(self) -> Result<View<'a>> {
        // SAFETY: the array view is such a borrow.
        unsafe { view(self.as_ptr(), self.shape(), self.strides()) }
    }
}

impl<'a, T: Element, D: Dimension> IntoViewMut<'a> for ArrayViewMut<'a, T, D> {
    fn into_view_mut(mut self) -> Result<ViewMut<'a>> {
        // SAFETY: the array view is such a borrow, and is exclusive.
        unsafe { view(self.as_mut_ptr(), self.shape(), self.strides())?.assume_exclusive() }
    }
}

impl<'a, T: Element, D: Dimension> IntoView<'a> for &'a ArrayRef<T, D> {
    fn into_view(self) -> Result<View<'a>> {
        self.view().into_view()
    }
}

impl<'a, T: Element, D: Dimension> IntoViewMut<'a> for &'a mut ArrayRef<T, D> {
    fn into_view_mut(self) -> Result<ViewMut<'a>> {
        self.view_mut().into_view_mut()
    }
}

impl<'a, T: Element, S: Data<Elem = T>, D: Dimension> IntoView<'a> for &'a ArrayBase<S, D> {
    fn into_view(self) -> Result<View<'a>> {
        self.view().into_view()
    }
}

impl<'a, T: Element, S: DataMut<Elem = T>, D: Dimension> IntoViewMut<'a> for &'a mut ArrayBase<S, D> {
    fn into_view_mut(self) -> Result<ViewMut<'a>> {
        self.view_mut().into_view_mut()
    }
}
