//! The `image` crate's buffers as images and as views.

use super::{
    element::{Element, Sample},
    image::{Image, ImageMut, Layout},
    view::{IntoView, IntoViewMut, View, ViewMut},
};
use crate::error::{Result, error};
use image::{DynamicImage, ImageBuffer, Pixel};
use std::ops::{Deref, DerefMut};

fn layout<P: Pixel, C: Deref<Target = [P::Subpixel]>>(image: &ImageBuffer<P, C>) -> Layout {
    Layout::new(image.width() as usize, image.height() as usize, P::CHANNEL_COUNT.into())
}

/// As NumPy has it from Pillow: a grey image has no axis of channels.
fn shape(layout: Layout) -> Vec<usize> {
    let channels = Some(layout.channels()).filter(|&channels| channels > 1);
    [layout.height(), layout.width()].into_iter().chain(channels).collect()
}

impl<'a, T: Sample, P: Pixel<Subpixel = T>, C: Deref<Target = [T]>> From<&'a ImageBuffer<P, C>>
    for Image<'a, T>
{
    fn from(image: &'a ImageBuffer<P, C>) -> Self {
        Self { layout: layout(image), samples: (&**image).into() }
    }
}

impl<'a, T: Sample, P: Pixel<Subpixel = T>, C: DerefMut<Target = [T]>> From<&'a mut ImageBuffer<P, C>>
    for ImageMut<'a, T>
{
    fn from(image: &'a mut ImageBuffer<P, C>) -> Self {
        Self { layout: layout(image), samples: (&mut **image).into() }
    }
}

impl<'a, T: Element, P: Pixel<Subpixel = T>, C: Deref<Target = [T]>> IntoView<'a> for &'a ImageBuffer<P, C> {
    fn into_view(self) -> Result<View<'a>> {
        let layout = layout(self);
        (&**self).into_view()?.slice(0, ..layout.samples())?.reshape(shape(layout))
    }
}

impl<'a, T: Element, P: Pixel<Subpixel = T>, C: DerefMut<Target = [T]>> IntoViewMut<'a>
    for &'a mut ImageBuffer<P, C>
{
    fn into_view_mut(self) -> Result<ViewMut<'a>> {
        let layout = layout(self);
        (&mut **self).into_view_mut()?.slice(0, ..layout.samples())?.reshape(shape(layout))
    }
}

/// Calls `$method` on the buffer inside a `DynamicImage`.
macro_rules! on_buffer {
    ($image:expr, $method:ident) => {
        on_buffer!($image, $method; ImageLuma8 ImageLumaA8 ImageRgb8 ImageRgba8 ImageLuma16 ImageLumaA16 ImageRgb16 ImageRgba16 ImageRgb32F ImageRgba32F)
    };
    ($image:expr, $method:ident; $($variant:ident)*) => {
        match $image {
            $(DynamicImage::$variant(buffer) => buffer.$method(),)*
            other => Err(error!(Unsupported, "pixels of the type {:?} cannot be viewed as a tensor", other.color())),
        }
    };
}

impl<'a> IntoView<'a> for &'a DynamicImage {
    fn into_view(self) -> Result<View<'a>> {
        on_buffer!(self, into_view)
    }
}

impl<'a> IntoViewMut<'a> for &'a mut DynamicImage {
    fn into_view_mut(self) -> Result<ViewMut<'a>> {
        on_buffer!(self, into_view_mut)
    }
}
