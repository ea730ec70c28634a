//! How long a rank filter takes, for the choice of a device.

use super::description::{RankFilter, RankStage};
use crate::ops::declare::Cost;

/// The seconds of one CPU thread for a byte: in one pass of an extreme, and for each sample of a window that a selection
/// network or the bit planes take.
const CPU_EXTREME: f64 = 0.05e-9;
const CPU_NETWORK: f64 = 0.04e-9;
const CPU_BIT_PLANES: f64 = 0.06e-9;
/// Cutting the source into bit planes costs as much as this many samples of a window.
const PLANE_OVERHEAD: f64 = 200.0;

impl RankFilter {
    pub(super) fn cost_for_byte(&self) -> Cost {
        Cost::by_count(self.stages().map(seconds_for_byte).sum(), 1)
    }
}

fn seconds_for_byte(stage: &RankStage) -> f64 {
    let count = stage.footprint.count() as f64;
    if stage.is_extreme() {
        // Beside one read and one write, a box doubles its span in each pass, and any other shape takes one for each row.
        CPU_EXTREME * (2.0 + if stage.footprint.is_full() { count.log(4.0) } else { count.sqrt() })
    } else if stage.small_median().is_some() {
        CPU_NETWORK * count
    } else {
        CPU_BIT_PLANES * (count + PLANE_OVERHEAD)
    }
}
