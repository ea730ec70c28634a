//! Reads the image formats that the `image` crate decodes well: all but TIFF and JPEG.

use super::{
    array::{Array, Elements, zeroed},
    budget::Budget,
    document::{Document, Page},
    format::Format,
    promises::{self, TRUNCATED},
};
use anyhow::{Context, Result, anyhow, ensure};
use image::{
    AnimationDecoder, ImageDecoder, ImageError, ImageResult, Limits,
    codecs::{bmp::BmpDecoder, gif::GifDecoder, png::PngDecoder, pnm::PnmDecoder, webp::WebPDecoder},
    metadata::{LoopCount, Orientation},
};
use std::io::Cursor;

fn explain(error: ImageError) -> anyhow::Error {
    match error {
        ImageError::Decoding(_) | ImageError::IoError(_) => {
            anyhow!("{TRUNCATED}: {}", error.to_string().trim())
        }
        other => anyhow!("{other}"),
    }
}

fn decoder(bytes: &[u8], format: Format) -> Result<Box<dyn ImageDecoder + '_>> {
    fn boxed<'a>(decoder: ImageResult<impl ImageDecoder + 'a>) -> Result<Box<dyn ImageDecoder + 'a>> {
        let mut decoder = decoder.map_err(explain)?;
        decoder.set_limits(Limits::no_limits())?;
        Ok(Box::new(decoder))
    }
    // Pixels have a limit of their own. This one is for what else a header asks for.
    let mut limits = Limits::no_limits();
    limits.max_alloc = Some(1 << 30);
    let source = Cursor::new(bytes);
    match format {
        Format::Png => boxed(PngDecoder::with_limits(source, limits)),
        Format::Gif => boxed(GifDecoder::new(source)),
        Format::Webp => boxed(WebPDecoder::new(source)),
        Format::Bmp => boxed(BmpDecoder::new(source)),
        _ => boxed(PnmDecoder::new(source)),
    }
}

/// Refuses a file whose first bytes show that it is past the limit.
pub fn check_start(start: &[u8], format: Format, limit: u64) -> Result<()> {
    let Ok((width, height)) = decoder(start, format).map(|decoder| decoder.dimensions()) else {
        return Ok(());
    };
    Budget::new(limit).spend(&[width.into(), height.into()])
}

pub fn read(bytes: &[u8], format: Format, budget: &mut Budget) -> Result<Document> {
    let mut decoder = decoder(bytes, format)?;
    let ((width, height), colour) = (decoder.dimensions(), decoder.color_type());
    let size = [u64::from(width), u64::from(height)];
    budget.spend(&size)?;
    promises::check(bytes, format, size[0] * size[1], decoder.total_bytes())?;
    let (profile, orientation) =
        (decoder.icc_profile().unwrap_or(None), decoder.orientation().unwrap_or(Orientation::NoTransforms));
    let page =
        |array: Array| Ok(Page { profile: profile.clone(), ..Page::new(upright(array, orientation)?) });

    let source = || Cursor::new(bytes);
    let animation = match format {
        Format::Gif => Some(frames(GifDecoder::new(source()).map_err(explain)?)),
        Format::Webp => {
            Some(WebPDecoder::new(source()).map_err(explain)?).filter(WebPDecoder::has_animation).map(frames)
        }
        Format::Png => {
            let png = PngDecoder::new(source()).map_err(explain)?;
            if png.is_apng()? { Some(frames(png.apng()?)) } else { None }
        }
        _ => None,
    };
    if let Some((plays, frames)) = animation {
        let mut pages: Vec<Page> = Vec::new();
        for frame in frames {
            let frame = frame.map_err(explain)?;
            if !pages.is_empty() {
                budget.spend(&size).context("counting all frames")?;
            }
            let (time, unit) = frame.delay().numer_denom_ms();
            let array = Array::image(
                [width as usize, height as usize, 4],
                Elements::U8(frame.into_buffer().into_raw()),
            );
            pages.push(Page { delay_ms: time / unit.max(1), ..(page(array) as Result<Page>)? });
        }
        ensure!(!pages.is_empty(), "{TRUNCATED}: it has no frames");
        return Ok(Document { format, pages, plays });
    }
    if format == Format::Pnm && bytes[1] >= b'5' {
        let (rest, _) = PnmDecoder::new(source()).map_err(explain)?.into_inner();
        let after =
            bytes.get(rest.position() as usize + decoder.total_bytes() as usize..).unwrap_or_default();
        ensure!(
            Format::of_content(after.trim_ascii_start()).is_none(),
            "it holds several images one after another; split it first"
        );
    }

    let extent = [width as usize, height as usize, colour.channel_count().into()];
    let len: usize = extent.iter().product();
    let mut elements = match colour.bytes_per_pixel() / colour.channel_count() {
        1 => Elements::U8(zeroed(len)?),
        2 => Elements::U16(zeroed(len)?),
        _ => Elements::F32(zeroed(len)?),
    };
    decoder.read_image(elements.bytes_mut()).map_err(explain)?;
    Ok(Document { format, pages: vec![page(Array::image(extent, elements))?], plays: 0 })
}

fn frames<'a>(decoder: impl AnimationDecoder<'a>) -> (u32, image::Frames<'a>) {
    (if let LoopCount::Finite(plays) = decoder.loop_count() { plays.get() } else { 0 }, decoder.into_frames())
}

pub fn cmyk_note(had_profile: bool) -> String {
    format!(
        "CMYK was converted to RGB without colour management{}",
        if had_profile { ", and its ICC profile dropped" } else { "" }
    )
}

/// Applies an EXIF orientation.
pub fn upright(array: Array, orientation: Orientation) -> Result<Array> {
    let (code, [width, height, channels]) = (orientation.to_exif(), array.extent()?);
    if code == 1 {
        return Ok(array);
    }
    let (swap, flip_x, flip_y) = (code >= 5, matches!(code, 2 | 3 | 7 | 8), matches!(code, 3 | 4 | 6 | 7));
    let extent = if swap { [height, width, channels] } else { [width, height, channels] };
    let source = |i: usize| {
        let (x, y) = (i / channels % extent[0], i / channels / extent[0]);
        let (x, y) = if swap { (y, x) } else { (x, y) };
        ((if flip_y { height - 1 - y } else { y }) * width + if flip_x { width - 1 - x } else { x })
            * channels
            + i % channels
    };
    Ok(Array::image(extent, array.elements.gather(array.elements.len(), source)?))
}
