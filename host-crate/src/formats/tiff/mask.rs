//! Transparency masks, as GDAL writes them: a page of one bit a pixel after its image, in which 0 is missing.

use super::{page::Page, samples, tags};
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

/// For each pixel of `image`, 1 if the mask in `directory` shows it and 0 if not.
pub fn read(file: &[u8], mut directory: Directory, image: &Page, budget: &mut Budget) -> Result<Vec<u8>> {
    directory.tags.insert(tags::PHOTOMETRIC, TagValue::shorts(&[tags::BLACK_IS_ZERO]));
    let mut page = Page::new(directory, image.is_big_endian)?;
    ensure!(
        Size { channels: image.size.channels, ..page.size } == image.size
            && page.size.channels <= image.size.channels,
        unsupported("a transparency mask of another size than its image")
    );
    budget.spend_on(Size { width: page.chunk[0].saturating_sub(page.size.width.max(4096)), ..page.size })?;
    page.locate(file.len() as u64)?;
    shown_pixels(&samples::read(file, &page)?, page.size.channels)
}

/// 1 for each pixel of a mask that is above 0 in any of its `channels`, and 0 for the others.
pub fn shown_pixels(mask: &Elements, channels: usize) -> Result<Vec<u8>> {
    Ok(mask
        .to::<u8>()?
        .chunks(channels)
        .map(|bands| u8::from(bands.iter().any(|&level| level > 0)))
        .collect())
}

/// The rows of one frame's `mask`, packed from the high bit, and the tags of its page but for those of the strips.
pub fn packed(mask: &[u8], size: Size, compression: TagValue) -> (Vec<u8>, Directory) {
    let byte = |pixels: &[u8]| pixels.iter().zip((0..8).rev()).map(|(pixel, bit)| pixel << bit).sum::<u8>();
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
    (mask.chunks(size.width).flat_map(|row| row.chunks(8).map(byte)).collect(), page)
}
