//! The description of a filter along one axis.

use super::{
    description::{check_anchor, line_of},
    gaussian::{bell, default_radius},
    weights::AxisTaps,
};
use crate::{error::Result, ops::border::Border};

/// The weights, the anchor and the border along one axis, for [`Tensor::filter_along`](crate::Tensor::filter_along).
///
/// ```
/// use ironwarp::{Border, Device, Taps};
///
/// let table = Device::auto()?.tensor((&[1_i16, 10, 4, 30, 9, 60], [3, 2]))?;
/// let step = Taps::new(&[-1.0, 1.0])?.with_border(Border::Constant(0.0));
/// assert_eq!(table.filter_along(&[(0, step)])?.to_vec::<i16>()?, [1, 10, 3, 20, 5, 30]);
/// # Ok::<(), ironwarp::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Taps {
    pub(super) line: AxisTaps,
    border: Border,
}

impl Taps {
    /// Correlates with `weights`, of which there may be twice [`Filter::MAX_RADIUS`](crate::Filter::MAX_RADIUS) and one.
    /// The anchor of `n` weights is weight `n / 2`.
    pub fn new(weights: &[f64]) -> Result<Self> {
        Ok(Self { line: line_of(weights)?, border: Border::default() })
    }

    /// A Gaussian blur with a radius of `ceil(3 * sigma)`. A sigma of 0 leaves the axis alone.
    pub fn gaussian(sigma: f64) -> Result<Self> {
        Self::new(&bell(sigma, 0, default_radius(sigma))?)
    }

    /// That derivative of a Gaussian, or with an `order` of 0 the blur itself, as in SciPy's `gaussian_filter1d`.
    /// The limits are those of [`Gaussian::build`](crate::Gaussian::build).
    pub fn gaussian_derivative(sigma: f64, order: usize, radius: usize) -> Result<Self> {
        Self::new(&bell(sigma, order, radius as f64)?)
    }

    /// Moves the anchor, so that the weights reach `before` elements before each output.
    pub fn with_anchor(mut self, before: usize) -> Result<Self> {
        check_anchor(before, self.line.span.taps)?;
        self.line.span.lead = before;
        Ok(self)
    }

    /// Sets what lies beyond the ends of the axis. The default is [`Border::Replicate`].
    pub fn with_border(self, border: Border) -> Self {
        Self { border, ..self }
    }

    /// The weights, in the order of a correlation.
    pub fn weights(&self) -> &[f64] {
        &self.line.taps
    }

    /// How many of the weights lie before the anchor.
    pub fn anchor(&self) -> usize {
        self.line.span.lead
    }

    /// The border.
    pub fn border(&self) -> Border {
        self.border
    }
}
