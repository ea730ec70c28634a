//! Writes pages of any element type as TIFF.

use crate::formats::document::{Alpha, Page};
use anyhow::Result;
use std::io::Cursor;
use tiff::{
    encoder::TiffEncoder,
    tags::{Tag, Type},
};

/// Uncompressed, and as BigTIFF if it must be.
pub fn write(pages: &[Page]) -> Result<Vec<u8>> {
    let total: usize = pages
        .iter()
        .map(|page| page.array.elements.bytes().len() + page.profile.as_ref().map_or(0, Vec::len) + 1024)
        .sum();
    let mut out = Cursor::new(Vec::with_capacity(total));
    macro_rules! encode {
        ($encoder:expr, $offset:ty) => {{
            let mut encoder = $encoder?;
            for page in pages {
                let ([width, height, channels], elements) = (page.array.extent()?, &page.array.elements);
                let (kind, bits) = elements.type_name().split_at(1);
                let mut directory = encoder.image_directory()?;
                let start = directory.write_data(elements.bytes())?;
                directory.write_tag(Tag::ImageWidth, width as u32)?;
                directory.write_tag(Tag::ImageLength, height as u32)?;
                directory.write_tag(Tag::BitsPerSample, &vec![bits.parse::<u16>()?; channels][..])?;
                directory.write_tag(
                    Tag::SampleFormat,
                    &vec![1 + "uif".find(kind).unwrap_or(0) as u16; channels][..],
                )?;
                directory.write_tag(Tag::SamplesPerPixel, channels as u16)?;
                directory.write_tag(Tag::Compression, 1_u16)?;
                directory.write_tag(Tag::PhotometricInterpretation, if channels > 2 { 2_u16 } else { 1 })?;
                let (row, rows) = (
                    elements.bytes().len() / height,
                    ((1 << 20) * height / elements.bytes().len()).clamp(1, height),
                );
                let strips = || (0..height).step_by(rows);
                directory.write_tag(Tag::RowsPerStrip, rows as u32)?;
                directory.write_tag(
                    Tag::StripOffsets,
                    &strips().map(|y| start as $offset + (y * row) as $offset).collect::<Vec<_>>()[..],
                )?;
                directory.write_tag(
                    Tag::StripByteCounts,
                    &strips().map(|y| (rows.min(height - y) * row) as $offset).collect::<Vec<_>>()[..],
                )?;
                if channels % 2 == 0 {
                    let code = [Alpha::Not, Alpha::Premultiplied, Alpha::Straight]
                        .iter()
                        .position(|alpha| *alpha == page.alpha);
                    directory.write_tag(Tag::ExtraSamples, code.unwrap_or(0) as u16)?;
                }
                if let Some(profile) = &page.profile {
                    let entry = directory.write_entry_bytes(Type::UNDEFINED, profile)?;
                    directory.extend_from(&[(Tag::IccProfile, entry)].into_iter().collect());
                }
                directory.finish()?;
            }
        }};
    }
    if total < 4_000_000_000 {
        encode!(TiffEncoder::new(&mut out), u32)
    } else {
        encode!(TiffEncoder::new_big(&mut out), u64)
    }
    Ok(out.into_inner())
}
