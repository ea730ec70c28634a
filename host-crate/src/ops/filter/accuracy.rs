//! Decides whether sums in `f32` keep the promised bound, by a worst-case estimate of their rounding.

use super::{
    fit::FittedFilter,
    spec::tuning::TAP_GROUP,
    weights::{FilterWeights, columns, gain},
};
use crate::spec::number::DType;

/// How many places early the CPU may take a horizontal tap.
const REORDERING: usize = 16;

/// The sum of the magnitudes of `weights`, and a bound on the rounding of their weighted sum, in
/// roundings of the largest input. A fresh sum starts every `segment` taps.
fn rounding(weights: impl Iterator<Item = f64>, segment: usize) -> (f64, f64) {
    let (mut gain, mut part, mut error) = (0.0, 0.0, 0.0);
    for (i, weight) in weights.enumerate() {
        if i % segment == 0 {
            (part, error) = (0.0, error + gain);
        }
        (gain, part) = (gain + weight.abs(), part + weight.abs());
        error += part;
    }
    // The weights, the product with alpha, and the last segment's addition are rounded too.
    (gain, error + 3.0 * gain)
}

/// Whether weights that amplify so much leave ordinary values well within the range of `f32`.
pub fn in_range(gain: f64) -> bool {
    (1e-9..1e9).contains(&gain)
}

impl FittedFilter {
    /// The type in which to form sums, if a fresh one starts every `segment` taps of a line.
    pub fn sum_type(&self, segment: usize) -> DType {
        self.type_by_lines(REORDERING, |taps| rounding(taps.iter().copied(), segment))
    }

    /// Whether `f32` sums keep the bound if each takes up to [`TAP_GROUP`] of its last taps early, as the `regtile` kernels do.
    pub fn ends_may_come_first(&self) -> bool {
        let line = |taps: &[f64]| {
            let (gain, error) = rounding(taps.iter().copied(), usize::MAX);
            let early: f64 = taps.iter().rev().take(TAP_GROUP).map(|tap| tap.abs()).sum();
            (gain, error + early * taps.len() as f64)
        };
        self.type_by_lines(0, line) == DType::F32
    }

    /// `line` is the [`rounding`] of a row or column of taps.
    fn type_by_lines(&self, reordering: usize, line: impl Fn(&[f64]) -> (f64, f64)) -> DType {
        let (in_range, roundings) = match &self.window.weights {
            FilterWeights::Separable { x, y } => {
                let ((x_gain, x_error), (y_gain, y_error)) = (line(x), line(y));
                let x_error = x_error + x_gain * x.len().min(reordering) as f64;
                (in_range(x_gain) && in_range(y_gain), x_error * y_gain + y_error * x_gain)
            }
            FilterWeights::Dense(weights) => {
                // Each column is summed, and then added to the total.
                let (mut gain, mut error) = (0.0, 0.0);
                for taps in columns(weights, self.window.x.taps) {
                    let (own_gain, own_error) = line(&taps);
                    gain += own_gain;
                    error += own_error + gain;
                }
                (in_range(gain), error)
            }
        };
        self.type_for(in_range, roundings)
    }

    /// The type in which to form one sum of all the `weights`.
    pub fn chain_type(&self, weights: &[f64]) -> DType {
        let (gain, roundings) = rounding(weights.iter().copied(), usize::MAX);
        self.type_for(in_range(gain), roundings)
    }

    /// Whether every partial sum, in any order, is a whole number that `f32` holds.
    pub fn sums_are_exact(&self) -> bool {
        let top = match self.shape.sample {
            DType::U8 => 255.0,
            DType::U16 => 65535.0,
            DType::I16 => 32768.0,
            _ => return false,
        };
        let amplified = match &self.window.weights {
            FilterWeights::Separable { x, y } => gain(x).max(1.0) * gain(y).max(1.0),
            FilterWeights::Dense(weights) => gain(weights),
        };
        !self.weighted
            && self.fill_is_a_sample()
            && self.window.weights.are_whole()
            && top * amplified <= f64::from(1 << f32::MANTISSA_DIGITS)
    }

    fn type_for(&self, in_range: bool, roundings: f64) -> DType {
        let top = match self.shape.sample {
            DType::U8 => 255.0,
            DType::U16 | DType::I16 | DType::F16 => 65535.0,
            DType::F32 => f64::from(f32::MAX),
            _ => return DType::F64,
        };
        let allowed = self.target.tolerance / self.headroom;
        let ordinary_fill = self.fill().is_none_or(|fill| fill.abs() <= top);
        let keeps_bound = in_range && ordinary_fill && roundings * f64::from(f32::EPSILON) / 2.0 <= allowed;
        if keeps_bound || self.sums_are_exact() { DType::F32 } else { DType::F64 }
    }
}

#[test]
fn whole_weights_on_integers_are_summed_in_f32_while_that_is_exact() {
    use super::{description::Filter, fit::ResultTarget};
    use crate::ops::image::ImageShape;

    let sum_type = |x: &[f64], sample: DType, result: DType| {
        let (filter, shape) = (
            Filter::separable(x, &[1.0, 2.0, 1.0]).unwrap(),
            ImageShape { width: 9, height: 9, channels: 1, sample },
        );
        FittedFilter::new(&filter, shape, ResultTarget::new(sample, result)).sum_type(usize::MAX)
    };
    for result in [DType::U8, DType::I16, DType::F32, DType::F64] {
        assert_eq!(sum_type(&[-32.0, 0.0, 32.0], DType::U16, result), DType::F32);
        assert_eq!(sum_type(&[-32.0, 1.0, 32.0], DType::U16, result), DType::F64);
        assert_eq!(sum_type(&[-31.0, 0.5, 31.0], DType::U16, result), DType::F64);
        assert_eq!(sum_type(&[-32.0, 0.0, 32.0], DType::F16, result), DType::F64);
    }
}
