//! Reads every page of a TIFF file as grey or RGB, with or without a further channel.

use super::patch;
use crate::formats::{
    array::{Array, Elements, zeroed},
    budget::Budget,
    decode::{cmyk_note, upright},
    document::{Alpha, Document, Page},
    format::Format,
    promises::{TRUNCATED, check_size},
};
use anyhow::{Context, Result, anyhow, bail, ensure};
use image::metadata::Orientation;
use std::io::Cursor;
use tiff::{
    TiffError,
    decoder::{ChunkType, Decoder, Limits},
    tags::Tag,
};

type Reader<'a> = Decoder<Cursor<&'a [u8]>>;

/// Photometric interpretations.
const PALETTE: u16 = 3;
const CMYK: u16 = 5;
const YCBCR: u16 = 6;
const LZW: u16 = 5;

fn explain(error: anyhow::Error) -> anyhow::Error {
    match error.downcast_ref::<TiffError>() {
        Some(TiffError::UnsupportedError(why)) => {
            anyhow!("this kind of TIFF is not supported ({why}); save it as a plain one")
        }
        Some(why) => anyhow!("{TRUNCATED}: {why}"),
        None => error,
    }
}

fn open(file: &[u8]) -> Result<Reader<'_>> {
    let mut limits = Limits::default();
    // A tag's values come to no more than the file, though the crate widens each to 32 bytes.
    (limits.decoding_buffer_size, limits.intermediate_buffer_size, limits.ifd_value_size) =
        (32 * file.len().max(1 << 20), usize::MAX, file.len());
    Ok(Decoder::new(Cursor::new(file))?.with_limits(limits))
}

fn tag(reader: &mut Reader, tag: Tag, default: u16) -> Result<u16> {
    Ok(reader
        .find_tag_unsigned_vec::<u16>(tag)?
        .and_then(|values| values.first().copied())
        .unwrap_or(default))
}

pub fn read(mut file: Vec<u8>, budget: &mut Budget, notes: &mut Vec<String>) -> Result<Document> {
    let mut read = || -> Result<Vec<Page>> {
        let mut kinds: Vec<(u16, Option<Vec<u16>>)> = Vec::new();
        for Survey { directory, photometric, palette, lzw } in survey(&file, budget)? {
            // The crate knows no palettes, so it is told that the indices are grey.
            if photometric == PALETTE {
                patch::set(&mut file, directory, Tag::PhotometricInterpretation, &[1], true)?;
            }
            lzw.into_iter().try_for_each(|chunks| expand_lzw(&mut file, directory, chunks))?;
            kinds.push((photometric, palette));
        }
        let (mut reader, mut pages) = (open(&file)?, Vec::new());
        for (photometric, palette) in kinds {
            pages.push(page(&mut reader, photometric, palette, notes)?);
            if reader.more_images() {
                reader.next_image()?;
            }
        }
        Ok(pages)
    };
    Ok(Document { format: Format::Tiff, pages: read().map_err(explain)?, plays: 0 })
}

struct Survey {
    directory: u64,
    photometric: u16,
    palette: Option<Vec<u16>>,
    lzw: Option<Chunks>,
}

/// A page's strips or tiles.
struct Chunks {
    tags: [Tag; 2],
    offsets: Vec<u64>,
    lens: Vec<u64>,
    /// The most bytes that one decodes to.
    decoded: u64,
}

/// Checks every page against the limits and the file's length, before any is decoded.
fn survey(file: &[u8], budget: &mut Budget) -> Result<Vec<Survey>> {
    let (mut reader, mut pages) = (open(file)?, Vec::new());
    loop {
        let ((width, height), (chunk_width, chunk_height)) =
            (reader.dimensions()?, reader.chunk_dimensions());
        budget.spend(&[width.into(), height.into()])?;
        let tiled = reader.get_chunk_type() == ChunkType::Tile;
        let tags = if tiled {
            [Tag::TileOffsets, Tag::TileByteCounts]
        } else {
            [Tag::StripOffsets, Tag::StripByteCounts]
        };
        let (offsets, lens) = (reader.get_tag_u64_vec(tags[0])?, reader.get_tag_u64_vec(tags[1])?);
        offsets
            .iter()
            .zip(&lens)
            .try_for_each(|(offset, len)| check_size(offset.saturating_add(*len), file.len() as u64))?;
        let bits = u64::from(tag(&mut reader, Tag::BitsPerSample, 1)?)
            * u64::from(tag(&mut reader, Tag::SamplesPerPixel, 1)?);
        let compression = tag(&mut reader, Tag::Compression, 1)?;
        let best_ratio = match compression {
            1 => 1,
            32773 => 64,
            LZW | 7 | 8 | 32946 => 4096,
            _ => u64::MAX,
        };
        check_size(
            (u64::from(width) * u64::from(height)).saturating_mul(bits) / 8 / best_ratio,
            file.len() as u64,
        )?;
        let photometric = tag(&mut reader, Tag::PhotometricInterpretation, 1)?;
        let palette = (photometric == PALETTE).then(|| reader.get_tag_u16_vec(Tag::ColorMap)).transpose()?;
        let rows = if tiled { chunk_height } else { chunk_height.min(height) };
        let decoded = u64::from(chunk_width).saturating_mul(bits).div_ceil(8).saturating_mul(rows.into());
        let lzw = (compression == LZW && tiled).then_some(Chunks { tags, offsets, lens, decoded });
        pages.push(Survey {
            directory: reader.ifd_pointer().context(TRUNCATED)?.0,
            photometric,
            palette,
            lzw,
        });
        if !reader.more_images() {
            return Ok(pages);
        }
        reader.next_image()?;
    }
}

/// The crate's LZW reader stalls on some tiles. This appends them decoded, and points the page at those.
fn expand_lzw(file: &mut Vec<u8>, directory: u64, chunks: Chunks) -> Result<()> {
    let (mut offsets, mut lens): (Vec<u32>, Vec<u32>) = Default::default();
    for (&offset, &len) in chunks.offsets.iter().zip(&chunks.lens) {
        let mut tile = zeroed::<u8>(chunks.decoded.min(4096 * len) as usize)?;
        let (mut decoder, mut input, mut filled) = (
            weezl::decode::Decoder::with_tiff_size_switch(weezl::BitOrder::Msb, 8),
            &file[offset as usize..][..len as usize],
            0,
        );
        while filled < tile.len() {
            let step = decoder.decode_bytes(input, &mut tile[filled..]);
            (input, filled) = (&input[step.consumed_in..], filled + step.consumed_out);
            if step.status.context(TRUNCATED).map(|_| step.consumed_in + step.consumed_out)? == 0 {
                break;
            }
        }
        offsets.push(u32::try_from(file.len()).context("tiled LZW data past 4 GiB is not supported")?);
        lens.push(filled as u32);
        file.try_reserve(filled)?;
        file.extend(&tile[..filled]);
    }
    patch::set(file, directory, chunks.tags[0], &offsets, false)?;
    patch::set(file, directory, chunks.tags[1], &lens, false)?;
    patch::set(file, directory, Tag::Compression, &[1], true)
}

/// The page's samples, interleaved, and how many make a pixel. Depths below 8 bits are unpacked but not scaled.
fn samples(reader: &mut Reader, [width, height]: [usize; 2], bits: u16) -> Result<(Elements, usize)> {
    let (layout, kind) = (reader.image_buffer_layout()?, tag(reader, Tag::SampleFormat, 1)?);
    let (channels, len) = (
        usize::from(reader.colortype()?.num_samples()),
        layout.complete_len / usize::from(bits).div_ceil(8).max(1),
    );
    let mut raw = match (kind, bits) {
        (1, 1 | 2 | 4 | 8) | (2, 8) => Elements::U8(zeroed(len)?),
        (1 | 2, 16) => Elements::U16(zeroed(len)?),
        (1, 32) => Elements::U32(zeroed(len)?),
        (2, 32) => Elements::I32(zeroed(len)?),
        (2, 64) => Elements::I64(zeroed(len)?),
        (3, 16) => Elements::F16(zeroed(len)?),
        (3, 32) => Elements::F32(zeroed(len)?),
        (3, 64) => Elements::F64(zeroed(len)?),
        _ => bail!(
            "TIFF samples of {bits} bits in format {kind} are not supported; save it with 8, 16 or 32 bits"
        ),
    };
    reader.read_image_bytes(raw.bytes_mut())?;
    raw = match (raw, kind) {
        (Elements::U8(packed), _) if bits < 8 => {
            let (bits, count) = (usize::from(bits), if layout.planes > 1 { width } else { width * channels });
            let unpack = |row: &[u8]| {
                (0..count).map(|x| row[x * bits / 8] << (x * bits % 8) >> (8 - bits)).collect::<Vec<u8>>()
            };
            Elements::U8(packed.chunks((count * bits).div_ceil(8)).flat_map(unpack).collect())
        }
        (Elements::U8(values), 2) => {
            Elements::I32(values.into_iter().map(|value| (value as i8).into()).collect())
        }
        (Elements::U16(values), 2) => {
            Elements::I32(values.into_iter().map(|value| (value as i16).into()).collect())
        }
        (raw, _) => raw,
    };
    ensure!(raw.len() >= width * height * channels, "{TRUNCATED}: its samples do not fill the image");
    if layout.planes > 1 || raw.len() != width * height * channels {
        raw = raw.gather(width * height * channels, |i| {
            if layout.planes > 1 { i % channels * width * height + i / channels } else { i }
        })?;
    }
    Ok((raw, channels))
}

fn page(
    reader: &mut Reader,
    photometric: u16,
    palette: Option<Vec<u16>>,
    notes: &mut Vec<String>,
) -> Result<Page> {
    let ((width, height), bits) = (reader.dimensions()?, tag(reader, Tag::BitsPerSample, 1)?);
    let (mut elements, mut channels) = samples(reader, [width as usize, height as usize], bits)?;
    let mut profile = reader.find_tag(Tag::IccProfile)?.and_then(|value| value.into_u8_vec().ok());
    if usize::from(tag(reader, Tag::SamplesPerPixel, 1)?) > channels {
        notes.push("extra channels that are not alpha were dropped".to_owned());
    }
    if let Some(palette) = palette {
        ensure!(
            channels == 1 && bits <= 16 && palette.len() == 3 << bits,
            "{TRUNCATED}: its palette does not fit its samples"
        );
        let colours = elements
            .to::<u16>()?
            .into_iter()
            .flat_map(|index| [0, 1, 2].map(|channel| palette[(channel << bits) + usize::from(index)]));
        let is_8_bit = palette.iter().all(|level| level % 257 == 0 || level % 256 == 0);
        (elements, channels) = (
            if is_8_bit {
                Elements::U8(colours.map(|level| (level >> 8) as u8).collect())
            } else {
                Elements::U16(colours.collect())
            },
            3,
        );
    } else if let (Elements::U8(levels), ..8) = (&mut elements, bits) {
        levels.iter_mut().for_each(|level| *level *= 255 / ((1 << bits) - 1));
    }
    if photometric == CMYK || photometric == YCBCR {
        ensure!(
            matches!(elements, Elements::U8(_) | Elements::U16(_)),
            "CMYK and YCbCr need 8 or 16 bits; save it as RGB"
        );
        let (top, mut rgb) = (if bits > 8 { 65535.0 } else { 255.0 }, Vec::new());
        for pixel in elements.to::<f32>()?.chunks(channels) {
            if photometric == CMYK {
                rgb.extend(
                    pixel[..3]
                        .iter()
                        .map(|ink| (top - ink) * (top - pixel[3]) / top)
                        .chain(pixel.get(4).copied()),
                );
            } else {
                let (y, blue, red) = (pixel[0], pixel[1] - (top + 1.0) / 2.0, pixel[2] - (top + 1.0) / 2.0);
                rgb.extend([y + 1.402 * red, y - 0.344_136 * blue - 0.714_136 * red, y + 1.772 * blue]);
            }
        }
        elements = Elements::F32(rgb).to_type_of(&elements)?;
        if photometric == CMYK {
            channels -= 1;
            notes.push(cmyk_note(profile.take().is_some()));
        }
    }
    ensure!(photometric <= YCBCR, "Lab colour is not supported; save it as RGB");
    let alpha = [Alpha::Not, Alpha::Premultiplied]
        .get(usize::from(tag(reader, Tag::ExtraSamples, 2)?))
        .copied()
        .filter(|_| channels % 2 == 0);
    let orientation =
        Orientation::from_exif(tag(reader, Tag::Orientation, 1)? as u8).unwrap_or(Orientation::NoTransforms);
    let array = upright(Array::image([width as usize, height as usize, channels], elements), orientation)?;
    Ok(Page { alpha: alpha.unwrap_or(Alpha::Straight), profile, ..Page::new(array) })
}
