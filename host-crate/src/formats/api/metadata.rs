//! What a file says about its samples.

use crate::{
    error::{Result, ensure, error},
    formats::{
        array::{Array, Elements},
        document::{AlphaKind, Series, Size},
        format::Format,
    },
    ops::missing::Missing,
    spec::number::DType,
};
use std::{fmt, sync::Arc};

/// What a file says about its samples: its axes, colour profile, resolution, geographic position, stack description, EXIF...
///
/// [`WriteOptions::with_metadata`](super::WriteOptions::with_metadata) carries it to a result of the same shape and any type.
/// For a result of another shape, first say what has happened: [`resized`](Self::resized) or [`reduced`](Self::reduced).
/// It is cheap to clone.
#[derive(Clone)]
pub struct Metadata {
    /// That of the samples as they were returned.
    pub(super) header: Arc<Series>,
    pub(super) format: Format,
    pub(super) no_data: Option<Missing>,
    /// Whether NaN marks missing samples.
    pub(super) has_holes: bool,
    /// What has been left out on the way. They are warnings of the file that is written.
    pub(super) notes: Vec<String>,
}

impl Metadata {
    /// The format of the file.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The shape of the samples that it describes.
    pub fn shape(&self) -> &[usize] {
        &self.header.array.shape
    }

    /// A letter for each axis, such as `zyx` or `yxc`, as [`ReadOptions::with_axes`](super::ReadOptions::with_axes) takes
    /// them. `None` for an array that is no plain image.
    pub fn axes(&self) -> Option<String> {
        let inner = match self.header.frame_shape() {
            [_, _] => "yx",
            [_, _, _] => "yxc",
            _ => return None,
        };
        self.header.outer.as_ref().map(|outer| format!("{outer}{inner}"))
    }

    /// Whether the last channel of a picture is alpha.
    pub fn has_alpha(&self) -> bool {
        self.format.is_image() && self.header.alpha != AlphaKind::Not
    }

    /// The ICC profile.
    pub fn icc_profile(&self) -> Option<&[u8]> {
        self.header.metadata.profile.as_deref()
    }

    /// The no-data value that the file declares, whether or not those samples were turned into NaN.
    pub fn no_data(&self) -> Option<Missing> {
        self.no_data
    }

    /// Whether NaN marks missing samples. [`Missing::NAN`] then serves the methods whose names end in `_valid`.
    pub fn has_missing(&self) -> bool {
        self.has_holes
    }

    /// For the same picture resized to `[height, width]`. It keeps its extent in the world, so the resolution, the pixel size
    /// and the geographic position are scaled.
    ///
    /// # Errors
    ///
    /// The samples are no picture, or a side is 0.
    pub fn resized(&self, [height, width]: [usize; 2]) -> Result<Self> {
        let from = self
            .header
            .size()
            .map_err(|_| error!(InvalidArgument, "an array with unnamed axes has no rows and columns"))?;
        ensure!(height.min(width) > 0, InvalidArgument, "a picture needs at least one pixel");
        Ok(self.changed(|mut header, notes| {
            header.resize([from, Size { width, height, ..from }], notes);
            header
        }))
    }

    /// For a result without these `axes`, such as a projection. It keeps the pixel size, and the meaning of the other axes.
    ///
    /// # Errors
    ///
    /// There is no such axis.
    pub fn reduced(&self, axes: impl AsRef<[usize]>) -> Result<Self> {
        let (axes, count) = (axes.as_ref(), self.shape().len());
        ensure!(
            axes.iter().all(|&axis| axis < count),
            InvalidArgument,
            "{axes:?} are not all among {count} axes"
        );
        Ok(self.changed(|header, notes| without_axes(header, axes, notes)))
    }

    /// For values that no longer measure what the file's did, such as a sum's or a derivative's. It drops GDAL's scales,
    /// offsets and units, and ImageJ's calibration.
    pub fn without_units(&self) -> Self {
        self.changed(|mut header, _| {
            header.forget_units();
            header
        })
    }

    fn changed(&self, change: impl FnOnce(Series, &mut Vec<String>) -> Series) -> Self {
        let mut notes = self.notes.clone();
        let header = Arc::new(change(self.copy_of_header(), &mut notes));
        Self { header, notes, ..*self }
    }

    pub(super) fn copy_of_header(&self) -> Series {
        let Series { array, outer, alpha, metadata, .. } = &*self.header;
        Series {
            array: array.clone(),
            outer: outer.clone(),
            alpha: *alpha,
            metadata: metadata.clone(),
            jpeg: None,
            source: None,
        }
    }

    pub(super) fn dtype(&self) -> DType {
        self.header.array.elements.dtype()
    }
}

/// `header` without these `axes`.
pub(super) fn without_axes(header: Series, axes: &[usize], notes: &mut Vec<String>) -> Series {
    let kept = header.array.shape.iter().enumerate().filter(|(axis, _)| !axes.contains(axis));
    let elements: Elements = header.array.elements.clone();
    let array = Array { shape: kept.map(|(_, &len)| len).collect(), elements };
    header.derived(array, axes, notes)
}

impl fmt::Debug for Metadata {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Metadata");
        fields.field("format", &self.format).field("shape", &self.shape()).field("axes", &self.axes());
        fields.finish_non_exhaustive()
    }
}
