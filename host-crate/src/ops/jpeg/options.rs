//! How a picture is encoded.

use crate::error::{Result, ensure};

/// The resolution at which a JPEG file stores colour.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Subsampling {
    /// Full.
    Yuv444,
    /// Half the width.
    Yuv422,
    /// Half the width and half the height.
    #[default]
    Yuv420,
}

/// How to encode a JPEG file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct JpegOptions {
    pub(super) quality: u8,
    pub(super) subsampling: Subsampling,
}

impl JpegOptions {
    /// libjpeg's `quality`, from 1 to 100, with colour at half the width and height as it has.
    pub fn new(quality: u8) -> Result<Self> {
        ensure!((1..=100).contains(&quality), InvalidArgument, "a JPEG's quality is 1 to 100, not {quality}");
        Ok(Self { quality, subsampling: Subsampling::default() })
    }

    /// With colour at another resolution. It makes no difference to a grey picture.
    pub fn with_subsampling(self, subsampling: Subsampling) -> Self {
        Self { subsampling, ..self }
    }
}
