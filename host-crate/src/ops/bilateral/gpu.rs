//! A bilateral blur on a GPU.

use super::{
    description::Bilateral,
    spec::{BilateralArgs, BilateralCall, DIRECT, PACKED, THREAD_ROWS, THREADS, TILE, TILED},
};
use crate::{
    error::Result,
    exec::{Band, BandSize, GpuPlan},
    ops::{border::Border, image::ImageShape},
    runtime::{Dims, Facts, GRID_LIMIT, Launcher},
    spec::number::DType,
};
use std::ops::Range;

/// An upper bound on the clocks that a multiprocessor takes for 32 neighbours, in `f32` and in `f64`, which most cards
/// are slow in. It keeps a launch within a display's watchdog limit.
const SINGLE_CLOCKS: usize = 16;
const DOUBLE_CLOCKS: usize = 1024;

pub struct BilateralGpuPlan {
    pub blur: Bilateral,
    pub shape: ImageShape,
    pub facts: Facts,
}

impl GpuPlan<1> for BilateralGpuPlan {
    fn source_rows(&self, _input: usize, rows: Range<usize>) -> Range<i64> {
        let radius = self.blur.radius as i64;
        rows.start as i64 - radius..rows.end as i64 + radius
    }

    fn wraps(&self) -> bool {
        self.blur.border == Border::Wrap
    }

    fn largest_launch(&self, rows: usize) -> BandSize {
        let clocks = if self.shape.sample == DType::F64 { DOUBLE_CLOCKS } else { SINGLE_CLOCKS };
        let row_clocks = self.shape.width.div_ceil(32) * clocks * (2 * self.blur.radius + 1).pow(2);
        let affordable = self.facts.clocks_a_launch() * self.facts.multiprocessors / row_clocks;
        let rows = (affordable / TILE * TILE).clamp(TILE / THREAD_ROWS, GRID_LIMIT).min(rows);
        BandSize { images: (affordable / rows.next_multiple_of(TILE)).clamp(1, GRID_LIMIT), rows }
    }

    unsafe fn launch(&self, gpu: Launcher, band: &Band<1>) -> Result<()> {
        let Self {
            blur: Bilateral { radius, border, .. },
            shape: ImageShape { width, channels, sample, .. },
            ..
        } = *self;
        let (input, is_double) = (&band.inputs[0], sample == DType::F64);
        let [space, range] = self.blur.factors(is_double);
        let args = BilateralArgs {
            src_row: input.row_stride as i64,
            dst_row: band.outputs[0].row_stride as i64,
            src_image: input.image_stride as i64,
            dst_image: band.outputs[0].image_stride as i64,
            fill: self.shape.nearest_sample(border.fill().unwrap_or(0.0)),
            space,
            range,
            x: border.axis(width, 2 * radius + 1, radius),
            y: border.axis(input.height, 2 * radius + 1, radius),
            top: (band.rows.start as i64 - input.first_row) as i32,
            rows: band.rows.len() as i32,
            channels: channels as i32,
            constant: border.fill().is_some().into(),
            dtype: sample,
        };
        let is_packed = sample == DType::U8 && channels >= 3;
        let (family, words) = if is_packed { (&PACKED, 1) } else { (&TILED, channels) };
        let tile_bytes = 4 * words * (TILE + 2 * radius).pow(2);
        let (kernel, rows, shared) = if is_double || tile_bytes > self.facts.shared_per_block {
            (DIRECT.get(if is_double { DType::F64 } else { DType::F32 }), TILE / THREAD_ROWS, 0)
        } else {
            (family.find((channels, radius)).unwrap_or(family.get((channels, 0))), TILE, tile_bytes)
        };
        let grid = [width.div_ceil(TILE), band.rows.len().div_ceil(rows), band.images.len()];
        let call = BilateralCall {
            src: input.image(band.images.start) as u64,
            dst: band.output_start() as u64,
            args,
        };
        // SAFETY: as the caller says.
        unsafe { gpu.launch(kernel, Dims::new(grid, THREADS).with_shared(shared), &call) }
    }
}
