//! Deterministic decoupled look-back: gives each tile the sum of the earlier tiles, with the same bits on every run.
//!
//! The usual look-back (Merrill and Garland) adds whichever partial sums happen to be ready, so its rounding varies.
//! Here the tiles are the leaves of a fixed tree with 32 children to a node, and a node's last tile publishes the
//! node's sum. A tile always adds the same nodes: the earlier siblings of itself and of each of its ancestors. One lane
//! polls each.
//!
//! ```text
//! level 1   [   0   ][   1   ][   2   ]
//! level 0                      64 65 66         tile 66 adds tiles 64 and 65, and nodes 0 and 1
//! ```
//!
//! A node's sum never waits for a sibling's, so no chain of waits is longer than the tree is high. A tile waits only
//! for earlier tiles, whose blocks have taken their tickets and so are running or done.

use super::{
    spec::{LEVELS, PrefixSum},
    sums::{plus_if, wrapping_sum},
};
use crate::{
    collective::{FlaggedWord, Warp},
    simt::{Global, WARP},
};

/// What a tile knows before it looks back.
pub struct TileSummary<S> {
    pub tile: u32,
    /// The number of earlier tiles that have elements of this tile's first row.
    pub reach: u32,
    /// The sum of the tile's elements that are in its last row, and whether that row is also its first.
    pub total: S,
    pub has_one_row: bool,
}

/// Publishes the tile's total, and the sum of each node that it completes. Returns the sum of the earlier tiles'
/// elements in this tile's first row.
///
/// # Safety
///
/// One whole warp of each block calls this, and `nodes` started as zeros.
#[inline(always)]
pub unsafe fn look_back<S: PrefixSum>(
    nodes: Global<u64>,
    summary: TileSummary<S>,
    level_starts: &[u32; LEVELS],
) -> S {
    const BITS: usize = WARP.ilog2() as usize;
    let (warp, lane) = (Warp::full(), Warp::full().lane());
    let over_warp = |sum: S| warp.reduce_commutative(sum, WARP as u32, wrapping_sum);
    let node = |level: usize, index: u32| {
        FlaggedWord::new(nodes.at(2 * (level_starts[level] + index) as usize).pointer(), 1)
    };
    let own = |level: usize| summary.tile >> (BITS * level);
    let sibling = |level: usize| own(level) / WARP as u32 * WARP as u32 + lane;
    let is_needed = |level: usize| {
        (sibling(level) < own(level))
            && summary.tile - ((sibling(level) + 1) << (BITS * level)) < summary.reach
    };
    if lane == 0 {
        node(0, summary.tile).publish(summary.total.to_word());
    }

    // The higher nodes are usually published already, so every level is polled once before any is waited for.
    let mut seen = [(0, true); LEVELS];
    for level in 0..LEVELS {
        if is_needed(level) {
            seen[level] = node(level, sibling(level)).poll();
        }
    }
    let mut sum = S::ZERO;
    for level in 0..LEVELS {
        while !seen[level].1 {
            seen[level] = node(level, sibling(level)).poll();
        }
        sum = sum.plus(S::from_word(seen[level].0)).0;
        if level + 1 < LEVELS && (summary.tile + 1).is_multiple_of(1 << (BITS * (level + 1))) {
            let parent = plus_if(summary.has_one_row, summary.total, over_warp(sum));
            if lane == 0 {
                node(level + 1, own(level + 1)).publish(parent.to_word());
            }
        }
    }
    over_warp(sum)
}
