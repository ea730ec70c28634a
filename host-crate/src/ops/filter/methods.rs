//! The methods of [`Device`] and [`Tensor`] that filter.

use super::{
    along, description::Filter, operation::check_each, planes, request::FilterRequest, sharpen,
    stencil::Stencil, taps::Taps,
};
use crate::{
    error::{Result, ensure},
    exec,
    runtime::Device,
    spec::number::DType,
    tensor::{Form, Image, ImageMut, IntoView, IntoViewMut, Sample, Tensor, View, ViewMut},
};

/// # Images
impl Device {
    /// Filters `src` into `dst`, which has the same shape but may have other strides. To a filter with a depth, the
    /// images of a batch are the slices of one volume.
    ///
    /// Integer results are rounded to nearest and saturate. Against the exact result, `u8` is within 0.75, and `u16` and
    /// `i16` within 1. `f32` and `f64` are within 1e-5 and 1e-12 of the largest input, and `f16` is such an `f32`, rounded.
    ///
    /// # Errors
    ///
    /// Shapes that differ, a buffer of another device, or a constant border that is not finite. `dst` is then untouched.
    pub fn filter<'a, T: Sample>(
        &self,
        src: impl Into<Image<'a, T>>,
        dst: impl Into<ImageMut<'a, T>>,
        filter: &Filter,
    ) -> Result<()> {
        let (src, dst): (Image<T>, ImageMut<T>) = (src.into(), dst.into());
        let [from, to] = [src.layout(), dst.layout()]
            .map(|layout| [layout.width(), layout.height(), layout.channels(), layout.images()]);
        let (src, dst) = (src.into_view()?, dst.into_view_mut()?);
        ensure!(
            from == to,
            Mismatch,
            "the source is {from:?} but the destination is {to:?} (width, height, channels, images)"
        );
        filter.run(self, src, dst)
    }

    /// The same for views, of the shapes that [`Tensor::filter`] takes and any strides.
    ///
    /// `dst` may have another type of sample. Values are not rescaled, and are rounded once. The bound is that of its
    /// type, but an integer that is made from floats may also be half a level and 1e-5 of the largest input away.
    pub fn filter_view<'a, 'b>(
        &self,
        src: impl IntoView<'a>,
        dst: impl IntoViewMut<'b>,
        filter: &Filter,
    ) -> Result<()> {
        filter.run(self, src.into_view()?, dst.into_view_mut()?)
    }

    /// As [`filter_view`](Self::filter_view), with one of the `filters` for each image of a batch. A batch of grey images
    /// has the shape `[images, height, width, 1]`. The filters are alike in border and alpha, and have no depth.
    pub fn filter_each<'a, 'b>(
        &self,
        src: impl IntoView<'a>,
        dst: impl IntoViewMut<'b>,
        filters: &[Filter],
    ) -> Result<()> {
        run_each(self, src.into_view()?, dst.into_view_mut()?, filters)
    }

    /// [`Tensor::filter_along`], from `src` into `dst`, which may have another type of sample.
    pub fn filter_along<'a, 'b>(
        &self,
        src: impl IntoView<'a>,
        dst: impl IntoViewMut<'b>,
        taps: &[(usize, Taps)],
    ) -> Result<()> {
        along::run(self, src.into_view()?, dst.into_view_mut()?, taps)
    }

    /// [`Tensor::correlate`], from `src` into `dst`, which may have another type of sample.
    pub fn correlate<'a, 'b>(
        &self,
        src: impl IntoView<'a>,
        dst: impl IntoViewMut<'b>,
        stencil: &Stencil,
    ) -> Result<()> {
        planes::run(self, src.into_view()?, dst.into_view_mut()?, stencil)
    }

    /// [`Tensor::sharpen_with`], from `src` into `dst`, which may have another type of sample.
    pub fn sharpen<'a, 'b>(
        &self,
        src: impl IntoView<'a>,
        dst: impl IntoViewMut<'b>,
        blur: &Filter,
        amount: f64,
    ) -> Result<()> {
        sharpen::run(self, src.into_view()?, dst.into_view_mut()?, blur, amount)
    }
}

/// Not generic, so that the executor is compiled here and not in every crate that filters.
fn run_each(device: &Device, src: View, dst: ViewMut, filters: &[Filter]) -> Result<()> {
    check_each(filters, src.shape())?;
    exec::run(device, &FilterRequest::new(filters, src.dtype(), dst.dtype()), [src], dst)
}

/// # Filters
///
/// The elements are `u8`, `u16`, `i16`, `f16`, `f32` or `f64`. An output may have any of those types, with the bounds of
/// [`Device::filter_view`].
///
/// To a [`Filter`], one axis is a row, and two are a grey image. With more, the last three are rows, columns and channels,
/// and any others count images. To one with a depth, three axes are a grey volume. With more, the last four are slices,
/// rows, columns and channels, and any others count volumes.
impl Tensor {
    /// A Gaussian blur, with the defaults of [`Filter::gaussian`].
    pub fn blur(&self, sigma: f64) -> Result<Self> {
        self.filter(&Filter::gaussian(sigma)?)
    }

    /// As [`blur`](Self::blur), into `out`.
    pub fn blur_into<'a>(&self, sigma: f64, out: impl IntoViewMut<'a>) -> Result<()> {
        self.filter_into(&Filter::gaussian(sigma)?, out)
    }

    /// A Gaussian blur with one of the `sigmas` for each image of a batch, as [`Device::filter_each`] takes it.
    pub fn blur_each(&self, sigmas: &[f64]) -> Result<Self> {
        self.filled(self.dtype(), |out| self.blur_each_into(sigmas, out))
    }

    /// As [`blur_each`](Self::blur_each), into `out`.
    pub fn blur_each_into<'a>(&self, sigmas: &[f64], out: impl IntoViewMut<'a>) -> Result<()> {
        self.device().filter_each(self, out, &Filter::gaussians(sigmas)?)
    }

    /// Any blur or convolution of images or volumes.
    pub fn filter(&self, filter: &Filter) -> Result<Self> {
        self.filter_as(filter, self.dtype())
    }

    /// As [`filter`](Self::filter), with a result of another type.
    ///
    /// ```
    /// use ironwarp::{DType, Device, Filter};
    ///
    /// let row = Device::auto()?.tensor(&[900_u16, 500, 100])?;
    /// let slope = row.filter_as(&Filter::separable(&[-1.0, 0.0, 1.0], &[1.0])?, DType::I16)?;
    /// assert_eq!(slope.to_vec::<i16>()?, [-400, -800, -400]);
    /// # Ok::<(), ironwarp::Error>(())
    /// ```
    pub fn filter_as(&self, filter: &Filter, dtype: DType) -> Result<Self> {
        self.filled(dtype, |out| self.filter_into(filter, out))
    }

    /// As [`filter`](Self::filter), into `out`.
    pub fn filter_into<'a>(&self, filter: &Filter, out: impl IntoViewMut<'a>) -> Result<()> {
        self.device().filter_view(self, out, filter)
    }

    /// A separable filter along any axes, each of which is named once, with its own [`Taps`].
    ///
    /// The result is rounded once, and the bounds are against all the axes together. A constant border surrounds the
    /// source, and not what the other axes make of it, so all constants must be equal.
    pub fn filter_along(&self, taps: &[(usize, Taps)]) -> Result<Self> {
        self.filled(self.dtype(), |out| self.filter_along_into(taps, out))
    }

    /// As [`filter_along`](Self::filter_along), into `out`.
    pub fn filter_along_into<'a>(&self, taps: &[(usize, Taps)], out: impl IntoViewMut<'a>) -> Result<()> {
        self.device().filter_along(self, out, taps)
    }

    /// A general kernel along any axes. One that is longer than 1 along three or more takes a pass for each of its planes.
    pub fn correlate(&self, stencil: &Stencil) -> Result<Self> {
        self.filled(self.dtype(), |out| self.correlate_into(stencil, out))
    }

    /// As [`correlate`](Self::correlate), into `out`.
    pub fn correlate_into<'a>(&self, stencil: &Stencil, out: impl IntoViewMut<'a>) -> Result<()> {
        self.device().correlate(self, out, stencil)
    }

    /// An unsharp mask, with the blur of [`Filter::gaussian`].
    pub fn sharpen(&self, sigma: f64, amount: f64) -> Result<Self> {
        self.sharpen_with(&Filter::gaussian(sigma)?, amount)
    }

    /// `a + amount (a - blur a)` in every channel, rounded once.
    pub fn sharpen_with(&self, blur: &Filter, amount: f64) -> Result<Self> {
        self.filled(self.dtype(), |out| self.sharpen_into(blur, amount, out))
    }

    /// As [`sharpen_with`](Self::sharpen_with), into `out`.
    pub fn sharpen_into<'a>(&self, blur: &Filter, amount: f64, out: impl IntoViewMut<'a>) -> Result<()> {
        self.device().sharpen(self, out, blur, amount)
    }

    /// A tensor of this shape, which `fill` writes.
    fn filled(&self, dtype: DType, fill: impl FnOnce(ViewMut) -> Result<()>) -> Result<Self> {
        let mut result = Self::unfilled(self.device(), Form { dtype, ..self.view().form() })?;
        fill(result.view_mut()?).map(|()| result)
    }
}
