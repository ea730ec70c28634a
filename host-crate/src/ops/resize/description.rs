//! The description of a resize.

use crate::{
    error::{Error, Result, ensure, error},
    ops::image::Alpha,
    tensor::Layout,
};
use std::str::FromStr;

/// How the source is weighted. These are Pillow's filters: all but the first widen as they shrink, so nothing aliases.
///
/// It parses from its name in lower case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Resize {
    /// The pixel under each output's centre.
    Nearest,
    /// The mean of the pixels whose centres an output covers.
    Box,
    /// A triangle.
    Bilinear,
    /// Keys's cubic, with `a = -0.5`.
    Bicubic,
    /// A windowed sinc of three lobes.
    #[default]
    Lanczos,
}

impl FromStr for Resize {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "nearest" => Ok(Self::Nearest),
            "box" => Ok(Self::Box),
            "bilinear" => Ok(Self::Bilinear),
            "bicubic" => Ok(Self::Bicubic),
            "lanczos" => Ok(Self::Lanczos),
            _ => Err(error!(
                InvalidArgument,
                "`{name}` is no method: use nearest, box, bilinear, bicubic or lanczos"
            )),
        }
    }
}

/// The rectangle of a source that the output shows, in pixels and fractions of them, as Pillow's `box`.
///
/// Outputs at its edges still see the pixels around it. To hide those, slice the source instead.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Crop {
    /// From the source's left edge to its own.
    pub x: f64,
    /// From the source's top edge to its own.
    pub y: f64,
    /// More than 0.
    pub width: f64,
    /// More than 0.
    pub height: f64,
}

/// What becomes of the weights that fall beyond the source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Edges {
    /// They are dropped, and the others grow to sum to one, as in Pillow.
    #[default]
    Dropped,
    /// They fall on the source's mirror image, as in MATLAB. A crop may then end up to one output past the source.
    Mirrored,
}

/// Which axis goes first. It matters only for `u8`, which is rounded between the two passes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PassOrder {
    /// As in Pillow 13: along the rows, unless the image loses rows, and more than twice as many as it loses columns.
    #[default]
    Pillow,
    /// Along the rows, as in earlier versions of Pillow.
    AcrossFirst,
    /// Down the columns.
    DownFirst,
}

/// A size, a method, and what else there is to say of a resize.
///
/// ```
/// use ironwarp::{Crop, Device, Resize, Resizer};
///
/// let ramp = Device::auto()?.tensor((&[0_u8, 10, 20, 30, 40, 50], [1, 6]))?;
/// let middle = Crop { x: 1.0, y: 0.0, width: 4.0, height: 1.0 };
/// let resizer = Resizer::new([1, 2], Resize::Box)?.with_crop(middle);
/// assert_eq!(ramp.resize_with(&resizer)?.to_vec::<u8>()?, [15, 35]);
/// # Ok::<(), ironwarp::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Resizer {
    pub(super) size: [usize; 2],
    pub(super) method: Resize,
    pub(super) crop: Option<Crop>,
    pub(super) alpha: Alpha,
    pub(super) edges: Edges,
    pub(super) order: PassOrder,
}

impl Resizer {
    /// The most channels of an image.
    pub const MAX_CHANNELS: usize = 256;

    /// To `[height, width]`.
    pub fn new(size: [usize; 2], method: Resize) -> Result<Self> {
        let [height, width] = size;
        ensure!(
            height > 0 && width > 0,
            InvalidArgument,
            "an image cannot be resized to {width}x{height}; a size is at least 1"
        );
        ensure!(
            height.max(width) <= Layout::MAX_EXTENT,
            TooLarge,
            "{width}x{height} is past the limit of 2^30 on a side"
        );
        let (alpha, edges, order) = Default::default();
        Ok(Self { size, method, crop: None, alpha, edges, order })
    }

    /// Shows only this part of the source.
    pub fn with_crop(self, crop: Crop) -> Self {
        Self { crop: Some(crop), ..self }
    }

    /// Sets the treatment of alpha. The default is [`Alpha::Independent`]; Pillow's RGBA and LA are [`Alpha::Weighted`].
    pub fn with_alpha(self, alpha: Alpha) -> Self {
        Self { alpha, ..self }
    }

    /// Sets the treatment of the source's edges.
    pub fn with_edges(self, edges: Edges) -> Self {
        Self { edges, ..self }
    }

    /// Sets the order of the passes.
    pub fn with_pass_order(self, order: PassOrder) -> Self {
        Self { order, ..self }
    }

    pub(in crate::ops) fn with_method(self, method: Resize) -> Self {
        Self { method, ..self }
    }

    pub(in crate::ops) fn method(&self) -> Resize {
        self.method
    }

    pub(in crate::ops) fn alpha(&self) -> Alpha {
        self.alpha
    }

    /// The output's `[height, width]`.
    pub fn size(&self) -> [usize; 2] {
        self.size
    }
}
