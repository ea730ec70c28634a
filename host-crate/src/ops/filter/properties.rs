//! What a filter's weights do, for the operations that are composed of filters.

use super::{
    description::Filter,
    fit::ResultTarget,
    request::FilterRequest,
    weights::{AxisTaps, FilterWeights, FilterWindow},
};
use crate::{
    error::Result,
    exec::Operation,
    ops::range::ValueRange,
    runtime::Device,
    spec::number::DType,
    tensor::{Form, View, ViewMut},
};
use std::{slice, sync::Arc};

/// How far from 1 or from 0 the sum of weights that were typed with three decimals can be.
const TYPING_ERROR: f64 = 1e-2;

impl Filter {
    /// The sum of the weights, which is the result for a flat image of ones.
    pub fn sum(&self) -> f64 {
        self.window.weights.sum() * self.depth.as_ref().map_or(1.0, |z| z.taps.iter().sum())
    }

    /// Whether it gives weighted means: no weight is negative, and the weights sum to 1, within 1%.
    pub fn is_blur(&self) -> bool {
        self.gain() - self.sum() <= 1e-12 && (self.sum() - 1.0).abs() <= TYPING_ERROR
    }

    /// Whether its weights cancel, as an edge filter's do, so that about half of the results are negative.
    pub fn is_difference(&self) -> bool {
        self.sum().abs() < TYPING_ERROR / 10.0 * self.gain()
    }

    /// The results that the filter can give for `samples`, with independent alpha.
    pub fn range(&self, samples: ValueRange) -> ValueRange {
        let samples = self.border().fill().map_or(samples, |fill| samples.union(ValueRange::only(fill)));
        // The sum of the positive weights, and that of the negative weights.
        let (positive, negative) = ((self.sum() + self.gain()) / 2.0, (self.sum() - self.gain()) / 2.0);
        let ends = [
            positive * samples.least() + negative * samples.greatest(),
            positive * samples.greatest() + negative * samples.least(),
        ];
        ValueRange::around(ends, samples.is_whole() && self.has_whole_weights())
    }

    fn has_whole_weights(&self) -> bool {
        self.window.weights.are_whole()
            && self.depth.iter().flat_map(|z| &z.taps).all(|tap| tap.fract() == 0.0)
    }

    /// The weight of each output's own sample.
    pub(in crate::ops) fn anchor_weight(&self) -> f64 {
        let FilterWindow { x: across, y: down, weights } = &*self.window;
        let in_plane = match weights {
            FilterWeights::Separable { x, y } => x[across.lead] * y[down.lead],
            FilterWeights::Dense(weights) => weights[down.lead * across.taps + across.lead],
        };
        in_plane * self.depth.as_ref().map_or(1.0, |z| z.taps[z.span.lead])
    }

    /// The same window, with 1 in place of each weight that is not 0.
    pub(in crate::ops) fn support(&self) -> Self {
        let ones =
            |weights: &[f64]| weights.iter().map(|&weight| f64::from(weight != 0.0)).collect::<Vec<f64>>();
        let mut support = self.clone();
        Arc::make_mut(&mut support.window).weights = match &self.window.weights {
            FilterWeights::Separable { x, y } => FilterWeights::Separable { x: ones(x), y: ones(y) },
            FilterWeights::Dense(weights) => FilterWeights::Dense(ones(weights)),
        };
        support.depth = self.depth.as_ref().map(|z| Arc::new(AxisTaps { span: z.span, taps: ones(&z.taps) }));
        support
    }

    /// The form of its result of the type `dtype`, or why it refuses `src`.
    pub(in crate::ops) fn result_form(&self, src: View, dtype: DType) -> Result<Form> {
        FilterRequest::new(slice::from_ref(self), src.dtype(), dtype).result(&[src])
    }

    /// Runs it with only this `share` of the usual tolerance, but no less than that of `f64`.
    pub(in crate::ops) fn run_tighter(
        &self,
        share: f64,
        device: &Device,
        src: View,
        dst: ViewMut,
    ) -> Result<()> {
        let tolerance = |dtype: DType| ResultTarget::new(src.dtype(), dtype).tolerance;
        self.run_within((share * tolerance(dst.dtype())).max(tolerance(DType::F64)), device, src, dst)
    }
}
