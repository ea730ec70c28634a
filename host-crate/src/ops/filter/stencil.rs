//! The description of a general kernel of any number of axes.

use super::description::{Filter, check_weights};
use crate::{
    error::{Result, ensure},
    ops::border::Border,
    runtime::fallible,
    tensor::Shape,
};

/// Weights with an axis for each of a tensor's, as in SciPy's `correlate`, for [`Tensor::correlate`](crate::Tensor::correlate).
///
/// ```
/// use ironwarp::{Border, Device, Stencil};
///
/// let cube = Device::auto()?.tensor((&[1_u8, 2, 3, 4, 5, 6, 7, 8], [2, 2, 2]))?;
/// let corners = Stencil::new([2, 2, 2], &[1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 2.0])?.with_border(Border::Wrap);
/// assert_eq!(cube.correlate(&corners)?.to_vec::<u8>()?, [10, 11, 12, 13, 14, 15, 16, 17]);
/// # Ok::<(), ironwarp::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Stencil {
    shape: Vec<usize>,
    pub(super) weights: Vec<f64>,
    pub(super) anchor: Vec<usize>,
    border: Border,
}

impl Stencil {
    /// The most planes in a stencil. A plane is the last two axes that are longer than 1.
    pub const MAX_PLANES: usize = 4096;

    /// Correlates with `weights`, given row by row. Along an axis of `n` weights, the anchor is weight `n / 2`.
    ///
    /// No axis is longer than [`Filter::MAX_KERNEL`]. If all the others are 1, it may be as long as [`Taps`](crate::Taps).
    pub fn new(shape: impl AsRef<[usize]>, weights: &[f64]) -> Result<Self> {
        let shape = Shape::new(shape.as_ref())?;
        let (needed, given) = (shape.elements(), weights.len());
        ensure!(
            needed == given,
            Mismatch,
            "a stencil of shape {shape:?} needs {needed} weights, not {given}"
        );
        check_weights(weights)?;
        let sides: Vec<usize> = shape.iter().copied().filter(|&len| len > 1).collect();
        let limit = if sides.len() > 1 { Filter::MAX_KERNEL } else { 2 * Filter::MAX_RADIUS + 1 };
        ensure!(
            sides.iter().all(|&len| len <= limit),
            TooLarge,
            "a stencil of shape {shape:?} is past the limit of {limit} along an axis"
        );
        let (planes, limit) = (sides.iter().rev().skip(2).product::<usize>(), Self::MAX_PLANES);
        ensure!(
            planes <= limit,
            TooLarge,
            "a stencil of shape {shape:?} is past the limit of {limit} planes"
        );
        let anchor = shape.iter().map(|len| len / 2).collect();
        let weights = fallible::collect(weights.iter().copied())?;
        Ok(Self { shape: shape.to_vec(), weights, anchor, border: Border::default() })
    }

    /// Moves the anchor, so that along each axis the weights reach so many elements `before` each output.
    pub fn with_anchor(self, before: impl AsRef<[usize]>) -> Result<Self> {
        let (anchor, shape) = (before.as_ref(), &self.shape);
        ensure!(
            anchor.len() == shape.len() && anchor.iter().zip(shape).all(|(place, len)| place < len),
            InvalidArgument,
            "the anchor {anchor:?} is not within a stencil of shape {shape:?}"
        );
        Ok(Self { anchor: anchor.to_vec(), ..self })
    }

    /// With the weights and the anchor flipped along every axis, which makes a convolution of a correlation.
    pub fn flipped(mut self) -> Self {
        self.weights.reverse();
        self.anchor.iter_mut().zip(&self.shape).for_each(|(place, len)| *place = len - 1 - *place);
        self
    }

    /// Sets what lies beyond the tensor's edges. The default is [`Border::Replicate`].
    pub fn with_border(self, border: Border) -> Self {
        Self { border, ..self }
    }

    /// The number of weights along each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The border.
    pub fn border(&self) -> Border {
        self.border
    }
}
