//! Where a block of a filter works.

use super::spec::args::FilterArgs;
use crate::{
    simt::{self, Global},
    tile::Source,
};

/// This block's image of a batch whose images lie `stride` bytes apart.
#[inline(always)]
pub fn image(batch: Global<u8>, stride: i64) -> Global<u8> {
    batch.skip(i64::from(simt::block_index()[2]) * stride)
}

/// This block's place along its row of blocks, which several launches may share.
#[inline(always)]
pub fn block_column(args: &FilterArgs) -> u32 {
    args.first_block + simt::block_index()[0]
}

/// This block's image of the batch of bytes at `src`, with its borders.
#[inline(always)]
pub fn source(src: Global<u8>, args: &FilterArgs) -> Source<'_> {
    Source {
        image: image(src, args.src_image),
        row_stride: args.src_row,
        x: &args.x,
        y: &args.y,
        is_constant: args.constant != 0,
        fill: args.fill_bits,
    }
}
