//! BMP files.

use super::{
    array::{Elements, zeroed},
    budget::Budget,
    document::{Series, Size},
    metadata::{Palette, Resolution},
    promises::{check_size, damaged, unsupported},
};
use anyhow::{Result, ensure};
use image::{
    ExtendedColorType, ImageDecoder, ImageError,
    codecs::bmp::{BmpDecoder, BmpEncoder},
};
use std::io::Cursor;

/// Places in the headers. All but the first three are missing from OS/2's short one.
const PIXELS: usize = 10;
const HEADER_SIZE: usize = 14;
const SHORT_HEADER: u32 = 12;
const BITS: usize = 28;
const COMPRESSION: usize = 30;
const PIXELS_PER_METRE: usize = 38;
/// In version 5's: the kind of colour space, and the offset and length of a profile.
const COLOUR_SPACE: usize = 70;
const PROFILE: usize = 126;

fn word(bytes: &[u8], at: usize) -> u32 {
    bytes.get(at..).and_then(<[u8]>::first_chunk).map_or(0, |&word| u32::from_le_bytes(word))
}

fn explain(error: ImageError) -> anyhow::Error {
    match error {
        ImageError::Unsupported(what) => {
            unsupported(format_args!("a kind of BMP ({})", what.to_string().trim()))
        }
        other => damaged(other),
    }
}

pub fn read(bytes: &[u8], budget: &mut Budget) -> Result<Series> {
    let decoder = BmpDecoder::new(Cursor::new(bytes)).map_err(explain)?;
    let (width, height) = decoder.dimensions();
    let size = Size::single(width as usize, height as usize, decoder.color_type().channel_count().into());
    budget.spend_on(size)?;
    let (pixels, header) = (u64::from(width) * u64::from(height), word(bytes, HEADER_SIZE));
    let least = match word(bytes, COMPRESSION) {
        _ if header == SHORT_HEADER => pixels / 8,
        // A run of two bytes covers at most 255 pixels.
        1 | 2 => pixels / 128,
        _ => pixels * u64::from(word(bytes, BITS) & 0xffff) / 8,
    };
    check_size(least, bytes.len() as u64)?;
    let mut series = match decoder.get_palette() {
        Some(colours) => decode_indices(bytes, size, colours)?,
        None => Series::images(size, Elements::U8(decode(decoder, size)?)),
    };
    if header > SHORT_HEADER {
        series.metadata.resolution =
            Resolution::of_metres(word(bytes, PIXELS_PER_METRE), word(bytes, PIXELS_PER_METRE + 4));
    }
    if header >= 124 && word(bytes, COLOUR_SPACE).to_be_bytes() == *b"MBED" {
        let profile = bytes.get(HEADER_SIZE + word(bytes, PROFILE) as usize..);
        series.metadata.profile =
            profile.and_then(|rest| rest.get(..word(bytes, PROFILE + 4) as usize)).map(<[u8]>::to_vec);
    }
    Ok(series)
}

fn decode(decoder: impl ImageDecoder, size: Size) -> Result<Vec<u8>> {
    let mut samples = zeroed::<u8>(size.len())?;
    decoder.read_image(&mut samples).map_err(explain)?;
    Ok(samples)
}

/// The decoder gives indices only for plain 8-bit rows, so it gets a copy whose palette has each index as its grey.
fn decode_indices(bytes: &[u8], size: Size, colours: &[[u8; 3]]) -> Result<Series> {
    let (mut copy, header) = (bytes.to_vec(), word(bytes, HEADER_SIZE));
    let table = copy.get_mut(HEADER_SIZE + header as usize..word(bytes, PIXELS) as usize).unwrap_or_default();
    let entries = table.chunks_exact_mut(if header == SHORT_HEADER { 3 } else { 4 });
    let count = entries.len().min(colours.len());
    entries.zip(0..=u8::MAX).for_each(|(entry, index)| entry.fill(index));
    let greys = Elements::U8(decode(BmpDecoder::new(Cursor::new(copy)).map_err(explain)?, size)?);
    let indices = greys.gather(size.pixels(), |pixel| pixel * size.channels)?;
    let mut series = Series::images(Size { channels: 1, ..size }, indices);
    series.metadata.palette = Some(Palette::of_bytes(&colours[..count], None));
    Ok(series)
}

/// `series` is one grey, RGB or RGBA image of 8 bits, or a palette's indices.
pub fn write(series: &Series) -> Result<Vec<u8>> {
    use ExtendedColorType::{L8, La8, Rgb8, Rgba8};
    let (size, mut out) = (series.size()?, Vec::new());
    ensure!(size.len() + 4 * size.height < 4_000_000_000, "it would be larger than 4 GB; write tif");
    let colour = [L8, La8, Rgb8, Rgba8][size.channels - 1];
    BmpEncoder::new(&mut out).encode_with_palette(
        series.array.elements.bytes(),
        size.width as u32,
        size.height as u32,
        colour,
        series.metadata.palette.as_ref().map(Palette::rgb_bytes).as_deref(),
    )?;
    if let Some(pixels) = series.metadata.resolution.and_then(|resolution| resolution.per_metre()) {
        out[PIXELS_PER_METRE..][..8].copy_from_slice(pixels.map(u32::to_le_bytes).as_flattened());
    }
    Ok(out)
}
