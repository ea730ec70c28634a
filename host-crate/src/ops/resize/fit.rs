//! Combines a resize's description with its source's shape. Both devices plan from the result.

use super::{
    description::{Crop, Edges, PassOrder, Resize, Resizer},
    mapping::Mapping,
};
use crate::{
    error::{Result, ensure, error},
    ops::image::{Alpha, ImageShape, check_sample},
    spec::number::DType,
    tensor::{Form, MAX_AXES, Shape},
};

/// Up to this many taps in both passes together, sums in `f32` keep the error bound. Each tap loses at most 2^-24 of
/// the sum of the weights' magnitudes, which is under 1.6 for each pass, and a `u16` result allows 2^-17.
const MOST_SINGLE_TAPS: usize = 48;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FittedResize {
    pub source: ImageShape,
    pub x: Mapping,
    pub y: Mapping,
    pub is_weighted: bool,
    pub is_down_first: bool,
}

impl FittedResize {
    pub fn new(resizer: &Resizer, form: Form) -> Result<Self> {
        check_sample("a resize", form.dtype)?;
        ensure!(
            form.shape.len() >= 2,
            InvalidArgument,
            "the shape {:?} is no image; that needs rows and columns",
            form.shape
        );
        let source = ImageShape::checked(form, Resizer::MAX_CHANNELS)?;
        let ImageShape { width, height, channels, .. } = source;
        ensure!(
            width > 0 && height > 0,
            InvalidArgument,
            "an image of {width}x{height} has no pixels to resize"
        );

        let crop =
            resizer.crop.unwrap_or(Crop { x: 0.0, y: 0.0, width: width as f64, height: height as f64 });
        let x = mapping(resizer, width, resizer.size[1], crop.x, crop.width);
        let y = mapping(resizer, height, resizer.size[0], crop.y, crop.height);
        let (Some(x), Some(y)) = (x, y) else {
            let Crop { x, y, width: across, height: down } = crop;
            return Err(error!(
                InvalidArgument,
                "a crop of {across}x{down} at ({x}, {y}) is empty, or not within the image of {width}x{height}"
            ));
        };
        let picks = resizer.method == Resize::Nearest || x.is_identity() && y.is_identity();
        let lost = |axis: &Mapping| axis.len as i64 - axis.outputs as i64;
        Ok(Self {
            source,
            x,
            y,
            is_weighted: resizer.alpha == Alpha::Weighted && matches!(channels, 2 | 4) && !picks,
            is_down_first: match resizer.order {
                PassOrder::Pillow => lost(&y) > (2 * lost(&x)).max(0),
                order => order == PassOrder::DownFirst,
            },
        })
    }

    /// The result's type and shape, for a source of this `form`.
    pub fn result(&self, form: Form) -> Result<Form> {
        let mut lengths = [0; MAX_AXES];
        let axes = form.shape.len();
        lengths[..axes].copy_from_slice(&form.shape);
        lengths[axes.saturating_sub(3)..][..2].copy_from_slice(&[self.y.outputs, self.x.outputs]);
        let result = Form { shape: Shape::new(&lengths[..axes])?, ..form };
        ImageShape::checked(result, Resizer::MAX_CHANNELS).map(|_| result)
    }

    pub fn sum_type(&self) -> DType {
        match self.source.sample {
            DType::U8 => DType::I32,
            DType::F64 => DType::F64,
            _ if self.x.most_taps() + self.y.most_taps() > MOST_SINGLE_TAPS => DType::F64,
            _ => DType::F32,
        }
    }
}

/// The mapping of `extent` source pixels from `start` on to `outputs` outputs. Returns `None` if that range is empty,
/// or not within `len`.
fn mapping(resizer: &Resizer, len: usize, outputs: usize, start: f64, extent: f64) -> Option<Mapping> {
    let Resizer { method, edges, .. } = *resizer;
    let beyond = if edges == Edges::Mirrored { extent / outputs as f64 } else { 0.0 };
    let is_within = start >= 0.0
        && extent > 0.0
        && extent.is_finite()
        && start + extent <= (len as f64 + beyond) * (1.0 + 1e-12);
    // Pillow holds a crop's edges in `f32`, which is exact for whole pixels up to 2^24.
    let [first, end] = [start, start + extent].map(|edge| edge as f32);
    let is_pillows = edges == Edges::Dropped && len <= 1 << 24 && first < end;
    let (start, extent) = if is_pillows { (first.into(), (end - first).into()) } else { (start, extent) };
    is_within.then_some(Mapping { len, outputs, start, scale: extent / outputs as f64, method, edges })
}
