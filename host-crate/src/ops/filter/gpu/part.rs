//! The part of a job that a method is asked to launch, in device memory.

use crate::{
    exec::Band,
    ops::{
        border::Border,
        filter::{
            fit::FittedFilter,
            spec::{
                args::{ImageStrides, OutlierMarks},
                tuning::RUN,
            },
        },
    },
};
use std::{iter, ops::Range};

/// A batch of images in device memory. Strides are in bytes.
#[derive(Clone, Copy)]
pub struct DeviceImages {
    pub address: u64,
    pub row_stride: usize,
    pub image_stride: usize,
}

impl DeviceImages {
    /// With no gap between images of `rows` rows.
    pub fn stacked(address: u64, row_stride: usize, rows: usize) -> Self {
        Self { address, row_stride, image_stride: row_stride * rows }
    }

    /// The batch that starts at `row` of `image`.
    pub fn from(self, image: usize, row: usize) -> Self {
        Self { address: self.address + (image * self.image_stride + row * self.row_stride) as u64, ..self }
    }

    pub fn strides(&self) -> ImageStrides {
        ImageStrides { row: self.row_stride as i64, image: self.image_stride as i64 }
    }
}

/// Some rows of output, in each of some images.
#[derive(Clone)]
pub struct FilterPart {
    /// Images of `height` rows. The border mode applies beyond their first and last row.
    pub src: DeviceImages,
    pub height: usize,
    /// The row of the source that the first row of `dst` belongs to.
    pub top: usize,
    pub dst: DeviceImages,
    pub rows: usize,
    /// Their indices in the whole job. `src` and `dst` start with the first of them.
    pub images: Range<usize>,
    pub marks: OutlierMarks,
}

impl FilterPart {
    /// All the rows of `images`.
    pub fn whole(src: DeviceImages, dst: DeviceImages, height: usize, images: Range<usize>) -> Self {
        Self { src, height, top: 0, dst, rows: height, images, marks: OutlierMarks::default() }
    }

    pub fn of_band(band: &Band<1>) -> Self {
        let ([src], dst) = (&band.inputs, &band.outputs[0]);
        let images = |address: *mut u8, row_stride: usize, image_stride: usize| DeviceImages {
            address: address as u64,
            row_stride,
            image_stride,
        };
        Self {
            src: images(src.image(band.images.start), src.row_stride, src.image_stride),
            height: src.height,
            top: (band.rows.start as i64 - src.first_row) as usize,
            dst: images(band.output_start(), dst.row_stride, dst.image_stride),
            rows: band.rows.len(),
            images: band.images.clone(),
            marks: OutlierMarks::default(),
        }
    }

    /// Some of this part's `images` and `rows`, both counted from 0. If it has marks, the rows start at a multiple of [`RUN`].
    pub fn subpart(&self, images: Range<usize>, rows: Range<usize>) -> Self {
        let mut marks = self.marks;
        if marks.address != 0 {
            marks.address +=
                images.start as u64 * marks.image as u64 + (rows.start / RUN) as u64 * u64::from(marks.row);
        }
        Self {
            src: self.src.from(images.start, 0),
            height: self.height,
            top: self.top + rows.start,
            dst: self.dst.from(images.start, rows.start),
            rows: rows.len(),
            images: self.images.start + images.start..self.images.start + images.end,
            marks,
        }
    }
}

/// The rows that a filter reads above and below its outputs.
#[derive(Clone, Copy)]
pub struct VerticalHalo {
    /// The same on both sides, since a reflection at one edge reads as far as the window reaches past it.
    pub radius: usize,
    pub wraps: bool,
}

/// The rows of a part's source that the part reads: its own and their halo. Filtered as an image of their own, they give the
/// same output.
pub struct Excerpt {
    /// Rows outside the source stand for those at its other end, under a wrapping border.
    rows: Range<i64>,
    source_height: i64,
    /// The row of the excerpt that the first output belongs to.
    pub top: usize,
}

impl VerticalHalo {
    /// Of the longest of `filters`, which have one border.
    pub fn of(filters: &[FittedFilter]) -> Self {
        let radius = filters.iter().map(|fitted| fitted.window.y.radius()).max().unwrap_or(0);
        Self { radius, wraps: filters[0].border == Border::Wrap }
    }

    pub fn excerpt(&self, part: &FilterPart) -> Excerpt {
        let (top, radius, source_height) = (part.top as i64, self.radius as i64, part.height as i64);
        let reached = top - radius..top + part.rows as i64 + radius;
        let rows = if self.wraps && part.rows < part.height {
            reached
        } else {
            reached.start.max(0)..reached.end.min(source_height)
        };
        Excerpt { top: (top - rows.start) as usize, rows, source_height }
    }
}

impl Excerpt {
    pub fn height(&self) -> usize {
        (self.rows.end - self.rows.start) as usize
    }

    /// Each run of adjacent source rows, with the row of the excerpt at which it starts.
    pub fn runs(&self) -> impl Iterator<Item = (usize, Range<usize>)> {
        let mut y = self.rows.start;
        iter::from_fn(move || {
            let (place, first) = (y - self.rows.start, y.rem_euclid(self.source_height));
            let count = (self.source_height - first).min(self.rows.end - y);
            y += count;
            (count > 0).then(|| (place as usize, first as usize..(first + count) as usize))
        })
    }
}
