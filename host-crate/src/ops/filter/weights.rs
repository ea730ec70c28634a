//! A filter's weights, in the order of a correlation.

use super::spec::zeros;

/// The taps along one axis, of which `lead` lie before the anchor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TapSpan {
    pub taps: usize,
    pub lead: usize,
}

impl TapSpan {
    pub fn centred(taps: usize) -> Self {
        Self { taps, lead: taps / 2 }
    }

    pub fn trail(&self) -> usize {
        self.taps - 1 - self.lead
    }

    /// The longer of the two sides.
    pub fn radius(&self) -> usize {
        self.lead.max(self.trail())
    }
}

/// The taps along one axis.
#[derive(Clone, Debug, PartialEq)]
pub struct AxisTaps {
    pub span: TapSpan,
    pub taps: Vec<f64>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum FilterWeights {
    Separable {
        x: Vec<f64>,
        y: Vec<f64>,
    },
    /// Row by row.
    Dense(Vec<f64>),
}

/// The columns of dense `weights` that are `width` wide, each from the top down.
pub fn columns(weights: &[f64], width: usize) -> impl Iterator<Item = Vec<f64>> {
    (0..width).map(move |column| weights[column..].iter().step_by(width).copied().collect())
}

/// The most by which `weights` can amplify: the sum of their magnitudes.
pub fn gain(weights: &[f64]) -> f64 {
    weights.iter().map(|weight| weight.abs()).sum()
}

/// Whether no weight is negative, and they sum to 1 at most.
pub fn is_blur(weights: &[f64]) -> bool {
    weights.iter().all(|&weight| weight >= 0.0) && gain(weights) <= MOST_GAIN_OF_BLUR
}

/// It leaves room for weights that were rounded.
const MOST_GAIN_OF_BLUR: f64 = 1.000_001;

impl FilterWeights {
    /// How many are stored.
    pub fn count(&self) -> usize {
        match self {
            Self::Separable { x, y } => x.len() + y.len(),
            Self::Dense(weights) => weights.len(),
        }
    }

    pub fn gain(&self) -> f64 {
        match self {
            Self::Separable { x, y } => gain(x) * gain(y),
            Self::Dense(weights) => gain(weights),
        }
    }

    fn all(&self, holds: impl Fn(f64) -> bool) -> bool {
        match self {
            Self::Separable { x, y } => x.iter().chain(y).copied().all(holds),
            Self::Dense(weights) => weights.iter().copied().all(holds),
        }
    }

    /// Whether no result is beyond the inputs, but for rounding: none is negative, and they sum to 1 at most.
    pub fn is_blur(&self) -> bool {
        self.all(|weight| weight >= 0.0) && self.gain() <= MOST_GAIN_OF_BLUR
    }

    /// Whether some tap of these fitted weights reads nothing.
    pub fn has_zeros(&self) -> bool {
        !self.all(zeros::reads)
    }

    pub fn are_whole(&self) -> bool {
        self.all(|weight| weight.fract() == 0.0)
    }

    /// Divides their products by `divisor`, which is a power of four. The two lines of separable ones share that evenly.
    pub fn divide(&mut self, divisor: f64) {
        match self {
            Self::Separable { x, y } => x.iter_mut().chain(y).for_each(|tap| *tap /= divisor.sqrt()),
            Self::Dense(weights) => weights.iter_mut().for_each(|weight| *weight /= divisor),
        }
    }

    /// What they make of a flat image of ones.
    pub fn sum(&self) -> f64 {
        match self {
            Self::Separable { x, y } => x.iter().sum::<f64>() * y.iter().sum::<f64>(),
            Self::Dense(weights) => weights.iter().sum(),
        }
    }

    /// All of them, row by row.
    pub fn dense(&self) -> Vec<f64> {
        match self {
            Self::Separable { x, y } => {
                y.iter().flat_map(|y| x.iter().map(move |x| zeros::product(*x, *y))).collect()
            }
            Self::Dense(weights) => weights.clone(),
        }
    }

    /// `weights`, as a row times a column if they are that to within rounding.
    pub fn factored(width: usize, weights: &[f64]) -> Self {
        let by_size = |a: &usize, b: &usize| weights[*a].abs().total_cmp(&weights[*b].abs());
        let nonzero = || (0..weights.len()).filter(|&i| weights[i] != 0.0);
        let (Some(least), Some(greatest)) = (nonzero().min_by(by_size), nonzero().max_by(by_size)) else {
            return Self::Dense(weights.to_vec());
        };
        // Dividing by the least weight keeps a kernel of whole numbers whole.
        let pivot = if weights[greatest].abs() < 1e6 * weights[least].abs() { least } else { greatest };
        let x = weights[pivot - pivot % width..][..width].to_vec();
        let y: Vec<f64> = weights.chunks(width).map(|row| row[pivot % width] / weights[pivot]).collect();
        let fits =
            |(i, weight): (usize, &f64)| (x[i % width] * y[i / width] - weight).abs() <= 2e-14 * weight.abs();
        if weights.iter().enumerate().all(fits) {
            Self::Separable { x, y }
        } else {
            Self::Dense(weights.to_vec())
        }
    }
}

/// The weights, and where they lie around an output. Users call it the kernel, which here means a GPU's.
#[derive(Clone, Debug, PartialEq)]
pub struct FilterWindow {
    pub x: TapSpan,
    pub y: TapSpan,
    pub weights: FilterWeights,
}

// Weights are finite. `Eq` lets `Arc` compare pointers first.
impl Eq for FilterWindow {}

impl FilterWindow {
    pub fn flip(&mut self) {
        (self.x.lead, self.y.lead) = (self.x.trail(), self.y.trail());
        match &mut self.weights {
            FilterWeights::Separable { x, y } => [x, y].into_iter().for_each(|taps| taps.reverse()),
            FilterWeights::Dense(weights) => weights.reverse(),
        }
    }
}

#[test]
fn products_are_recognised_and_stay_whole() {
    let sobel = FilterWeights::factored(3, &[3.0, 0.0, -3.0, 9.0, 0.0, -9.0, 3.0, 0.0, -3.0]);
    assert_eq!(sobel, FilterWeights::Separable { x: vec![3.0, 0.0, -3.0], y: vec![1.0, 3.0, 1.0] });
    assert!(matches!(FilterWeights::factored(2, &[1.0, 2.0, 2.0, 4.000001]), FilterWeights::Dense(_)));
}
