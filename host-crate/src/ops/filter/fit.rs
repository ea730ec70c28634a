//! Fits a filter to an image's size, for the CPU and the GPU alike.

use super::{
    description::Filter,
    spec::zeros,
    weights::{FilterWeights, FilterWindow, TapSpan, gain},
};
use crate::{
    float16::f16,
    ops::{
        border::Border,
        image::{Alpha, ImageShape},
    },
    spec::{axis::Axis, number::DType},
};

/// What a filter is to give.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ResultTarget {
    pub dtype: DType,
    /// The error that the sums may have before they are rounded to that type, as a share of the largest input.
    pub tolerance: f64,
}

impl ResultTarget {
    /// The promised bound, for samples of one type and results of another.
    pub fn new(sample: DType, dtype: DType) -> Self {
        let top = if sample == DType::U8 { 255.0 } else { 65535.0 };
        let tolerance = match dtype {
            DType::F64 => 1e-12,
            _ if dtype.is_float() => 1e-5,
            // Floats within the result's range keep its bound too.
            _ if sample.is_float() => 0.49 / 65535.0,
            // Of the quarter level that the bound leaves, this is what keeps the mean unbiased.
            DType::U8 => 0.04 / top,
            _ => 0.49 / top,
        };
        Self { dtype, tolerance }
    }
}

/// A filter of images, none of whose taps is more than one reflection or period away from the image.
#[derive(Clone, Debug)]
pub struct FittedFilter {
    pub window: FilterWindow,
    pub border: Border,
    pub weighted: bool,
    /// Of the source.
    pub shape: ImageShape,
    pub target: ResultTarget,
    /// The weights have been divided by this, which is 1 or [`HEADROOM`]. Each sum is multiplied by it, and a finite one
    /// stays finite.
    pub headroom: f64,
    /// Whether the samples are floats and some tap reads nothing, so that NaN and infinity must not pass through it.
    pub has_zeros: bool,
}

/// A blur of the greatest float would otherwise overflow wherever its sum is rounded up.
pub const HEADROOM: f64 = 4.0;

/// With weighted alpha, no positive tap is less than this, so that the product of two is a normal
/// `f32` and a visible pixel's colour reaches its whole window.
const FAINTEST: f64 = 1e-18;

impl FittedFilter {
    /// Leaves out the filter's depth.
    pub fn new(filter: &Filter, shape: ImageShape, target: ResultTarget) -> Self {
        let weighted =
            filter.alpha() == Alpha::Weighted && matches!(shape.channels, 2 | 4) && filter.size() != (1, 1);
        Self::of_window(&filter.window, filter.border(), weighted, shape, target)
    }

    pub fn of_window(
        window: &FilterWindow,
        border: Border,
        weighted: bool,
        shape: ImageShape,
        target: ResultTarget,
    ) -> Self {
        let ((x, x_to), (y, y_to)) =
            (fold(window.x, shape.width, border), fold(window.y, shape.height, border));
        let line = |taps: &[f64], span: TapSpan, to: &[usize]| {
            let floor = if weighted { FAINTEST * taps.iter().sum::<f64>().min(1.0) } else { 0.0 };
            gather(
                span.taps,
                taps.iter().zip(to).map(|(&tap, &to)| (to, if tap > 0.0 { tap.max(floor) } else { tap })),
            )
        };
        let mut weights = match &window.weights {
            FilterWeights::Separable { x: across, y: down } => {
                let lines = [line(across, x, &x_to), line(down, y, &y_to)];
                let [x, y] = if shape.sample.is_float() { balanced(lines) } else { lines };
                FilterWeights::Separable { x, y }
            }
            FilterWeights::Dense(weights) => {
                let places = y_to.iter().flat_map(|row| x_to.iter().map(move |column| row * x.taps + column));
                FilterWeights::Dense(gather(x.taps * y.taps, places.zip(weights.iter().copied())))
            }
        };
        // A single tap cannot overflow, and leaves even the least floats as they are.
        let may_overflow = matches!(shape.sample, DType::F32 | DType::F64)
            && !weighted
            && window.x.taps * window.y.taps > 1
            && weights.is_blur();
        let headroom = if may_overflow { HEADROOM } else { 1.0 };
        weights.divide(headroom);
        let has_zeros = shape.sample.is_float() && weights.has_zeros();
        Self { window: FilterWindow { x, y, weights }, border, weighted, shape, target, headroom, has_zeros }
    }

    pub fn is_separable(&self) -> bool {
        matches!(self.window.weights, FilterWeights::Separable { .. })
    }

    /// The multiply-adds for one sample of output.
    pub fn taps(&self) -> usize {
        let FilterWindow { x, y, .. } = self.window;
        if self.is_separable() { x.taps + y.taps } else { x.taps * y.taps }
    }

    /// Whether this is a separable filter from `u8` to `u8` none of whose sums can leave the range of `u8`.
    pub fn is_blur_of_bytes(&self) -> bool {
        let FilterWeights::Separable { x, y } = &self.window.weights else { return false };
        [self.shape.sample, self.target.dtype] == [DType::U8; 2]
            && x.iter().chain(y).all(|&tap| tap >= 0.0)
            && (if self.weighted { 0.999 } else { 0.001 }..=1.000_001).contains(&self.window.weights.sum())
            && self.fill_is_a_sample()
    }

    /// The horizontal taps of such a blur, scaled to sum to one, and the vertical taps, scaled to make up for that.
    pub fn blur_taps(&self) -> Option<[Vec<f64>; 2]> {
        let FilterWeights::Separable { x, y } = &self.window.weights else { return None };
        let x_gain: f64 = x.iter().sum();
        self.is_blur_of_bytes()
            .then(|| [x.iter().map(|tap| tap / x_gain).collect(), y.iter().map(|tap| tap * x_gain).collect()])
    }

    /// The value of a constant border.
    pub fn fill(&self) -> Option<f64> {
        self.border.fill()
    }

    /// Whether a constant border's value, if there is one, can stand in for a sample: for integers, it is a level.
    pub fn fill_is_a_sample(&self) -> bool {
        self.fill().is_none_or(|fill| match self.shape.sample {
            DType::U8 => f64::from(fill as u8) == fill,
            DType::U16 => f64::from(fill as u16) == fill,
            DType::I16 => f64::from(fill as i16) == fill,
            DType::F16 => f16::from_f64(fill).to_f64() == fill,
            _ => true,
        })
    }

    pub fn x_axis(&self) -> Axis {
        self.border.axis(self.shape.width, self.window.x.taps, self.window.x.lead)
    }

    /// For `height` rows, which may be a band of the image with the rows that it reaches.
    pub fn y_axis(&self, height: usize) -> Axis {
        self.border.axis(height, self.window.y.taps, self.window.y.lead)
    }
}

/// Moves a power of two from one line to the other, so that both amplify about alike. What lies between the passes is then
/// of a size between the source's and the result's, and does not leave the range of floats before they do.
fn balanced(mut lines: [Vec<f64>; 2]) -> [Vec<f64>; 2] {
    let [x_bits, y_bits] = lines.each_ref().map(|taps| gain(taps).log2());
    let factor = ((y_bits - x_bits) / 2.0).round().exp2();
    if factor.is_normal() {
        lines[0].iter_mut().for_each(|tap| *tap *= factor);
        lines[1].iter_mut().for_each(|tap| *tap /= factor);
    }
    lines
}

/// Adds up the weights that go to each place. The caller's zeros of either sign read nothing.
fn gather(len: usize, weights: impl Iterator<Item = (usize, f64)>) -> Vec<f64> {
    let mut sums = vec![0.0; len];
    weights
        .filter(|&(_, weight)| weight != 0.0)
        .for_each(|(to, weight)| sums[to] = zeros::sum(sums[to], weight));
    sums
}

/// Merges the taps that read the same sample wherever the output is. Returns the span that is left,
/// and each old tap's place in it.
fn fold(span: TapSpan, len: usize, border: Border) -> (TapSpan, Vec<usize>) {
    let len = len as i64;
    let (limit, period) = match border {
        Border::Replicate => (len - 1, 0),
        Border::Constant(_) => (len, 0),
        Border::Symmetric => (len, 2 * len),
        Border::Reflect101 => (len - 1, 2 * len - 2),
        Border::Wrap => (len, len),
    };
    let nearer = |offset: i64| match offset.abs() - limit {
        ..=0 => offset,
        _ if period == 0 => offset.signum() * limit,
        excess => offset - offset.signum() * ((excess + period - 1) / period * period),
    };
    let offsets: Vec<i64> = (0..span.taps as i64).map(|tap| nearer(tap - span.lead as i64)).collect();
    let (first, last) =
        offsets.iter().fold((0, 0), |(first, last), &offset| (offset.min(first), offset.max(last)));
    (
        TapSpan { taps: (last - first + 1) as usize, lead: -first as usize },
        offsets.iter().map(|offset| (offset - first) as usize).collect(),
    )
}
