//! Cuts images into the tiles that tasks take.

use crate::ops::image::ImageShape;
use std::ops::Range;

/// The bytes of the lines that a task reads again and again: about half of a core's second-level cache.
pub const CACHE_BYTES: usize = 256 << 10;
/// The most channels of a tile. A filter's reach along a row grows with them, and would outgrow the cache.
pub const MOST_CHANNELS: usize = 64;

#[derive(Clone)]
pub struct FilterTile {
    pub rows: Range<usize>,
    pub columns: Range<usize>,
    pub channels: Range<usize>,
}

/// How many tiles there are along each axis.
#[derive(Clone, Copy)]
pub struct TileGrid {
    shape: ImageShape,
    down: usize,
    across: usize,
}

impl TileGrid {
    pub fn new(shape: ImageShape, down: usize, across: usize) -> Self {
        Self { shape, down: down.min(shape.height), across: across.min(shape.width) }
    }

    pub fn count(&self) -> usize {
        self.down * self.across * self.shape.channels.div_ceil(MOST_CHANNELS)
    }

    /// One of those that cover `rows`.
    pub fn nth(&self, index: usize, rows: &Range<usize>) -> FilterTile {
        let first_channel = index / (self.across * self.down) * MOST_CHANNELS;
        FilterTile {
            rows: share(rows, self.down, index / self.across % self.down),
            columns: share(&(0..self.shape.width), self.across, index % self.across),
            channels: first_channel..self.shape.channels.min(first_channel + MOST_CHANNELS),
        }
    }
}

/// One of `count` parts of `whole`, whose lengths differ by one at most.
pub fn share(whole: &Range<usize>, count: usize, index: usize) -> Range<usize> {
    let edge = |index: usize| whole.start + whole.len() * index / count;
    edge(index)..edge(index + 1)
}
