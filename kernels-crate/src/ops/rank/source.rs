//! Addresses in the image of the batch that this block works on, with border handling.

use super::{
    keys::SampleQuad,
    spec::{args::RankTileArgs, key::Key},
};
use crate::simt::{self, Global};

/// The source image that the grid's z selects.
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

    /// The number of samples in a row.
    #[inline(always)]
    pub fn row_len(&self) -> i32 {
        self.args.x.len * self.args.channels
    }

    /// Whether every quad that starts at a multiple of 4 samples is aligned for a vector load.
    #[inline(always)]
    pub fn is_aligned(&self) -> bool {
        (self.image.address() as u32 | self.args.src_row) & (SampleQuad::alignment::<K>() - 1) == 0
    }

    /// Maps column `x`, which may lie outside the row, to the column that the border rule gives. With a constant
    /// border, the result is merely a valid column.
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

    /// The address of a sample that is inside the image.
    #[inline(always)]
    pub fn at(&self, y: i32, column: u32) -> Global<K> {
        self.image.at(column as usize).stepped(y as u32, self.args.src_row)
    }
}

/// The address of column `x` of row `y`, in the output image that the grid's z selects.
#[inline(always)]
pub fn target<K: Key>(batch: Global<u8>, args: &RankTileArgs, y: i32, x: i32) -> Global<K> {
    let image = batch.skip(i64::from(simt::block_index()[2]) * args.dst_image);
    image.stepped(y as u32, args.dst_row).cast::<K>().at(x as u32 as usize)
}
