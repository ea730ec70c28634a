//! Transparency masks, as GDAL writes them: a page of one bit a pixel after its image, in which 0 is missing.

use super::{page::Page, tags};
use crate::formats::{
    array::Elements,
    budget::Budget,
    document::Size,
    metadata::ifd::{Directory, TagValue},
    promises::unsupported,
};
use anyhow::{Result, ensure};

/// The bit of `NewSubfileType` that marks one.
pub const FLAG: u64 = 4;

/// Tiles up to this wide are not counted against the limit on pixels, however narrow their image is.
pub const FREE_TILE_WIDTH: usize = 4096;

/// The layout of the mask in `directory`, which belongs to `image` in a file of `file_len` bytes.
pub fn page(mut directory: Directory, image: &Page, budget: &mut Budget, file_len: u64) -> Result<Page> {
    directory.tags.insert(tags::PHOTOMETRIC, TagValue::shorts(&[tags::BLACK_IS_ZERO]));
    let mut page = Page::new(directory, image.is_big_endian)?;
    ensure!(
        Size { channels: image.size.channels, ..page.size } == image.size
            && page.size.channels <= image.size.channels,
        unsupported("a transparency mask of another size than its image")
    );
    budget.spend_on(Size {
        width: page.chunk[0].saturating_sub(page.size.width.max(FREE_TILE_WIDTH)),
        ..page.size
    })?;
    page.locate(file_len, 1).map(|()| page)
}

/// 1 for each pixel of a mask that is above 0 in any of its `channels`, and 0 for the others.
pub fn shown_pixels(mask: &Elements, channels: usize) -> Result<Vec<u8>> {
    Ok(mask
        .to::<u8>()?
        .chunks(channels)
        .map(|bands| u8::from(bands.iter().any(|&level| level > 0)))
        .collect())
}

/// The rows of one frame's `mask`, packed from the high bit.
pub fn packed(mask: &[u8], width: usize) -> Vec<u8> {
    let byte = |pixels: &[u8]| pixels.iter().zip((0..8).rev()).map(|(pixel, bit)| pixel << bit).sum::<u8>();
    mask.chunks(width).flat_map(|row| row.chunks(8).map(byte)).collect()
}

/// The tags of a mask's page, but for those of the strips.
pub fn tags(size: Size, compression: TagValue) -> Directory {
    let mut page = Directory::default();
    page.tags.extend([
        (tags::NEW_SUBFILE_TYPE, TagValue::longs(&[FLAG])),
        (tags::WIDTH, TagValue::longs(&[size.width as u64])),
        (tags::HEIGHT, TagValue::longs(&[size.height as u64])),
        (tags::BITS_PER_SAMPLE, TagValue::shorts(&[1])),
        (tags::SAMPLES_PER_PIXEL, TagValue::shorts(&[1])),
        (tags::PHOTOMETRIC, TagValue::shorts(&[tags::MASK])),
        (tags::COMPRESSION, compression),
    ]);
    page
}
