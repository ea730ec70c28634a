//! The description of a filter.

use super::weights::{AxisTaps, FilterWeights, FilterWindow, TapSpan, gain};
use crate::{
    error::{Result, ensure, error},
    ops::{border::Border, image::Alpha},
};
use std::sync::Arc;

/// Weights, a border and a treatment of alpha. It is cheap to clone; keep it to repeat a call without allocating.
///
/// ```
/// use ironwarp::{Border, Filter};
///
/// let blur = Filter::gaussian(2.0)?.with_border(Border::Wrap);
/// let sharpen = Filter::convolution(3, 3, &[0.0, -1.0, 0.0, -1.0, 5.0, -1.0, 0.0, -1.0, 0.0])?;
/// assert_eq!((blur.size(), sharpen.size()), ((13, 13), (3, 3)));
/// # Ok::<(), ironwarp::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Filter {
    pub(super) window: Arc<FilterWindow>,
    /// The taps across the slices of a volume.
    pub(super) depth: Option<Arc<AxisTaps>>,
    border: Border,
    alpha: Alpha,
}

impl Filter {
    /// The greatest radius of a separable filter.
    pub const MAX_RADIUS: usize = 4096;
    /// The greatest width and height of a general kernel.
    pub const MAX_KERNEL: usize = 255;

    fn new(window: FilterWindow) -> Self {
        Self { window: Arc::new(window), depth: None, border: Border::default(), alpha: Alpha::default() }
    }

    pub(super) fn of_lines(x: AxisTaps, y: AxisTaps, z: Option<AxisTaps>) -> Self {
        let weights = FilterWeights::Separable { x: x.taps, y: y.taps };
        Self { depth: z.map(Arc::new), ..Self::new(FilterWindow { x: x.span, y: y.span, weights }) }
    }

    /// The mean of `width` by `height` pixels.
    pub fn box_blur(width: usize, height: usize) -> Result<Self> {
        check_taps(width.max(height))?;
        Self::separable(&vec![1.0 / width as f64; width], &vec![1.0 / height as f64; height])
    }

    /// Correlates each row with `x` and each column with `y`. The anchor of `n` taps is tap `n / 2`.
    pub fn separable(x: &[f64], y: &[f64]) -> Result<Self> {
        Ok(Self::of_lines(line_of(x)?, line_of(y)?, None))
    }

    /// Correlates with a `width` by `height` kernel, given row by row. The anchor is at
    /// (`width / 2`, `height / 2`), as in SciPy. A kernel that is a product of a row and a column runs as such.
    pub fn correlation(width: usize, height: usize, weights: &[f64]) -> Result<Self> {
        let limit = Self::MAX_KERNEL;
        ensure!(
            width.max(height) <= limit,
            TooLarge,
            "a {width}x{height} kernel is past the limit of {limit}x{limit}"
        );
        ensure!(
            weights.len() == width * height,
            Mismatch,
            "a {width}x{height} kernel needs {} weights, not {}",
            width * height,
            weights.len()
        );
        check_weights(weights)?;
        Ok(Self::new(FilterWindow {
            x: TapSpan::centred(width),
            y: TapSpan::centred(height),
            weights: FilterWeights::factored(width, weights),
        }))
    }

    /// Convolves: as [`correlation`](Self::correlation), with the kernel and its anchor flipped on both axes.
    pub fn convolution(width: usize, height: usize, weights: &[f64]) -> Result<Self> {
        let mut filter = Self::correlation(width, height, weights)?;
        Arc::make_mut(&mut filter.window).flip();
        Ok(filter)
    }

    /// Moves the anchor, so that the window reaches `left` pixels to the left of each output and `above` rows above it.
    pub fn with_anchor(mut self, left: usize, above: usize) -> Result<Self> {
        let (width, height) = self.size();
        ensure!(
            left < width && above < height,
            InvalidArgument,
            "the anchor ({left}, {above}) is not within the {width}x{height} kernel"
        );
        let window = Arc::make_mut(&mut self.window);
        (window.x.lead, window.y.lead) = (left, above);
        Ok(self)
    }

    /// Makes it a filter of volumes, which also correlates across the slices with `z`. The anchor of `n` taps is tap `n / 2`.
    pub fn with_depth(self, z: &[f64]) -> Result<Self> {
        Ok(Self { depth: Some(Arc::new(line_of(z)?)), ..self })
    }

    /// Moves the anchor of a filter of volumes, so that the window reaches `before` slices before each output.
    pub fn with_depth_anchor(mut self, before: usize) -> Result<Self> {
        let missing = || error!(InvalidArgument, "a filter with no depth has no anchor along it");
        let z = self.depth.as_mut().ok_or_else(missing)?;
        check_anchor(before, z.span.taps)?;
        Arc::make_mut(z).span.lead = before;
        Ok(self)
    }

    /// Sets what lies beyond the image's edges. The default is [`Border::Replicate`].
    pub fn with_border(self, border: Border) -> Self {
        Self { border, ..self }
    }

    /// Sets the treatment of alpha. The default is [`Alpha::Independent`].
    pub fn with_alpha(self, alpha: Alpha) -> Self {
        Self { alpha, ..self }
    }

    /// The window's width and height.
    pub fn size(&self) -> (usize, usize) {
        (self.window.x.taps, self.window.y.taps)
    }

    /// The window's number of slices, if it is a filter of volumes.
    pub fn depth(&self) -> Option<usize> {
        self.depth.as_ref().map(|z| z.span.taps)
    }

    /// Whether the window is a row times a column, and so takes `width + height` multiply-adds a sample.
    pub fn is_separable(&self) -> bool {
        matches!(self.window.weights, FilterWeights::Separable { .. })
    }

    /// The border.
    pub fn border(&self) -> Border {
        self.border
    }

    /// The treatment of alpha.
    pub fn alpha(&self) -> Alpha {
        self.alpha
    }

    /// The most by which it can amplify.
    pub(super) fn gain(&self) -> f64 {
        self.window.weights.gain() * self.depth.as_ref().map_or(1.0, |z| gain(&z.taps))
    }
}

/// `taps` with their anchor in the middle, or why they are refused.
pub(super) fn line_of(taps: &[f64]) -> Result<AxisTaps> {
    check_taps(taps.len())?;
    check_weights(taps)?;
    Ok(AxisTaps { span: TapSpan::centred(taps.len()), taps: taps.to_vec() })
}

pub(super) fn check_anchor(before: usize, taps: usize) -> Result<()> {
    ensure!(before < taps, InvalidArgument, "the anchor {before} is not within the {taps} weights");
    Ok(())
}

fn check_taps(taps: usize) -> Result<()> {
    ensure!(
        taps / 2 <= Filter::MAX_RADIUS,
        TooLarge,
        "a radius of {} is past the limit of {}",
        taps / 2,
        Filter::MAX_RADIUS
    );
    Ok(())
}

pub(super) fn check_weights(weights: &[f64]) -> Result<()> {
    ensure!(!weights.is_empty(), InvalidArgument, "a kernel needs at least one weight");
    ensure!(
        weights.iter().all(|weight| weight.is_finite()),
        InvalidArgument,
        "a kernel's weights must be finite, not infinite or NaN"
    );
    Ok(())
}
