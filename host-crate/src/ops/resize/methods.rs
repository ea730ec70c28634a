//! The methods of [`Device`] and [`Tensor`] that resize.

use super::{
    batch,
    description::{Crop, Resize, Resizer},
};
use crate::{
    error::Result,
    exec,
    runtime::Device,
    tensor::{IntoView, IntoViewMut, Tensor, View, ViewMut},
};

/// # Resizing
impl Device {
    /// Resizes `src` into `dst`, wherever they lie: images, views, or slices with a shape. The axes and the bounds are as
    /// for [`Tensor::resize`].
    pub fn resize<'a>(
        &self,
        src: impl IntoView<'a>,
        dst: impl IntoViewMut<'a>,
        resizer: &Resizer,
    ) -> Result<()> {
        resizer.run(self, src.into_view()?, dst.into_view_mut()?)
    }

    /// Resizes images of any sizes into one tensor, whose first axis counts them. Each has its own crop, or else the resizer's.
    ///
    /// They are `[height, width]` or `[height, width, channels]`, and alike in type and channels. If they are in a GPU's
    /// memory, one launch does them all.
    ///
    /// ```
    /// use ironwarp::{Crop, Device, Resize, Resizer};
    ///
    /// let device = Device::auto()?;
    /// let (wide, tall) = (device.tensor((&[2_u8, 4, 9, 9], [1, 4]))?, device.tensor((&[6_u8, 8], [2, 1]))?);
    /// let left = Crop { x: 0.0, y: 0.0, width: 2.0, height: 1.0 };
    /// let means = Resizer::new([1, 1], Resize::Box)?;
    /// let batch = device.resize_batch(&[(wide.view(), Some(left)), (tall.view(), None)], &means)?;
    /// assert_eq!((batch.shape(), batch.to_vec::<u8>()?), (&[2, 1, 1][..], vec![3, 7]));
    /// # Ok::<(), ironwarp::Error>(())
    /// ```
    pub fn resize_batch(&self, sources: &[(View, Option<Crop>)], resizer: &Resizer) -> Result<Tensor> {
        batch::produce(self, sources, resizer)
    }

    /// As [`resize_batch`](Self::resize_batch), into `out`.
    pub fn resize_batch_into<'a>(
        &self,
        sources: &[(View, Option<Crop>)],
        resizer: &Resizer,
        out: impl IntoViewMut<'a>,
    ) -> Result<()> {
        batch::run(self, sources, resizer, out.into_view_mut()?)
    }
}

/// # Resizing
///
/// Two axes are a grey image. With more, the last three are rows, columns and channels, and any others count images.
impl Tensor {
    /// Resizes to `[height, width]`, as Pillow's `Image.resize` does.
    ///
    /// A `u8` result is Pillow's, bit for bit. `u16` and `i16` are within 1 of the exact result of the same weights, and
    /// `f32` and `f64` within 1e-5 and 1e-12 of the largest input.
    pub fn resize(&self, size: [usize; 2], method: Resize) -> Result<Self> {
        self.resize_with(&Resizer::new(size, method)?)
    }

    /// The same with a crop, weighted alpha or other settings.
    pub fn resize_with(&self, resizer: &Resizer) -> Result<Self> {
        exec::produce(self.device(), resizer, [self.view()])
    }

    /// As [`resize_with`](Self::resize_with), into `out`.
    pub fn resize_into<'a>(&self, resizer: &Resizer, out: impl IntoViewMut<'a>) -> Result<()> {
        resizer.run(self.device(), self.view(), out.into_view_mut()?)
    }
}

impl Resizer {
    /// Not generic, so that the executor is compiled here and not in every crate that resizes.
    fn run(&self, device: &Device, src: View, dst: ViewMut) -> Result<()> {
        exec::run(device, self, [src], dst)
    }
}
