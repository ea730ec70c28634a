//! One tile of one image, and where its samples lie.

use super::{samples::Runs, tiles::FilterTile};
use crate::{ops::filter::fit::FittedFilter, runtime::Cpu, spec::number::DType};

/// Pixels in host memory, from some corner on. Strides are in bytes.
#[derive(Clone, Copy)]
pub struct Pixels {
    start: *mut u8,
    pub dtype: DType,
    row_stride: usize,
    pixel_stride: usize,
}

impl Pixels {
    pub fn new(start: *mut u8, dtype: DType, row_stride: usize, channels: usize) -> Self {
        Self { start, dtype, row_stride, pixel_stride: channels * dtype.size() }
    }

    /// From row `y` and column `x` on.
    #[inline(always)]
    pub fn at(self, y: usize, x: usize) -> Self {
        Self { start: self.start.wrapping_add(y * self.row_stride + x * self.pixel_stride), ..self }
    }

    /// From the first sample of `tile` on.
    pub fn at_corner_of(self, tile: &FilterTile) -> Self {
        self.at_channel(tile.channels.start).at(tile.rows.start, tile.columns.start)
    }

    fn at_channel(self, channel: usize) -> Self {
        Self { start: self.start.wrapping_add(channel * self.dtype.size()), ..self }
    }

    /// So many `channels` of each pixel along the first row.
    #[inline(always)]
    pub fn along_row(self, channels: usize) -> Runs {
        Runs { start: self.start, dtype: self.dtype, len: channels, stride: self.pixel_stride }
    }

    /// So many `samples` of each row.
    #[inline(always)]
    pub fn down_rows(self, samples: usize) -> Runs {
        Runs { start: self.start, dtype: self.dtype, len: samples, stride: self.row_stride }
    }
}

pub struct FilterTask<'a> {
    pub fitted: &'a FittedFilter,
    pub tile: &'a FilterTile,
    pub cpu: &'a Cpu,
    /// The whole image, from the tile's first channel on.
    source: Pixels,
    /// From the tile's corner on.
    output: Pixels,
}

impl<'a> FilterTask<'a> {
    /// # Safety
    ///
    /// `source` is an idle image of `fitted`'s shape. `output` has room for `tile`, and is this task's alone.
    pub unsafe fn new(
        cpu: &'a Cpu,
        fitted: &'a FittedFilter,
        tile: &'a FilterTile,
        source: Pixels,
        output: Pixels,
    ) -> Self {
        Self { fitted, tile, cpu, source: source.at_channel(tile.channels.start), output }
    }

    /// The row that stands for row `y`, or `None` if a constant border does.
    #[inline(always)]
    pub fn source(&self, y: i32) -> Option<Pixels> {
        let axis = self.fitted.y_axis(self.fitted.shape.height);
        let is_fill = self.fitted.fill().is_some() && !axis.contains(y);
        (!is_fill).then(|| self.source.at(axis.source(y) as usize, 0))
    }

    /// Where the result for row `y` and column `x` of the image goes.
    #[inline(always)]
    pub fn output(&self, y: usize, x: usize) -> Pixels {
        assert!(self.tile.rows.contains(&y) && self.tile.columns.contains(&x));
        self.output.at(y - self.tile.rows.start, x - self.tile.columns.start)
    }
}
