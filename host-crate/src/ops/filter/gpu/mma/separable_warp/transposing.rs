//! A filter in two launches, each of which filters rows and stores them transposed. The intermediate image is `f32`.

use super::{
    batch::BatchWindow,
    launch::{LaunchRegion, WarpKernel},
    tables::WeightTables,
};
use crate::{
    error::Result,
    exec::BandSize,
    ops::{
        border::Border,
        filter::{
            gpu::{
                candidate::Candidate,
                job::ImageJob,
                method::{BuiltMethod, FilterMethod, INTERMEDIATE_BYTES},
                part::{DeviceImages, FilterPart},
            },
            weights::TapSpan,
        },
        image::ImageShape,
    },
    runtime::Launcher,
    spec::number::DType,
};

struct TransposingPasses {
    batch: BatchWindow,
    first: WarpKernel,
    second: WarpKernel,
    /// The byte offset of the second launch's weights.
    offset: u64,
    affordable_rows: usize,
}

pub fn candidate(job: &ImageJob, batch: BatchWindow) -> Option<Candidate> {
    let (shape, result, context) = (batch.shape, job.filter().target.dtype, job.context);
    let mut first = WarpKernel::new(shape.sample, 1, batch.x, shape.channels, &context)?;
    let mut second =
        WarpKernel::new(DType::F32, 1, TapSpan { lead: 0, ..batch.y }, 1, &context.aligned(0, 0))?;
    let store_width = context.store_width(shape.row_len() * result.size());
    let with_halo = ImageShape { height: shape.height + batch.y.taps - 1, ..shape };
    let transposed =
        ImageShape { width: shape.height, height: shape.row_len(), channels: 1, sample: DType::F32 };
    let costs = [
        first.cost(&context, with_halo, DType::F32, 16),
        second.cost(&context, transposed, result, store_width),
    ];

    let filters = job.filters.clone();
    Some(Candidate::new(costs, move || {
        let tables =
            WeightTables::new(&filters, [first.horizontal_blocks, second.horizontal_blocks], true, &context)?;
        let (mut constants, mut vertical): (Vec<u8>, Vec<u8>) = Default::default();
        for (index, fitted) in filters.iter().enumerate() {
            tables.push_horizontal(index, first.placement(fitted.window.x), &mut constants);
            tables.push_vertical(
                index,
                batch.vertical_placement(fitted, second.horizontal_blocks, false),
                false,
                &mut vertical,
            );
        }
        first.set_weights(&constants, filters.len());
        second.set_weights(&vertical, filters.len());
        let offset = constants.len() as u64;
        constants.extend(vertical);
        let [first_scale, second_scale] = tables.result_scales();
        first.set_results(DType::F32, first_scale, 16);
        second.set_results(result, second_scale, store_width);

        let by_time = batch.rows_per_launch(first.horizontal_blocks + second.horizontal_blocks, &context);
        let affordable_rows = by_time.min(INTERMEDIATE_BYTES / (4 * shape.row_len()));
        Some(BuiltMethod::new(TransposingPasses { batch, first, second, offset, affordable_rows }, constants))
    }))
}

impl TransposingPasses {
    /// The row stride of the intermediate image, each of whose rows is one column of `rows` outputs and their halo.
    fn column_bytes(&self, rows: usize) -> usize {
        (4 * (rows + self.batch.y.taps - 1)).next_multiple_of(64)
    }
}

impl FilterMethod for TransposingPasses {
    fn largest_launch(&self, rows: usize) -> BandSize {
        self.batch.band_within(self.affordable_rows, rows)
    }

    fn temporary_bytes(&self, size: BandSize) -> usize {
        size.images * self.batch.shape.row_len() * self.column_bytes(size.rows)
    }

    unsafe fn launch(&self, gpu: Launcher, weights: u64, part: &FilterPart) -> Result<()> {
        let (y, row_len) = (self.batch.y, self.batch.shape.row_len());
        let buffer =
            gpu.temporary(self.temporary_bytes(BandSize { images: part.images.len(), rows: part.rows }))?;
        // The first launch includes the vertical halo, so the second meets no border.
        let rows = LaunchRegion {
            dst: DeviceImages::stacked(buffer.address(), self.column_bytes(part.rows), row_len),
            y: self.batch.border.axis(part.height, 1, 0),
            top: part.top as i32 - y.lead as i32,
            rows: part.rows + y.taps - 1,
            ..self.batch.region(part)
        };
        let columns = LaunchRegion {
            src: rows.dst,
            dst: part.dst,
            x: Border::Replicate.axis(rows.rows, y.taps, 0),
            y: Border::Replicate.axis(row_len, 1, 0),
            fill: None,
            top: 0,
            rows: row_len,
            columns: part.rows,
            images: part.images.clone(),
        };
        // SAFETY: as the caller says, and each row of the buffer is padded to whole vectors.
        unsafe {
            self.first.launch(gpu, weights, &rows)?;
            self.second.launch(gpu, weights + self.offset, &columns)
        }
    }
}
