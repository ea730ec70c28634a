//! Filters computed naively, in f64, from their definitions.

use ironwarp::{Alpha, Border, Filter};

/// A correlation, described apart from the library's own types.
#[derive(Clone, Debug)]
pub struct Recipe {
    pub weights: Weights,
    /// The taps left of the anchor, and above it.
    pub anchor: (usize, usize),
    pub border: Border,
    pub alpha: Alpha,
}

#[derive(Clone, Debug)]
pub enum Weights {
    Separable(Vec<f64>, Vec<f64>),
    /// The width, and the rows.
    Dense(usize, Vec<f64>),
}

pub fn gaussian(sigma: f64, radius: usize) -> Vec<f64> {
    let bell: Vec<f64> = (0..=2 * radius)
        .map(|i| (-(i as f64 - radius as f64).powi(2) / (2.0 * sigma * sigma)).exp())
        .collect();
    let total: f64 = bell.iter().sum();
    bell.iter().map(|weight| weight / total).collect()
}

/// The index that stands for `i` in a line of `len`, by mirroring or shifting until it is inside.
pub fn source(mut i: i64, len: i64, border: Border) -> Option<usize> {
    while !(0..len).contains(&i) {
        i = match border {
            Border::Replicate => i.clamp(0, len - 1),
            Border::Symmetric if i < 0 => -1 - i,
            Border::Symmetric => 2 * len - 1 - i,
            Border::Reflect101 if len == 1 => 0,
            Border::Reflect101 if i < 0 => -i,
            Border::Reflect101 => 2 * len - 2 - i,
            Border::Wrap => i.rem_euclid(len),
            _ => return None,
        };
    }
    Some(i as usize)
}

impl Recipe {
    pub fn separable(x: Vec<f64>, y: Vec<f64>) -> Self {
        Self {
            anchor: (x.len() / 2, y.len() / 2),
            weights: Weights::Separable(x, y),
            border: Border::Replicate,
            alpha: Alpha::Independent,
        }
    }

    pub fn gaussian(sigma: f64) -> Self {
        let taps = gaussian(sigma, (3.0 * sigma).ceil() as usize);
        Self::separable(taps.clone(), taps)
    }

    pub fn filter(&self) -> Filter {
        let filter = match &self.weights {
            Weights::Separable(x, y) => Filter::separable(x, y),
            Weights::Dense(width, weights) => Filter::correlation(*width, weights.len() / width, weights),
        };
        filter
            .unwrap()
            .with_anchor(self.anchor.0, self.anchor.1)
            .unwrap()
            .with_border(self.border)
            .with_alpha(self.alpha)
    }

    pub fn weighs(&self, channels: usize) -> bool {
        self.alpha == Alpha::Weighted && channels.is_multiple_of(2)
    }

    /// The exact result. With weighted alpha, a colour is left multiplied by alpha.
    pub fn apply(&self, image: &[f64], [width, height, channels]: [usize; 3]) -> Vec<f64> {
        let is_colour = |i: usize| self.weighs(channels) && i % channels != channels - 1;
        let weighted: Vec<f64> = (0..image.len())
            .map(|i| if is_colour(i) { image[i] * image[i | (channels - 1)] } else { image[i] })
            .collect();
        let fill = if let Border::Constant(value) = self.border { value } else { 0.0 };
        let correlate = |image: &[f64],
                         kernel_width: usize,
                         weights: &[f64],
                         (left, above): (usize, usize),
                         gain: f64|
         -> Vec<f64> {
            let sources = |len: usize, taps: usize, lead: usize| -> Vec<_> {
                (0..len + taps).map(|i| source(i as i64 - lead as i64, len as i64, self.border)).collect()
            };
            let (columns, rows) =
                (sources(width, kernel_width, left), sources(height, weights.len() / kernel_width, above));
            let sample = |i: usize| {
                let (x, y, mut sum) = (i / channels % width, i / channels / width, 0.0);
                let outside = gain * if is_colour(i) { fill * fill } else { fill };
                for (row, weights) in rows[y..].iter().zip(weights.chunks(kernel_width)) {
                    for (column, weight) in columns[x..].iter().zip(weights) {
                        sum += weight
                            * column
                                .zip(*row)
                                .map_or(outside, |(x, y)| image[(y * width + x) * channels + i % channels]);
                    }
                }
                sum
            };
            (0..image.len()).map(sample).collect()
        };
        match &self.weights {
            Weights::Dense(kernel_width, weights) => {
                correlate(&weighted, *kernel_width, weights, self.anchor, 1.0)
            }
            Weights::Separable(x, y) => correlate(
                &correlate(&weighted, x.len(), x, (self.anchor.0, 0), 1.0),
                1,
                y,
                (0, self.anchor.1),
                x.iter().sum(),
            ),
        }
    }

    /// The first sample of `got` that is not within the promised bound of the result for `image`.
    /// `top` is an integer type's greatest value, and `bound` is in levels for those and relative for floats.
    pub fn check(
        &self,
        image: &[f64],
        shape: [usize; 3],
        got: &[f64],
        top: Option<f64>,
        bound: f64,
    ) -> Result<(), String> {
        let (exact, channels) = (self.apply(image, shape), shape[2]);
        let fill = if let Border::Constant(value) = self.border { value.abs() } else { 0.0 };
        let largest = image
            .iter()
            .filter(|value| value.is_finite())
            .fold(fill, |largest, value| value.abs().max(largest));
        for (i, (&exact_sample, &sample)) in exact.iter().zip(got).enumerate() {
            let is_colour = self.weighs(channels) && i % channels != channels - 1;
            let alpha = if is_colour { got[i | (channels - 1)] } else { 1.0 };
            let (sample, expected, allowed) = match (top, is_colour) {
                (Some(top), false) => (sample, exact_sample.clamp(0.0, top), bound),
                (Some(top), true) => (
                    sample * alpha / top,
                    (exact_sample / top).clamp(0.0, exact[i | (channels - 1)].clamp(0.0, top)),
                    1.5,
                ),
                (None, false) => (sample, exact_sample, bound * largest),
                (None, true) => (sample * alpha, exact_sample, bound * largest * largest),
            };
            if !((sample - expected).abs() <= allowed || !sample.is_finite() && !expected.is_finite()) {
                let (x, y) = (i / channels % shape[0], i / channels / shape[0]);
                return Err(format!(
                    "channel {} of ({x}, {y}) is {sample}, not {expected} within {allowed}",
                    i % channels
                ));
            }
        }
        Ok(())
    }
}
