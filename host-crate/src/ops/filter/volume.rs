//! A filter of volumes, as two filters of images.
//!
//! The first filters each slice. The second goes down the columns of an image whose rows are those slices. What lies
//! between them is floats, so that the result is rounded once.

use super::{
    description::Filter,
    fit::{FittedFilter, ResultTarget},
    spec::tuning::TAP_SEGMENT,
    weights::{AxisTaps, FilterWeights, FilterWindow, TapSpan, gain},
};
use crate::{ops::image::ImageShape, spec::number::DType};

#[derive(Clone, Debug)]
pub struct VolumeFilter {
    pub slices: FittedFilter,
    pub stack: FittedFilter,
}

impl VolumeFilter {
    /// For `depth` slices of this `shape`, whose channels are independent. `z` is the filter's depth.
    pub fn new(filter: &Filter, z: &AxisTaps, shape: ImageShape, depth: usize, target: ResultTarget) -> Self {
        let through = |between: DType| {
            // Each of the three axes gets a third of the tolerance, which the passes after it amplify.
            let third = target.tolerance / 3.0;
            let first = ResultTarget { dtype: between, tolerance: 2.0 * third / gain(&z.taps).max(1.0) };
            let second = ResultTarget { tolerance: third / filter.window.weights.gain().max(1.0), ..target };
            let border = filter.border().scaled(filter.window.weights.sum());
            let weights = FilterWeights::Separable { x: vec![1.0], y: z.taps.clone() };
            let down = FilterWindow { x: TapSpan::centred(1), y: z.span, weights };
            let rows = ImageShape {
                width: shape.height * shape.row_len(),
                height: depth,
                channels: 1,
                sample: between,
            };
            Self {
                slices: FittedFilter::of_window(&filter.window, filter.border(), false, shape, first),
                stack: FittedFilter::of_window(&down, border, false, rows, second),
            }
        };
        let single = through(DType::F32);
        let suffices =
            [&single.slices, &single.stack].iter().all(|pass| pass.sum_type(TAP_SEGMENT) == DType::F32);
        if suffices { single } else { through(DType::F64) }
    }
}
