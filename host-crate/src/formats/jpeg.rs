//! JPEG files.

use super::{
    array::{Array, Elements, zeroed},
    budget::Budget,
    decode::{cmyk_note, upright},
    document::{Document, Page},
    format::Format,
    promises::{self, TRUNCATED},
};
use anyhow::{Context, Result, anyhow};
use image::metadata::Orientation;
use jpeg_rusturbo::{ChromaSubsampling, JpegEncoder, PixelFormat};
use zune_jpeg::{
    JpegDecoder,
    errors::DecodeErrors,
    zune_core::{bytestream::ZCursor, colorspace::ColorSpace, options::DecoderOptions},
};

/// A type of our own gives us our own copy of the generic decoder. With a plain slice, a debug build would link the
/// one in the `image` crate, which is not optimised there.
struct Bytes<'a>(&'a [u8]);

impl AsRef<[u8]> for Bytes<'_> {
    fn as_ref(&self) -> &[u8] {
        self.0
    }
}

fn explain(error: DecodeErrors) -> anyhow::Error {
    anyhow!("{TRUNCATED}: {}", error.to_string().trim())
}

/// A decoder that has read the headers, and the image's width and height.
fn open(bytes: &[u8]) -> Result<(JpegDecoder<ZCursor<Bytes<'_>>>, [usize; 2])> {
    let options =
        DecoderOptions::default().set_strict_mode(false).set_max_width(usize::MAX).set_max_height(usize::MAX);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(Bytes(bytes)), options);
    decoder.decode_headers().map_err(explain)?;
    let (width, height) = decoder.dimensions().context(TRUNCATED)?;
    Ok((decoder, [width, height]))
}

/// Refuses a file whose first bytes show that it is past the limit.
pub fn check_start(start: &[u8], limit: u64) -> Result<()> {
    open(start).map_or(Ok(()), |(_, size)| Budget::new(limit).spend(&size.map(|side| side as u64)))
}

pub fn read(bytes: &[u8], budget: &mut Budget, notes: &mut Vec<String>) -> Result<Document> {
    let (mut decoder, [width, height]) = open(bytes)?;
    budget.spend(&[width as u64, height as u64])?;
    promises::check(bytes, Format::Jpeg, (width * height) as u64, 0)?;
    let mut profile = decoder.icc_profile();
    let orientation = decoder.exif().and_then(|exif| Orientation::from_exif_chunk(exif));
    let stored = decoder.input_colorspace().context(TRUNCATED)?;
    if stored.num_components() == 4 {
        notes.push(cmyk_note(profile.take().is_some()));
    }
    let colours =
        if matches!(stored, ColorSpace::Luma | ColorSpace::LumaA) { stored } else { ColorSpace::RGB };
    decoder.set_options(decoder.options().jpeg_set_out_colorspace(colours));

    let mut samples = zeroed::<u8>(width * height * colours.num_components())?;
    decoder.decode_into(&mut samples).map_err(explain)?;
    let array = Array::image([width, height, colours.num_components()], Elements::U8(samples));
    let page =
        Page { profile, ..Page::new(upright(array, orientation.unwrap_or(Orientation::NoTransforms))?) };
    Ok(Document { format: Format::Jpeg, pages: vec![page], plays: 0 })
}

/// `page` is grey or RGB, of 8 bits.
pub fn write(page: &Page, quality: u8) -> Result<Vec<u8>> {
    let ([width, height, channels], mut out) = (page.array.extent()?, Vec::new());
    let mut encoder = JpegEncoder::new_with_quality(&mut out, quality);
    encoder.set_subsampling(if quality >= 90 {
        ChromaSubsampling::Yuv444
    } else {
        ChromaSubsampling::Yuv420
    });
    encoder.set_icc_profile(page.profile.clone());
    let pixel = if channels == 1 { PixelFormat::Gray } else { PixelFormat::Rgb };
    encoder.encode(page.array.elements.bytes(), width as u32, height as u32, pixel)?;
    Ok(out)
}
