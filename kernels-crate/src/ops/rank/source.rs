//! A block's image, with what lies beyond its edges.

use super::{
    keys::SampleQuad,
    spec::{args::RankTileArgs, key::Key},
};
use crate::simt::{self, Global};

#[derive(Clone, Copy)]
pub struct BorderedImage<'a, K> {
    image: Global<K>,
    args: &'a RankTileArgs,
}

impl<'a, K: Key> BorderedImage<'a, K> {
    #[inline(always)]
    pub fn new(batch: Global<u8>, args: &'a RankTileArgs) -> Self {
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
        (self.image.address() as u32 | self.args.src_row) & (SampleQuad::alignment::<K>() - 1) == 0
    }

    /// The sample of a row that stands for sample `x`, which may lie outside. Beyond a constant border it is any.
    #[inline(always)]
    pub fn column(&self, x: i32) -> u32 {
        if self.has_column(x) {
            return x as u32;
        }
        let channels = self.args.channels as u32;
        let pixel = if x < 0 { !(!x as u32 / channels) } else { x as u32 / channels } as i32;
        (x + (self.args.x.source(pixel) - pixel) * channels as i32) as u32
    }

    #[inline(always)]
    pub fn has_column(&self, x: i32) -> bool {
        (x as u32) < self.row_len() as u32
    }

    /// Whether the `count` rows from `y` on are all inside the image.
    #[inline(always)]
    pub fn has_rows(&self, y: i32, count: i32) -> bool {
        (y >= 0) & (y + count <= self.args.y.len)
    }

    /// Where a sample that is inside the image lies.
    #[inline(always)]
    pub fn at(&self, y: i32, column: u32) -> Global<K> {
        self.image.at(column as usize).stepped(y as u32, self.args.src_row)
    }
}

/// Where sample `x` of row `y` of this block's output lies.
#[inline(always)]
pub fn target<K: Key>(batch: Global<u8>, args: &RankTileArgs, y: i32, x: i32) -> Global<K> {
    let image = batch.skip(i64::from(simt::block_index()[2]) * args.dst_image);
    image.stepped(y as u32, args.dst_row).cast::<K>().at(x as u32 as usize)
}
