//! The layout of the tree through which tiles look back. `look_back.rs`, among the kernels, has the picture.

use super::spec::LEVELS;
use std::array;

/// It has the ticket counter, a node for each tile, and a node for each full set of 32 siblings. A launch needs it zeroed.
#[derive(Clone, Copy)]
pub struct LookBackTree {
    pub bytes: usize,
    pub level_starts: [u32; LEVELS],
}

impl LookBackTree {
    pub fn new(tiles: usize) -> Self {
        let nodes_below = |level: usize| 1 + (0..level).map(|lower| tiles >> (5 * lower)).sum::<usize>();
        Self {
            bytes: nodes_below(LEVELS) * 2 * size_of::<u64>(),
            level_starts: array::from_fn(|level| nodes_below(level) as u32),
        }
    }
}
