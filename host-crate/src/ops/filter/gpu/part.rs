//! The share of a job that a method is given, in device memory.

use crate::{
    exec::Band,
    ops::{
        border::Border,
        filter::{
            fit::Fitted,
            spec::{
                args::{Marks, Strides},
                tuning::RUN,
            },
        },
    },
};
use std::{iter, ops::Range};

/// Where a batch of images lies. Strides are in bytes.
#[derive(Clone, Copy)]
pub struct Images {
    pub address: u64,
    pub row_stride: usize,
    pub image_stride: usize,
}

impl Images {
    /// With no gap between images of `rows` rows.
    pub fn stacked(address: u64, row_stride: usize, rows: usize) -> Self {
        Self { address, row_stride, image_stride: row_stride * rows }
    }

    /// The batch that starts at `row` of `image`.
    pub fn from(self, image: usize, row: usize) -> Self {
        Self { address: self.address + (image * self.image_stride + row * self.row_stride) as u64, ..self }
    }

    pub fn strides(&self) -> Strides {
        Strides { row: self.row_stride as i64, image: self.image_stride as i64 }
    }
}

/// Some rows of output, in each of some images.
#[derive(Clone)]
pub struct Part {
    /// Images of `height` rows, at whose edges the border begins.
    pub src: Images,
    pub height: usize,
    /// The row of the source that the first row of `dst` belongs to.
    pub top: usize,
    pub dst: Images,
    pub rows: usize,
    /// As the job counts them. `src` and `dst` start with the first.
    pub images: Range<usize>,
    pub marks: Marks,
}

impl Part {
    /// All the rows of `images`.
    pub fn whole(src: Images, dst: Images, height: usize, images: Range<usize>) -> Self {
        Self { src, height, top: 0, dst, rows: height, images, marks: Marks::default() }
    }

    pub fn of_band(band: &Band<1>) -> Self {
        let ([src], dst) = (&band.inputs, &band.outputs[0]);
        let images = |address: *mut u8, row_stride: usize, image_stride: usize| Images {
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
            marks: Marks::default(),
        }
    }

    /// Some of its own `images` and `rows`, both counted from 0. With marks, the rows start at a multiple of [`RUN`].
    pub fn share(&self, images: Range<usize>, rows: Range<usize>) -> Self {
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

/// How far a filter reads above and below its outputs.
#[derive(Clone, Copy)]
pub struct Reach {
    /// The same on both sides, since a reflection at one edge reads as far as the window reaches past it.
    pub radius: usize,
    pub wraps: bool,
}

/// The rows of a part's source that it reads. They make a small image that gives the same output.
pub struct Excerpt {
    /// Those outside the source wrap round.
    rows: Range<i64>,
    source_height: i64,
    /// The row of the excerpt that the first output belongs to.
    pub top: usize,
}

impl Reach {
    /// Of the longest of `filters`, which have one border.
    pub fn of(filters: &[Fitted]) -> Self {
        let radius = filters.iter().map(|fitted| fitted.window.y.radius()).max().unwrap_or(0);
        Self { radius, wraps: filters[0].border == Border::Wrap }
    }

    pub fn excerpt(&self, part: &Part) -> Excerpt {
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

    /// Each run of adjacent rows of the source, after the row of the excerpt at which it starts.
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
