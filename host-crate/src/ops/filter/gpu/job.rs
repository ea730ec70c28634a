//! What the planner knows about a job: its filters, its GPU, and the alignment of its images.

use super::cards::FilterTuning;
use crate::{
    ops::filter::{
        fit::FittedFilter,
        weights::{FilterWeights, TapSpan},
    },
    runtime::Facts,
};
use std::sync::Arc;

/// The greatest power of two, up to 16, that divides the address of every row of the source, and of the destination.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Alignment {
    pub src: usize,
    pub dst: usize,
}

impl Alignment {
    /// Each argument is the bitwise or of an image's address and strides.
    pub fn new(src: usize, dst: usize) -> Self {
        let lowest_bit = |bits: usize| 1 << (bits | 16).trailing_zeros();
        Self { src: lowest_bit(src), dst: lowest_bit(dst) }
    }
}

/// Everything about a job except its filters.
#[derive(Clone, Copy)]
pub struct LaunchContext {
    pub facts: Facts,
    /// The GPU's memory, in bytes.
    pub memory: usize,
    /// Whether the GPU has tensor cores that keep `f16` subnormals, the form in which integer samples enter an MMA.
    pub has_tensor_cores: bool,
    /// The images in the batch. Only cost estimates depend on this number.
    pub images: usize,
    pub alignment: Alignment,
    /// Whether each output row is followed by padding, up to a multiple of 16 bytes, that a kernel may overwrite.
    pub is_padded: bool,
    /// Whether the error bound is absolute, in integer levels. A float result's bound is relative to the largest input.
    pub is_in_levels: bool,
}

impl LaunchContext {
    pub fn tuning(&self) -> &'static FilterTuning {
        FilterTuning::of(&self.facts)
    }

    /// With another alignment, given as for [`Alignment::new`].
    pub fn aligned(&self, src: usize, dst: usize) -> Self {
        Self { alignment: Alignment::new(src, dst), ..*self }
    }

    /// The widest store, up to 16 bytes, that can write whole output rows of `row_bytes` bytes.
    pub fn store_width(&self, row_bytes: usize) -> usize {
        1 << (self.alignment.dst | if self.is_padded { 0 } else { row_bytes }).trailing_zeros()
    }

    /// The samples that one launch may filter, at `work` multiply-adds each, of which a multiprocessor does `per_clock`.
    /// A launch that outlasts a display's watchdog, two seconds on Windows, resets the GPU.
    pub fn samples_per_launch(&self, work: usize, per_clock: usize) -> usize {
        (self.facts.clocks_a_launch() * self.facts.multiprocessors * per_clock / work).max(1)
    }
}

/// A filter of a batch of images. It is cheap to clone, so each candidate keeps a copy.
#[derive(Clone)]
pub struct ImageJob {
    /// One filter for all images, or one for each. They share their shape, types and border.
    pub filters: Arc<[FittedFilter]>,
    pub context: LaunchContext,
}

impl ImageJob {
    pub fn new(filter: FittedFilter, context: LaunchContext) -> Self {
        Self { filters: Arc::new([filter]), context }
    }

    /// The only filter, or the first.
    pub fn filter(&self) -> &FittedFilter {
        &self.filters[0]
    }

    /// The smallest horizontal and vertical spans that contain those of all the filters.
    pub fn widest_spans(&self) -> [TapSpan; 2] {
        [0, 1].map(|axis| {
            let spans = self.filters.iter().map(|fitted| [fitted.window.x, fitted.window.y][axis]);
            let (lead, trail) =
                spans.fold((0, 0), |(lead, trail), span| (span.lead.max(lead), span.trail().max(trail)));
            TapSpan { taps: lead + 1 + trail, lead }
        })
    }

    /// The job for kernels that take a full matrix of weights. A separable filter is multiplied out, unless that would
    /// take so many more multiply-adds that no such kernel could win.
    pub fn as_general(&self) -> Option<Self> {
        const MOST_EXTRA_WORK: usize = 4;
        let fitted = self.filter();
        if !fitted.is_separable() {
            return Some(self.clone());
        }
        (fitted.window.x.taps * fitted.window.y.taps <= MOST_EXTRA_WORK * fitted.taps()).then(|| {
            let mut general = fitted.clone();
            general.window.weights = FilterWeights::Dense(fitted.window.weights.dense());
            Self::new(general, self.context)
        })
    }
}
