//! The kernel arguments and the layout of weights that several families share.

use super::{job::ImageJob, part::FilterPart};
use crate::{
    ops::filter::{
        spec::{args::FilterArgs, tuning::RUN, zeros},
        weights::FilterWeights,
    },
    spec::number::DType,
};

/// A limit on the prefetch distance, which keeps row indices within `i32` for very short rows.
const MOST_PREFETCH_ROWS: usize = 1 << 20;

/// The arguments for `part`. A family then sets `span`, `first_block` and `taps_image` if its kernel reads them.
pub fn filter_args(job: &ImageJob, part: &FilterPart) -> FilterArgs {
    let (fitted, src, dst) = (job.filter(), &part.src, &part.dst);
    let fill = fitted.fill();
    let prefetch_rows = job.context.tuning().prefetch_bytes / fitted.shape.row_bytes();
    FilterArgs {
        src_row: src.row_stride as i64,
        dst_row: dst.row_stride as i64,
        src_image: src.image_stride as i64,
        dst_image: dst.image_stride as i64,
        fill: fill.unwrap_or(0.0),
        gain: match &fitted.window.weights {
            FilterWeights::Separable { y, .. } if fill.is_some() => y.iter().sum(),
            _ => 0.0,
        },
        x: fitted.x_axis(),
        y: fitted.y_axis(part.height),
        top: part.top as i32,
        rows: part.rows as i32,
        channels: fitted.shape.channels as i32,
        weighted: fitted.weighted.into(),
        constant: fill.is_some().into(),
        fill_bits: match fill {
            Some(fill) if fitted.shape.sample == DType::F32 => (fill as f32).to_bits(),
            fill => fill.unwrap_or(0.0) as u32,
        },
        span: 0,
        ahead: prefetch_rows.clamp(1, MOST_PREFETCH_ROWS).next_multiple_of(RUN) as i32,
        first_block: 0,
        headroom: fitted.headroom as f32,
        taps_image: 0,
        has_zeros: fitted.has_zeros.into(),
        marks: part.marks,
    }
}

/// The bytes of `numbers` as `f32` or `f64`.
pub fn as_bytes(numbers: impl Iterator<Item = f64>, dtype: DType) -> Vec<u8> {
    match dtype {
        DType::F32 => numbers.flat_map(|number| zeros::rounded::<f32>(number).to_le_bytes()).collect(),
        _ => numbers.flat_map(f64::to_le_bytes).collect(),
    }
}
