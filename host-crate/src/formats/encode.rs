//! Encodes documents that `fit` has reduced to their format.

use super::{
    array::Elements,
    document::{Document, describe},
    format::Format,
    webp,
};
use anyhow::{Context, Result};
use image::{
    Delay, Frame, ImageEncoder, RgbaImage,
    codecs::{
        bmp::BmpEncoder,
        gif::{GifEncoder, Repeat},
    },
};
use std::{borrow::Cow, io::Write};

fn big_endian(elements: &Elements) -> Cow<'_, [u8]> {
    match elements {
        Elements::U16(samples) => samples.iter().flat_map(|sample| sample.to_be_bytes()).collect(),
        other => other.bytes().into(),
    }
}

pub fn write(document: &Document, format: Format) -> Result<Vec<u8>> {
    let (first, mut out) = (&document.pages[0], Vec::new());
    let ((width, height, colour), samples) = (describe(first)?, first.array.elements.bytes());
    let (channels, deep) =
        (usize::from(colour.channel_count()), matches!(first.array.elements, Elements::U16(_)));
    match format {
        Format::Png => png(document, deep, &mut out)?,
        Format::Gif => gif(document, &mut out)?,
        Format::Webp => out = webp::write(document)?,
        Format::Bmp => BmpEncoder::new(&mut out).write_image(samples, width, height, colour)?,
        // The `image` crate writes 16-bit colour only as PAM.
        _ => {
            let top = if deep { 65535 } else { 255 };
            if format == Format::Pam || channels % 2 == 0 {
                let kind = ["GRAYSCALE", "GRAYSCALE_ALPHA", "RGB", "RGB_ALPHA"][channels - 1];
                write!(
                    out,
                    "P7\nWIDTH {width}\nHEIGHT {height}\nDEPTH {channels}\nMAXVAL {top}\nTUPLTYPE {kind}\nENDHDR\n"
                )?;
            } else {
                write!(out, "P{}\n{width} {height}\n{top}\n", if channels == 1 { 5 } else { 6 })?;
            }
            out.extend_from_slice(&big_endian(&first.array.elements));
        }
    }
    Ok(out)
}

fn png(document: &Document, deep: bool, out: &mut Vec<u8>) -> Result<()> {
    use png::ColorType::{Grayscale, GrayscaleAlpha, Rgb, Rgba};
    let (width, height, colour) = describe(&document.pages[0])?;
    let mut info = png::Info::with_size(width, height);
    info.color_type = [Grayscale, GrayscaleAlpha, Rgb, Rgba][usize::from(colour.channel_count()) - 1];
    info.bit_depth = if deep { png::BitDepth::Sixteen } else { png::BitDepth::Eight };
    info.icc_profile = document.pages[0].profile.as_deref().map(Cow::from);
    let (mut encoder, animated) = (png::Encoder::with_info(out, info)?, document.pages.len() > 1);
    encoder.set_compression(png::Compression::Fast);
    if animated {
        encoder.set_animated(document.pages.len() as u32, document.plays)?;
    }
    let mut writer = encoder.write_header()?;
    for page in &document.pages {
        if animated {
            writer.set_frame_delay(page.delay_ms.min(65535) as u16, 1000)?;
        }
        writer.write_image_data(&big_endian(&page.array.elements))?;
    }
    Ok(writer.finish()?)
}

fn gif(document: &Document, out: &mut Vec<u8>) -> Result<()> {
    let mut encoder = GifEncoder::new_with_speed(out, 10);
    if document.pages.len() > 1 {
        encoder.set_repeat(if document.plays == 0 {
            Repeat::Infinite
        } else {
            Repeat::Finite(document.plays.min(65535) as u16)
        })?;
    }
    for page in &document.pages {
        let (width, height, colour) = describe(page)?;
        let pixels = page.array.elements.bytes().chunks(colour.channel_count().into());
        let rgba = pixels.flat_map(|pixel| {
            if pixel.get(3).is_some_and(|&alpha| alpha < 128) {
                [0; 4]
            } else {
                [pixel[0], pixel[1], pixel[2], 255]
            }
        });
        let image = RgbaImage::from_raw(width, height, rgba.collect()).context("a frame is incomplete")?;
        encoder.encode_frame(Frame::from_parts(image, 0, 0, Delay::from_numer_denom_ms(page.delay_ms, 1)))?;
    }
    Ok(())
}
