//! The window that all filters of one launch share. Each filter's taps are padded with zeros to fill it.

use super::launch::LaunchRegion;
use crate::{
    exec::BandSize,
    ops::{
        border::Border,
        filter::{
            fit::FittedFilter,
            gpu::{
                job::{ImageJob, LaunchContext},
                method::band_within,
                mma::halves::TapPlacement,
                part::FilterPart,
            },
            weights::TapSpan,
        },
        image::ImageShape,
    },
};

#[derive(Clone, Copy)]
pub struct BatchWindow {
    pub shape: ImageShape,
    pub border: Border,
    /// The window that holds those of all the filters.
    pub x: TapSpan,
    pub y: TapSpan,
}

impl BatchWindow {
    pub fn new(job: &ImageJob) -> Self {
        let [x, y] = job.widest_spans();
        Self { shape: job.filter().shape, border: job.filter().border, x, y }
    }

    /// Where one filter's vertical taps lie in a window of so many `blocks`.
    pub fn vertical_placement(&self, fitted: &FittedFilter, blocks: usize, upwards: bool) -> TapPlacement {
        let own = fitted.window.y;
        TapPlacement {
            blocks,
            first: if upwards { self.y.trail() - own.trail() } else { self.y.lead - own.lead },
            step: 1,
        }
    }

    /// The rows that one launch may filter with so many `blocks` in both windows, even if every step takes the FMA fallback.
    pub fn rows_per_launch(&self, blocks: usize, context: &LaunchContext) -> usize {
        context.samples_per_launch(16 * blocks, 32) / self.shape.row_len()
    }

    /// The largest launch that reads at most `affordable` rows in all, halos included.
    pub fn band_within(&self, affordable: usize, rows: usize) -> BandSize {
        let rows = band_within(affordable, 2 * self.y.taps.next_multiple_of(16), rows).rows;
        BandSize { images: (affordable / (rows + self.y.taps)).max(1), rows }
    }

    /// The region of a launch that does the whole filter on `part`.
    pub fn region(&self, part: &FilterPart) -> LaunchRegion {
        let repeated = |bits: u64| match self.shape.sample.size() {
            1 => bits as u32 * 0x0101_0101,
            2 => u32::from(bits as u16) * 0x0001_0001,
            _ => bits as u32,
        };
        LaunchRegion {
            src: part.src,
            dst: part.dst,
            x: self.border.axis(self.shape.width, self.x.taps, self.x.lead),
            y: self.border.axis(part.height, self.y.taps, self.y.lead),
            fill: self.border.fill().map(|fill| repeated(self.shape.nearest_sample(fill))),
            top: part.top as i32,
            rows: part.rows,
            columns: self.shape.row_len(),
            images: part.images.clone(),
        }
    }
}
