//! The description of a rank filter.

use super::footprint::Footprint;
use crate::{
    error::{Result, ensure},
    ops::border::Border,
};

/// One pass, which gives each output the sample of some rank in its window.
#[derive(Clone, Debug, PartialEq)]
pub struct RankStage {
    pub footprint: Footprint,
    /// How many samples of the window sort after the selected one.
    pub above: usize,
    /// Whether the samples are in descending order. A minimum is then a maximum too.
    pub is_reversed: bool,
}

impl RankStage {
    fn extreme(footprint: Footprint, is_least: bool) -> Self {
        Self { footprint, above: 0, is_reversed: is_least }
    }

    pub fn is_extreme(&self) -> bool {
        self.above == 0
    }

    /// The width of the window, if this is the median of a flat square of 3, 5 or 7.
    pub fn small_median(&self) -> Option<usize> {
        let taps = self.footprint.taps[2];
        let is_square = self.footprint.is_full() && self.footprint.taps == [1, taps, taps];
        let is_median = self.above == taps * taps / 2 && self.footprint.lead == [0, taps / 2, taps / 2];
        (matches!(taps, 3 | 5 | 7) && is_square && is_median).then_some(taps)
    }
}

/// A median, a minimum, a maximum or any other rank of each window, channel by channel. The values are exactly those of
/// SciPy's `ndimage`, except that a NaN in the window always gives NaN.
///
/// ```
/// use ironwarp::{Border, Device, Footprint, RankFilter};
///
/// let specks = Device::auto()?.tensor((&[1_u8, 9, 1, 5, 5, 5, 1], [1, 7]))?;
/// let opening = RankFilter::opening(Footprint::full([1, 3])?).with_border(Border::Symmetric);
/// assert_eq!(specks.rank_filter(&opening)?.to_vec::<u8>()?, [1, 1, 1, 5, 5, 5, 1]);
/// # Ok::<(), ironwarp::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct RankFilter {
    pub(super) first: RankStage,
    pub(super) second: Option<RankStage>,
    border: Border,
}

impl RankFilter {
    fn new(first: RankStage, second: Option<RankStage>) -> Self {
        Self { first, second, border: Border::default() }
    }

    /// The sample that `rank` others come before, when the window is sorted from the least.
    pub fn rank(footprint: Footprint, rank: usize) -> Result<Self> {
        let count = footprint.count();
        ensure!(
            rank < count,
            InvalidArgument,
            "a window of {count} has the ranks 0 to {}, not {rank}",
            count - 1
        );
        Ok(Self::ranked(footprint, rank))
    }

    fn ranked(footprint: Footprint, rank: usize) -> Self {
        if rank == 0 {
            return Self::minimum(footprint);
        }
        Self::new(RankStage { above: footprint.count() - 1 - rank, footprint, is_reversed: false }, None)
    }

    /// The middle sample. Of an even number, it is the greater of the middle two.
    pub fn median(footprint: Footprint) -> Self {
        let rank = footprint.count() / 2;
        Self::ranked(footprint, rank)
    }

    /// The least sample.
    pub fn minimum(footprint: Footprint) -> Self {
        Self::new(RankStage::extreme(footprint, true), None)
    }

    /// The greatest sample.
    pub fn maximum(footprint: Footprint) -> Self {
        Self::new(RankStage::extreme(footprint, false), None)
    }

    /// The same as [`minimum`](Self::minimum).
    pub fn erosion(footprint: Footprint) -> Self {
        Self::minimum(footprint)
    }

    /// The [`maximum`](Self::maximum) under the footprint turned about its anchor, so that a bright point grows into the footprint.
    pub fn dilation(footprint: Footprint) -> Self {
        Self::maximum(footprint.reflected())
    }

    /// An erosion and then a dilation, which removes bright details smaller than the footprint.
    pub fn opening(footprint: Footprint) -> Self {
        let dilation = RankStage::extreme(footprint.reflected(), false);
        Self::new(RankStage::extreme(footprint, true), Some(dilation))
    }

    /// A dilation and then an erosion, which fills dark details smaller than the footprint.
    pub fn closing(footprint: Footprint) -> Self {
        Self::new(RankStage::extreme(footprint.reflected(), false), Some(RankStage::extreme(footprint, true)))
    }

    /// Sets what lies beyond the edges. The default is [`Border::Replicate`]. A constant is rounded to the samples' type
    /// and saturates, so an infinite one is the type's limit.
    pub fn with_border(self, border: Border) -> Self {
        Self { border, ..self }
    }

    /// The border.
    pub fn border(&self) -> Border {
        self.border
    }

    pub(super) fn stages(&self) -> impl Iterator<Item = &RankStage> {
        [&self.first].into_iter().chain(&self.second)
    }
}
