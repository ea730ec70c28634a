//! Chooses the kernels for a filter, and lays out their weights.

use super::{cards::Card, matrices::BandMatrices, panel::Panel, small};
use crate::{
    ops::filter::{
        fit::Fitted,
        spec::{
            kernels::{Pass, STRIP, TILE},
            tuning::{self, TAP_GROUP, TAP_SEGMENT},
        },
        weights::{Weights, columns},
    },
    runtime::{Facts, Kernel},
    spec::number::DType,
};

pub enum Method {
    /// Tensor cores, one launch, with a window of this many blocks.
    Strip { window: usize },
    /// Tensor cores, two launches.
    Wide,
    /// Multiply-adds in registers.
    Small(&'static Kernel<Pass>),
    /// Multiply-adds, one launch, for many taps.
    Panel(Box<Panel>),
    /// Multiply-adds, one launch, with a tile this many pixels wide.
    Tile { pixels: usize, sum: DType },
    /// Multiply-adds, two launches.
    Long { sum: DType },
    /// Multiply-adds, for any general kernel.
    Dense { sum: DType },
}

/// What is known of where rows start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Alignment {
    /// Those of the source are at multiples of 4.
    words: bool,
    /// Those of both images are at multiples of 16.
    vectors: bool,
}

impl Alignment {
    /// Each argument is the bitwise or of an image's address and strides.
    pub fn new(src: usize, dst: usize) -> Self {
        Self { words: src.is_multiple_of(4), vectors: (src | dst).is_multiple_of(16) }
    }
}

/// The method, and the weights as its kernels read them from memory.
pub fn choose(
    fitted: &Fitted,
    alignment: Alignment,
    facts: &Facts,
    mma_keeps_subnormals: bool,
) -> (Method, Vec<u8>) {
    let may_use_tensor_cores = mma_keeps_subnormals && (alignment.words || fitted.shape.channels != 4);
    let matrices = may_use_tensor_cores.then(|| BandMatrices::new(fitted)).flatten();
    let small = alignment.vectors.then(|| small::choose(fitted)).flatten();
    // RGBA, 5 taps: 56 us in registers, against 27 on the tensor cores.
    match (small.filter(|small| small.is_blur || matrices.is_none()), matrices) {
        (Some(small), _) => (Method::Small(small.kernel), small.weights),
        (None, Some(matrices)) => on_tensor_cores(fitted, &matrices, facts),
        (None, None) => by_multiply_adds(fitted, Card::of(facts)),
    }
}

fn on_tensor_cores(fitted: &Fitted, matrices: &BandMatrices, facts: &Facts) -> (Method, Vec<u8>) {
    let (x, y, channels) = (fitted.window.x, fitted.window.y, fitted.shape.channels);
    let vertical_window = tuning::window(0, y.taps - 1);
    let window = vertical_window.max(x.radius().div_ceil(8) + 1).max(2);
    let has_kernel = |&window: &usize| STRIP.find((channels, fitted.weighted, window)).is_some();
    let fits = |&window: &usize| {
        tuning::strip(channels, window).shared_bytes(channels, window) <= facts.shared_per_block
    };

    let mut weights: Vec<u8> = Vec::new();
    if let Some(window) = (window..).take_while(has_kernel).find(fits) {
        matrices.horizontal(window, 8 * (window - 1) - x.lead, &mut weights);
        matrices.vertical(window, false, &mut weights);
        matrices.vertical(window, true, &mut weights);
        return (Method::Strip { window }, weights);
    }
    let before = x.lead.next_multiple_of(16);
    matrices.horizontal(tuning::window(before, x.trail()), before - x.lead, &mut weights);
    matrices.vertical(vertical_window, false, &mut weights);
    (Method::Wide, weights)
}

fn by_multiply_adds(fitted: &Fitted, card: &Card) -> (Method, Vec<u8>) {
    if let Some(panel) = Panel::new(fitted, card) {
        return (Method::Panel(Box::new(panel)), Vec::new());
    }
    let in_segments = fitted.sum_type(TAP_SEGMENT);
    let (x, y) = match &fitted.window.weights {
        Weights::Separable { x, y } => (x, y),
        Weights::Dense(weights) => {
            return (
                Method::Dense { sum: in_segments },
                lay_out(columns(weights, fitted.window.x.taps), in_segments),
            );
        }
    };
    let at_once = fitted.sum_type(usize::MAX);
    let tile = TILE
        .find((fitted.shape.sample, at_once))
        .and_then(|_| tuning::tile_pixels(fitted.shape.channels, at_once.size(), x.len()));
    let lines = [y.clone(), x.clone()];
    match tile {
        Some(pixels) => (Method::Tile { pixels, sum: at_once }, lay_out(lines, at_once)),
        None => (Method::Long { sum: in_segments }, lay_out(lines, in_segments)),
    }
}

/// The `lines` of taps as numbers of the type `sum`, each padded to whole groups.
fn lay_out(lines: impl IntoIterator<Item = Vec<f64>>, sum: DType) -> Vec<u8> {
    let mut bytes: Vec<u8> = Vec::new();
    for mut line in lines {
        line.resize(line.len().next_multiple_of(TAP_GROUP), 0.0);
        for tap in line {
            if sum == DType::F32 {
                bytes.extend((tap as f32).to_le_bytes())
            } else {
                bytes.extend(tap.to_le_bytes())
            }
        }
    }
    bytes
}
