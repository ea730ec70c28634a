//! Finds a thread block's image and column in the grid.

use super::spec::args::FilterArgs;
use crate::{
    simt::{self, Global},
    tile::ByteImage,
};

/// This thread block's image, `blockIdx.z`, in a batch with a `stride` in bytes between images.
#[inline(always)]
pub fn image(batch: Global<u8>, stride: i64) -> Global<u8> {
    batch.skip(i64::from(simt::block_index()[2]) * stride)
}

/// `blockIdx.x` within the whole grid, which the host may have split into several launches along x.
#[inline(always)]
pub fn block_column(args: &FilterArgs) -> u32 {
    args.first_block + simt::block_index()[0]
}

/// This thread block's image of the `u8` batch at `src`, with its border.
#[inline(always)]
pub fn source(src: Global<u8>, args: &FilterArgs) -> ByteImage<'_> {
    ByteImage {
        image: image(src, args.src_image),
        row_stride: args.src_row,
        x: &args.x,
        y: &args.y,
        is_constant: args.constant != 0,
        fill: args.fill_bits,
    }
}
