//! The arrays that a raw kernel takes as pointers and slices.

use super::item::ItemType;
use crate::{
    error::{Result, ensure},
    tensor::{Slice, SliceMut, Tensor, View, ViewMut},
};
use bytemuck::Pod;

/// What a raw kernel can read as `&[T]` or `*const T`.
///
/// | Pass | Which is checked |
/// |---|---|
/// | `&buffer`, `&pinned` or a [`Slice`], of `T` | By the compiler |
/// | `&tensor` or a [`View`] | By the call. It must be contiguous, and have the element type `T`. For an array such as `[f32; 3]` it must also have those last axes. For a struct it may have any type, and needs a last axis of the struct's size. |
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an array of `{T}`",
    note = "pass a reference to a `Buffer` of `{T}`, or to a tensor"
)]
pub trait IntoSlice<'a, T> {
    /// Borrows the items, in row-major order.
    fn into_slice(self) -> Result<Slice<'a, T>>;
}

/// What a raw kernel can write: the mutable forms of all that [`IntoSlice`] lists.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a mutable array of `{T}`",
    note = "pass `&mut` of a `Buffer` of `{T}`, or of a tensor"
)]
pub trait IntoSliceMut<'a, T> {
    /// Borrows the items for writing, in row-major order.
    fn into_slice_mut(self) -> Result<SliceMut<'a, T>>;
}

impl<'a, T: Pod, S: Into<Slice<'a, T>>> IntoSlice<'a, T> for S {
    fn into_slice(self) -> Result<Slice<'a, T>> {
        Ok(self.into())
    }
}

impl<'a, T: Pod, S: Into<SliceMut<'a, T>>> IntoSliceMut<'a, T> for S {
    fn into_slice_mut(self) -> Result<SliceMut<'a, T>> {
        Ok(self.into())
    }
}

impl<'a, T: Pod> IntoSlice<'a, T> for View<'a> {
    fn into_slice(self) -> Result<Slice<'a, T>> {
        Ok(Slice::new(self.origin().cast(), items_in::<T>(&self)?, self.region.home))
    }
}

impl<'a, T: Pod> IntoSliceMut<'a, T> for ViewMut<'a> {
    fn into_slice_mut(self) -> Result<SliceMut<'a, T>> {
        let view = self.alias();
        Ok(SliceMut::new(view.origin().cast(), items_in::<T>(&view)?, view.region.home))
    }
}

impl<'a, T: Pod> IntoSlice<'a, T> for &'a Tensor {
    fn into_slice(self) -> Result<Slice<'a, T>> {
        self.view().into_slice()
    }
}

impl<'a, T: Pod> IntoSliceMut<'a, T> for &'a mut Tensor {
    fn into_slice_mut(self) -> Result<SliceMut<'a, T>> {
        self.view_mut()?.into_slice_mut()
    }
}

impl<'a, T: Pod> IntoSliceMut<'a, T> for &'a mut ViewMut<'_> {
    fn into_slice_mut(self) -> Result<SliceMut<'a, T>> {
        self.reborrow().into_slice_mut()
    }
}

/// How many items of the type `T` lie side by side in `view`, or why it cannot stand for a slice of them.
fn items_in<T>(view: &View) -> Result<usize> {
    let item = ItemType::of::<T>()?;
    let places = item.places(view.form(), || "the tensor".to_owned())?;
    ensure!(
        view.is_contiguous(),
        InvalidArgument,
        "the tensor must be contiguous, but it has the shape {:?} and the strides {:?}; copy it first",
        view.shape(),
        view.strides()
    );
    ensure!(
        view.is_empty() || item.is_aligned_in(view),
        InvalidArgument,
        "the tensor must start at a multiple of {} bytes; copy it first",
        item.align
    );
    Ok(places.elements())
}
