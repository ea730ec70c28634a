//! Resizes of data with missing samples.

use super::description::{Resize, Resizer};
use crate::{
    error::Result,
    exec::{Operation, Temporary},
    ops::{
        image::Alpha,
        missing::{self, ImageOperation, Missing, Scratch, is_number, zero_filled},
    },
    runtime::Device,
    spec::number::DType,
    tensor::{Form, IntoView, IntoViewMut, Tensor, View, ViewMut},
};

/// Bicubic and Lanczos weights are partly negative, so those on the valid samples can sum to nearly 0, and dividing by
/// that sum would amplify the samples without limit. Below this sum, bilinear weights take their place.
const LEAST_SIGNED_COVERAGE: f64 = 0.5;

/// # Missing samples
impl Device {
    /// [`resize`](Self::resize) of data with [`Missing`] samples.
    ///
    /// A result is missing where the sample under its centre is, as [`Resize::Nearest`] finds that. Any other result is
    /// the weighted mean of the valid samples. Where those have less than half of a bicubic or Lanczos window's weight,
    /// the weights are bilinear.
    pub fn resize_valid<'a, 'b>(
        &self,
        src: impl IntoView<'a>,
        dst: impl IntoViewMut<'b>,
        resizer: &Resizer,
        missing: impl Into<Option<Missing>>,
    ) -> Result<()> {
        missing::run(resizer, self, src.into_view()?, dst.into_view_mut()?, missing.into())
    }
}

/// # Missing samples
impl Tensor {
    /// [`Device::resize_valid`], into a new tensor.
    pub fn resize_valid(&self, resizer: &Resizer, missing: impl Into<Option<Missing>>) -> Result<Self> {
        let mut result = Self::unfilled(self.device(), Operation::result(resizer, &[self.view()])?)?;
        self.device().resize_valid(self, &mut result, resizer, missing).map(|()| result)
    }
}

impl ImageOperation for Resizer {
    fn result(&self, src: View, _: DType) -> Result<Form> {
        Operation::result(self, &[src])
    }

    fn plain(&self, device: &Device, src: View, dst: ViewMut) -> Result<()> {
        device.resize(src, dst, self)
    }

    fn on_floats(&self, scratch: &Scratch, src: View, dst: ViewMut) -> Result<()> {
        let resizer = self.with_alpha(Alpha::Independent);
        let resize = |src: View, dst: ViewMut| resize_channels(scratch, resizer, src, dst);
        let has_alpha = matches!(src.shape(), [.., _, _, 2 | 4]) && self.method() != Resize::Nearest;
        if self.alpha() == Alpha::Weighted && has_alpha {
            scratch.premultiplied(src, dst, resize, resize)
        } else {
            resize(src, dst)
        }
    }
}

/// Starts from the nearest samples, which place the holes, and replaces them with better means where those are sound.
fn resize_channels(scratch: &Scratch, resizer: Resizer, src: View, mut dst: ViewMut) -> Result<()> {
    let Scratch { device, temporaries } = *scratch;
    device.resize(src, &mut dst, &resizer.with_method(Resize::Nearest))?;
    let methods = match resizer.method() {
        Resize::Nearest => return Ok(()),
        method @ (Resize::Box | Resize::Bilinear) => vec![(method, 0.0)],
        method => vec![(Resize::Bilinear, 0.0), (method, LEAST_SIGNED_COVERAGE)],
    };
    let take = |shape: &[usize]| -> Result<Temporary> { temporaries.take(shape, src.dtype()) };
    let (mut filled, mut mask) = (take(src.shape())?, take(src.shape())?);
    zero_filled(&device.expr(src)).eval_into(filled.view_mut())?;
    is_number(&device.expr(src)).eval_into(mask.view_mut())?;
    let (mut sums, mut coverage) = (take(dst.shape())?, take(dst.shape())?);
    for (method, least) in methods {
        device.resize(filled.view(), sums.view_mut(), &resizer.with_method(method))?;
        device.resize(mask.view(), coverage.view_mut(), &resizer.with_method(method))?;
        let (so_far, coverage) = (device.expr(dst.alias()), device.expr(coverage.view()));
        let is_sound = is_number(&so_far) * coverage.clone().gt(least);
        is_sound.choose(device.expr(sums.view()) / coverage, so_far).eval_into(&mut dst)?;
    }
    Ok(())
}
