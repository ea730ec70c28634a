//! Chooses among the direct kernels, and lays out their weights.

use super::{bytes::as_bytes, matrices::BandMatrices, panel::Panel, small};
use crate::{
    ops::filter::{
        fit::Fitted,
        gpu::{cards::Card, cost, method::Setting},
        spec::{
            kernels::{ALIGNED, Pass, STRIP, TILE},
            tuning::{self, TAP_GROUP, TAP_SEGMENT},
        },
        weights::{Weights, columns},
    },
    runtime::{Facts, Kernel},
    spec::number::DType,
};

pub enum Kind {
    /// Tensor cores, one launch, with a window of this many blocks.
    Strip { window: usize },
    /// Tensor cores, two launches.
    Wide,
    /// Multiply-adds in registers. A blur of `u8` takes fewer.
    Small { kernel: &'static Kernel<Pass>, is_blur: bool },
    /// Multiply-adds, one launch, for many taps.
    Panel(Box<Panel>),
    /// Multiply-adds, one launch, with a tile this many pixels wide.
    Tile { pixels: usize, sum: DType },
    /// Multiply-adds, two launches.
    Long { sum: DType },
    /// Multiply-adds, for any general kernel.
    Dense { sum: DType },
}

impl Kind {
    /// The type of its sums.
    pub fn sum_type(&self, sample: DType) -> DType {
        match *self {
            Self::Tile { sum, .. } | Self::Long { sum } | Self::Dense { sum } => sum,
            _ if sample == DType::F64 => DType::F64,
            _ => DType::F32,
        }
    }

    pub fn cost(&self, fitted: &Fitted, card: &Card) -> f64 {
        let (shape, window) = (fitted.shape, &fitted.window);
        let memory = cost::memory(shape.sample, shape.sample);
        let sums = |taps: usize| taps as f64 * cost::multiply_add(self.sum_type(shape.sample), card);
        let waste = |columns: usize| cost::waste(shape.row_len(), columns);
        match self {
            Self::Strip { window } => {
                // Only RGBA is as fast as in a small kernel.
                let lag = if shape.channels == 4 { 0.0 } else { 0.5 };
                let pixels = tuning::strip(shape.channels, *window).pixels();
                ((2.0 + 2.0 * *window as f64 * card.product_cost) * waste(pixels * shape.channels))
                    .max(memory + lag)
            }
            Self::Wide => 4.0 + 0.1 * fitted.taps() as f64 * card.product_cost,
            Self::Small { is_blur, .. } => {
                let taps = if *is_blur { fitted.taps() } else { window.x.taps * window.y.taps };
                // The samples at the ends of a row go one by one.
                (2.0 + sums(taps)).max(memory) * (1.0 + 256.0 / shape.row_bytes() as f64)
            }
            Self::Panel(panel) => {
                (7.0 + 0.42 * memory + 0.9 * sums(fitted.taps())).max(memory + 4.0) * waste(panel.span)
            }
            Self::Tile { pixels, .. } => {
                (14.0 + 1.2 * sums(fitted.taps())).max(memory + 5.0)
                    * cost::waste(shape.width, tuning::tile_span(*pixels, window.x.taps))
            }
            Self::Long { .. } => (15.0 + 1.3 * sums(fitted.taps())).max(2.0 * memory) * waste(128),
            Self::Dense { .. } => (15.0 + 1.2 * sums(fitted.taps())).max(memory) * waste(128),
        }
    }
}

/// The kind, and the weights as its kernels read them from memory.
pub fn choose(fitted: &Fitted, setting: &Setting) -> (Kind, Vec<u8>) {
    let (alignment, facts) = (setting.alignment, &setting.facts);
    let matrices = may_use_tensor_cores(fitted, setting).then(|| BandMatrices::new(fitted)).flatten();
    let small = (alignment.src.min(alignment.dst) == 16).then(|| small::choose(fitted)).flatten();
    let small =
        small.map(|small| (Kind::Small { kernel: small.kernel, is_blur: small.is_blur }, small.weights));
    let cost = |kind: &Kind| kind.cost(fitted, setting.card());
    match (small, matrices.map(|matrices| on_tensor_cores(fitted, &matrices, facts))) {
        (Some(small), Some(other)) if cost(&other.0) < cost(&small.0) => other,
        (Some(chosen), _) | (None, Some(chosen)) => chosen,
        (None, None) => by_multiply_adds(fitted, Card::of(facts)),
    }
}

pub fn may_use_tensor_cores(fitted: &Fitted, setting: &Setting) -> bool {
    setting.has_tensor_cores && (setting.alignment.src >= 4 || fitted.shape.channels != 4)
}

/// The strip kernel with this `window`, and its shape.
pub fn strip_kernel(
    fitted: &Fitted,
    window: usize,
    setting: &Setting,
) -> (&'static Kernel<Pass>, tuning::Strip) {
    let key = (fitted.shape.channels, fitted.weighted, window);
    let is_aligned = setting.alignment.src == 16 && setting.unit(fitted.shape.row_bytes()) == 16;
    // Where memory is the limit, as on an H100, the aligned shape is 3% slower, and 14% on large images.
    match ALIGNED.find(key).filter(|_| is_aligned && setting.facts.has_fast_memory()) {
        Some(kernel) => (kernel, tuning::ALIGNED_STRIP),
        None => (STRIP.get(key), tuning::strip(key.0, window)),
    }
}

/// The blocks in the window of the strip kernel for this filter, if there is one.
pub fn strip_window(fitted: &Fitted, facts: &Facts) -> Option<usize> {
    let (x, y, channels) = (fitted.window.x, fitted.window.y, fitted.shape.channels);
    let least = tuning::window(0, y.taps - 1).max(x.radius().div_ceil(8) + 1).max(2);
    let has_kernel = |&window: &usize| STRIP.find((channels, fitted.weighted, window)).is_some();
    let fits = |&window: &usize| {
        tuning::strip(channels, window).shared_bytes(channels, window) <= facts.shared_per_block
    };
    (least..).take_while(has_kernel).find(fits)
}

fn on_tensor_cores(fitted: &Fitted, matrices: &BandMatrices, facts: &Facts) -> (Kind, Vec<u8>) {
    let (x, y) = (fitted.window.x, fitted.window.y);
    let mut weights: Vec<u8> = Vec::new();
    if let Some(window) = strip_window(fitted, facts) {
        matrices.horizontal(window, 8 * (window - 1) - x.lead, &mut weights);
        matrices.vertical(window, false, &mut weights);
        matrices.vertical(window, true, &mut weights);
        return (Kind::Strip { window }, weights);
    }
    let before = x.lead.next_multiple_of(16);
    matrices.horizontal(tuning::window(before, x.trail()), before - x.lead, &mut weights);
    matrices.vertical(tuning::window(0, y.taps - 1), false, &mut weights);
    (Kind::Wide, weights)
}

fn by_multiply_adds(fitted: &Fitted, card: &Card) -> (Kind, Vec<u8>) {
    if let Some(panel) = Panel::new(fitted, card) {
        return (Kind::Panel(Box::new(panel)), Vec::new());
    }
    let Weights::Separable { x, y } = &fitted.window.weights else { return dense(fitted) };
    let in_segments = fitted.sum_type(TAP_SEGMENT);
    let at_once = fitted.sum_type(usize::MAX);
    let tile = TILE
        .find((fitted.shape.sample, at_once))
        .and_then(|_| tuning::tile_pixels(fitted.shape.channels, at_once.size(), x.len()));
    let lines = [y.clone(), x.clone()];
    match tile {
        Some(pixels) => (Kind::Tile { pixels, sum: at_once }, lay_out(lines, at_once)),
        None => (Kind::Long { sum: in_segments }, lay_out(lines, in_segments)),
    }
}

/// The kind that takes any general filter.
pub fn dense(fitted: &Fitted) -> (Kind, Vec<u8>) {
    let sum = fitted.sum_type(TAP_SEGMENT);
    (Kind::Dense { sum }, lay_out(columns(&fitted.window.weights.dense(), fitted.window.x.taps), sum))
}

/// The `lines` of taps as numbers of the type `sum`, each padded to whole groups.
fn lay_out(lines: impl IntoIterator<Item = Vec<f64>>, sum: DType) -> Vec<u8> {
    let padded = |mut line: Vec<f64>| {
        line.resize(line.len().next_multiple_of(TAP_GROUP), 0.0);
        line
    };
    as_bytes(lines.into_iter().flat_map(padded), sum)
}
