//! A block's image, with what lies beyond its edges.

use super::{
    cells::Quad,
    spec::{args::TileArgs, key::Key},
};
use crate::simt::{self, Global};

/// Where a sample is within each row, or [`FILL`].
pub type Column = i32;
const FILL: Column = -1;

#[derive(Clone, Copy)]
pub struct Source<'a, K> {
    image: Global<K>,
    args: &'a TileArgs,
}

impl<'a, K: Key> Source<'a, K> {
    #[inline(always)]
    pub fn new(batch: Global<u8>, args: &'a TileArgs) -> Self {
        Self { image: batch.skip(i64::from(simt::block_index()[2]) * args.src_image).cast(), args }
    }

    /// The samples of a row.
    #[inline(always)]
    pub fn row_len(&self) -> i32 {
        self.args.x.len * self.args.channels
    }

    /// Whether every fourth sample of each row starts an aligned quad.
    #[inline(always)]
    pub fn is_aligned(&self) -> bool {
        (self.image.address() as i64 | self.args.src_row) & (Quad::alignment::<K>() - 1) == 0
    }

    /// What stands for sample `x` of a row, which may lie outside.
    #[inline(always)]
    pub fn column(&self, x: i32) -> Column {
        if (x as u32) < self.row_len() as u32 {
            return x;
        } else if self.args.constant != 0 {
            return FILL;
        }
        let channels = self.args.channels as u32;
        let pixel = if x < 0 { !(!x as u32 / channels) } else { x as u32 / channels } as i32;
        x + (self.args.x.source(pixel) - pixel) * channels as i32
    }

    /// Where row `y` starts, which is inside the image.
    #[inline(always)]
    pub fn row(&self, y: i32) -> Global<K> {
        self.image.skip(i64::from(y) * self.args.src_row)
    }

    #[inline(always)]
    fn is_fill(&self, y: i32) -> bool {
        (self.args.constant != 0) & !self.args.y.contains(y)
    }

    #[inline(always)]
    pub unsafe fn sample(&self, y: i32, column: Column) -> K {
        let sample = self.row(self.args.y.source(y)).at(column.max(0) as usize).read();
        if self.is_fill(y) | (column == FILL) { K::from_word(self.args.fill) } else { sample }
    }

    /// The quad from sample `x` on, which is aligned and within the row. Row `y` may lie outside.
    #[inline(always)]
    pub unsafe fn quad(&self, y: i32, x: i32) -> Quad {
        if self.is_fill(y) {
            Quad::new([K::from_word(self.args.fill); 4])
        } else {
            Quad::read(self.row(self.args.y.source(y)).at(x as usize))
        }
    }
}

/// Where sample `x` of row `y` of this block's output lies.
#[inline(always)]
pub fn target<K: Key>(batch: Global<u8>, args: &TileArgs, y: i32, x: i32) -> Global<K> {
    let row = i64::from(simt::block_index()[2]) * args.dst_image + i64::from(y) * args.dst_row;
    batch.skip(row).cast::<K>().at(x as usize)
}
