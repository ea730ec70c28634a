//! The types by which generated launch functions take and return arrays of items.

use super::{call::Output, item::ItemType};
use crate::{
    error::{Result, ensure},
    runtime::Device,
    tensor::{Buffer, Form, IntoView, IntoViewMut, Slice, SliceMut, Tensor, View, ViewMut},
};
use bytemuck::Pod;
use std::{any, slice};

/// An array of items of the type `T`, which is an array such as `[f32; 3]` or a `Pod` struct.
///
/// | Pass | For the shape |
/// |---|---|
/// | `&buffer`, `&vec`, `&slice[..]` or a [`Slice`], of `T` | `[len]` |
/// | Any of these and a shape, as in `(&vec, [2, 3])` | That shape |
/// | Anything that [`IntoView`] lists | Its own, less the last axes, which hold one item |
///
/// The compiler infers `Via`, which tells these three rows apart.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an array of `{T}`",
    note = "pass a reference to a `Buffer`, `Vec` or slice of `{T}`, or to a tensor"
)]
pub trait IntoItems<'a, T, Via> {
    /// Borrows the items.
    fn into_items(self) -> Result<View<'a>>;
}

/// The mutable forms of all that [`IntoItems`] lists.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a mutable array of `{T}`",
    note = "pass `&mut` of a `Buffer`, `Vec` or slice of `{T}`, or of a tensor"
)]
pub trait IntoItemsMut<'a, T, Via> {
    /// Borrows the items for writing.
    fn into_items_mut(self) -> Result<ViewMut<'a>>;
}

pub enum ViaView {}
pub enum ViaSlice {}
pub enum ViaShape {}

/// A tensor that has one `T` at each of `places`, which must be `len`.
fn form_of<T>(places: &[usize], len: usize) -> Result<Form> {
    let form = ItemType::of::<T>()?.form(places)?;
    ensure!(form.bytes() == len * size_of::<T>(), Mismatch, "the shape {places:?} does not have {len} items");
    Ok(form)
}

macro_rules! into_items {
    ($items:ident::$method:ident, $into:ident::$into_method:ident, $slice:ident, $view:ident) => {
        impl<'a, T, V: $into<'a>> $items<'a, T, ViaView> for V {
            fn $method(self) -> Result<$view<'a>> {
                self.$into_method()
            }
        }

        impl<'a, T: Pod, S: Into<$slice<'a, T>>> $items<'a, T, ViaSlice> for S {
            fn $method(self) -> Result<$view<'a>> {
                let items: $slice<T> = self.into();
                Ok($view::contiguous(items.region, form_of::<T>(&[items.len()], items.len())?))
            }
        }

        impl<'a, T: Pod, S: Into<$slice<'a, T>>, L: AsRef<[usize]>> $items<'a, T, ViaShape> for (S, L) {
            fn $method(self) -> Result<$view<'a>> {
                let items: $slice<T> = self.0.into();
                Ok($view::contiguous(items.region, form_of::<T>(self.1.as_ref(), items.len())?))
            }
        }
    };
}
into_items!(IntoItems::into_items, IntoView::into_view, Slice, View);
into_items!(IntoItemsMut::into_items_mut, IntoViewMut::into_view_mut, SliceMut, ViewMut);

const FILLED: &str = "a call that succeeds has allocated each result";

/// A result that becomes a [`Tensor`].
#[derive(Default)]
pub struct NewTensor(Option<Tensor>);

impl NewTensor {
    /// The result of a call that has succeeded.
    pub fn finish(self) -> Tensor {
        self.0.expect(FILLED)
    }
}

impl Output for NewTensor {
    fn allocate(&mut self, device: &Device, form: Form) -> Result<ViewMut<'_>> {
        self.0.insert(Tensor::unfilled(device, form)?).view_mut()
    }
}

/// A result of structs, which becomes a [`Buffer`] in row-major order.
pub struct NewBuffer<T>(Option<Buffer<T>>);

impl<T> Default for NewBuffer<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T> NewBuffer<T> {
    /// The result of a call that has succeeded.
    pub fn finish(self) -> Buffer<T> {
        self.0.expect(FILLED)
    }
}

impl<T: Pod> Output for NewBuffer<T> {
    fn allocate(&mut self, device: &Device, form: Form) -> Result<ViewMut<'_>> {
        let buffer = self.0.insert(device.unfilled(form.bytes().div_ceil(size_of::<T>()))?);
        Ok(ViewMut::contiguous(SliceMut::from(buffer).region, form))
    }
}

/// A result of one item, which goes to the host.
pub struct NewValue<T>(T);

impl<T: Pod> Default for NewValue<T> {
    fn default() -> Self {
        Self(T::zeroed())
    }
}

impl<T> NewValue<T> {
    /// The result of a call that has succeeded.
    pub fn finish(self) -> T {
        self.0
    }
}

impl<T: Pod> Output for NewValue<T> {
    fn allocate(&mut self, _: &Device, form: Form) -> Result<ViewMut<'_>> {
        let fits = form.bytes() == size_of::<T>() && form.dtype.size() <= align_of::<T>();
        ensure!(fits, Mismatch, "the result is not one `{}`", any::type_name::<T>());
        Ok(ViewMut::contiguous(SliceMut::from(slice::from_mut(&mut self.0)).region, form))
    }
}
