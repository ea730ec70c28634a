//! Tensors as the `image` crate's buffers.

use crate::{
    error::{Result, ensure, error},
    spec::number::DType,
    tensor::{Element, Tensor},
};
use image::{DynamicImage, ImageBuffer, Pixel};

/// # To `image`
///
/// The shape is `[height, width, channels]`, or `[height, width]` for a grey image.
impl Tensor {
    /// Waits for the samples, and returns them as an image of the kind that their type and channels make.
    ///
    /// # Errors
    ///
    /// `DynamicImage` holds 1 to 4 channels of `u8` or `u16`, and 3 or 4 of `f32`.
    pub fn to_image(&self) -> Result<DynamicImage> {
        use DynamicImage::*;
        Ok(match (self.dtype(), self.image_size()?.2) {
            (DType::U8, 1) => ImageLuma8(self.to_image_buffer()?),
            (DType::U8, 2) => ImageLumaA8(self.to_image_buffer()?),
            (DType::U8, 3) => ImageRgb8(self.to_image_buffer()?),
            (DType::U8, 4) => ImageRgba8(self.to_image_buffer()?),
            (DType::U16, 1) => ImageLuma16(self.to_image_buffer()?),
            (DType::U16, 2) => ImageLumaA16(self.to_image_buffer()?),
            (DType::U16, 3) => ImageRgb16(self.to_image_buffer()?),
            (DType::U16, 4) => ImageRgba16(self.to_image_buffer()?),
            (DType::F32, 3) => ImageRgb32F(self.to_image_buffer()?),
            (DType::F32, 4) => ImageRgba32F(self.to_image_buffer()?),
            (dtype, channels) => {
                return Err(error!(
                    Mismatch,
                    "a `DynamicImage` cannot hold {channels} channels of {dtype}; convert the tensor, or use `to_image_buffer`"
                ));
            }
        })
    }

    /// Waits for the samples, and returns them as pixels of type `P`, which must have their type and channels.
    pub fn to_image_buffer<P: Pixel<Subpixel: Element>>(&self) -> Result<ImageBuffer<P, Vec<P::Subpixel>>> {
        let (width, height, channels) = self.image_size()?;
        let wanted = usize::from(P::CHANNEL_COUNT);
        ensure!(
            channels == wanted,
            Mismatch,
            "the tensor has {channels} channels, but the pixel has {wanted}"
        );
        Ok(ImageBuffer::from_raw(width, height, self.to_vec()?).expect("the shape has as many samples"))
    }

    /// Width, height and channels.
    fn image_size(&self) -> Result<(u32, u32, usize)> {
        let (height, width, channels) = match *self.shape() {
            [height, width] => (height, width, 1),
            [height, width, channels] => (height, width, channels),
            _ => return Err(error!(Mismatch, "a tensor of shape {:?} is not one image", self.shape())),
        };
        ensure!(
            width.max(height) <= u32::MAX as usize,
            TooLarge,
            "an image's sides are less than 2^32, not {width}x{height}"
        );
        Ok((width as u32, height as u32, channels))
    }
}
