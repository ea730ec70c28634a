//! The methods of [`Device`] and [`Tensor`] for a bilateral blur.

use super::description::Bilateral;
use crate::{
    error::Result,
    exec,
    runtime::Device,
    tensor::{IntoView, IntoViewMut, Tensor, View, ViewMut},
};

/// # The bilateral blur
impl Device {
    /// Blurs `src` into `dst`, wherever they lie: images, views, or slices with a shape. The axes and the bounds are as for
    /// [`Tensor::bilateral`].
    pub fn bilateral<'a>(
        &self,
        src: impl IntoView<'a>,
        dst: impl IntoViewMut<'a>,
        blur: &Bilateral,
    ) -> Result<()> {
        blur.run(self, src.into_view()?, dst.into_view_mut()?)
    }
}

/// # The bilateral blur
impl Tensor {
    /// The axes are those of [`filter`](Self::filter). `u8`, `u16` and `i16` are within 1 of the exact result, and `f32` and
    /// `f64` within 1e-5 and 1e-12 of the largest input. A NaN or an infinity makes NaN of each pixel whose window holds it.
    pub fn bilateral(&self, blur: &Bilateral) -> Result<Self> {
        exec::produce(self.device(), blur, [self.view()])
    }

    /// As [`bilateral`](Self::bilateral), into `out`.
    pub fn bilateral_into<'a>(&self, blur: &Bilateral, out: impl IntoViewMut<'a>) -> Result<()> {
        blur.run(self.device(), self.view(), out.into_view_mut()?)
    }
}

impl Bilateral {
    /// Not generic, so that the executor is compiled here and not in every crate that blurs.
    fn run(&self, device: &Device, src: View, dst: ViewMut) -> Result<()> {
        exec::run(device, self, [src], dst)
    }
}
