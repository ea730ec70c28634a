//! The methods of [`Device`] and [`Tensor`] that decode and encode JPEG.

use super::{decode, encode, file::Jpeg, options::JpegOptions};
use crate::{
    error::Result,
    runtime::Device,
    tensor::{IntoView, IntoViewMut, Tensor, View, ViewMut},
};

/// # JPEG
///
/// Pixels and files are those of libjpeg-turbo's defaults, on every device. On a GPU only compressed bytes cross the bus,
/// for the files that [suit it](Jpeg::suits_gpu). These methods wait for it, so as to report a damaged file.
///
/// Each member of a batch has a result of its own, and one that fails does not disturb the others. If the host has no
/// memory even for the headers of so many members, they all fail.
impl Device {
    /// Decodes a file to upright `u8` pixels: `[height, width]` for grey, or else `[height, width, 3]`.
    ///
    /// ```
    /// use ironwarp::{Device, ErrorKind, JpegOptions};
    ///
    /// let device = Device::auto()?;
    /// let file = device.tensor((&[128_u8; 48], [4, 4, 3]))?.encode_jpeg(JpegOptions::new(90)?)?;
    /// assert_eq!(device.decode_jpeg(&file)?.shape(), [4, 4, 3]);
    /// assert_eq!(device.decode_jpeg(&file[..file.len() - 4]).unwrap_err().kind(), ErrorKind::InvalidData);
    /// # Ok::<(), ironwarp::Error>(())
    /// ```
    pub fn decode_jpeg(&self, file: &[u8]) -> Result<Tensor> {
        decode::produce(self, &[file]).remove(0)
    }

    /// Decodes files of any sizes, which on a GPU share their launches.
    pub fn decode_jpeg_batch(&self, files: &[impl AsRef<[u8]>]) -> Vec<Result<Tensor>> {
        decode::produce(self, &files.iter().map(AsRef::as_ref).collect::<Vec<&[u8]>>())
    }

    /// Decodes into `out`, which is `u8` of the file's [`shape`](Jpeg::shape). A damaged file leaves it as it was.
    pub fn decode_jpeg_into<'a>(&self, jpeg: &Jpeg, out: impl IntoViewMut<'a>) -> Result<()> {
        decode::run(self, vec![(jpeg, out.into_view_mut()?)]).remove(0)
    }

    /// The same for a batch.
    pub fn decode_jpeg_batch_into<'a, 'b: 'a, 'c>(
        &self,
        pairs: impl IntoIterator<Item = (&'a Jpeg<'b>, ViewMut<'c>)>,
    ) -> Vec<Result<()>> {
        decode::run(self, pairs.into_iter().collect())
    }

    /// Encodes `u8` pixels, wherever they lie, as a baseline file. They are grey, `[height, width]` or `[height, width, 1]`,
    /// or RGB, `[height, width, 3]`. A side has at most 65,500.
    pub fn encode_jpeg<'a>(&self, picture: impl IntoView<'a>, options: JpegOptions) -> Result<Vec<u8>> {
        encode::run(self, &[picture.into_view()?], options).remove(0)
    }

    /// Encodes pictures of any sizes, which on a GPU share their waits.
    pub fn encode_jpeg_batch(&self, pictures: &[View], options: JpegOptions) -> Vec<Result<Vec<u8>>> {
        encode::run(self, pictures, options)
    }
}

/// # JPEG
impl Tensor {
    /// As [`Device::encode_jpeg`].
    pub fn encode_jpeg(&self, options: JpegOptions) -> Result<Vec<u8>> {
        self.device().encode_jpeg(self, options)
    }
}
