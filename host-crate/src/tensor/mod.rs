//! Data: element types, shapes and strides, and the types that own or borrow elements.
//!
//! |            | Any axes, typed at run time | One axis             | Images               |
//! |------------|-----------------------------|----------------------|----------------------|
//! | Owned      | [`Tensor`]                  | [`Buffer`], [`Pinned`] |                    |
//! | Borrowed   | [`View`], [`ViewMut`]       | [`Slice`], [`SliceMut`] | [`Image`], [`ImageMut`] |
//!
//! Operations see only views. The typed forms turn into them at no cost.

#[macro_use]
mod axes;

mod buffer;
mod element;
#[cfg(feature = "image")]
mod from_image;
#[cfg(feature = "ndarray")]
mod from_ndarray;
mod geometry;
mod image;
mod owned;
mod rebindable;
mod shape;
mod slice;
mod view;

pub use {
    self::image::{Image, ImageMut, Layout},
    buffer::{Buffer, Pinned},
    element::{Bin, Element, Sample},
    owned::Tensor,
    rebindable::RebindableGraph,
    slice::{Slice, SliceMut},
    view::{IntoView, IntoViewMut, View, ViewMut},
};
pub(crate) use {
    geometry::Geometry,
    shape::{Form, MAX_AXES, Shape},
};
