//! PNG and APNG files.

use super::{
    array::{Elements, StoredElement, zeroed},
    budget::Budget,
    canvas::{Canvas, CanvasSample, Disposal, FramePatch},
    document::{Series, Size},
    metadata::{Palette, Resolution, Timing, Unit, exif},
    promises::{TRUNCATED, check_size, damaged},
};
use anyhow::{Context, Result};
use png::{
    BitDepth, BlendOp, ColorType, DisposeOp, PixelDimensions, Transformations, chunk::ChunkType,
    text_metadata::ITXtChunk,
};
use std::{borrow::Cow, io::Cursor, iter};

/// The chunks, beside a profile, that say what colour a sample is.
const COLOUR_CHUNKS: [&[u8; 4]; 6] = [b"gAMA", b"cHRM", b"sRGB", b"cICP", b"mDCV", b"cLLI"];
const XMP_KEYWORD: &str = "XML:com.adobe.xmp";

type PngReader<'a> = png::Reader<Cursor<&'a [u8]>>;

/// The name and contents of each whole chunk.
fn chunks(file: &[u8]) -> impl Iterator<Item = ([u8; 4], &[u8])> {
    let mut rest = file.get(8..).unwrap_or_default();
    iter::from_fn(move || {
        let (&len, after) = rest.split_first_chunk::<4>()?;
        let (&name, after) = after.split_first_chunk::<4>()?;
        let (contents, after) = after.split_at_checked(u32::from_be_bytes(len) as usize)?;
        rest = after.get(4..)?;
        Some((name, contents))
    })
}

pub fn read(bytes: &[u8], orients: bool, budget: &mut Budget) -> Result<Series> {
    // Pixels have a limit of their own. This one is for what else a header asks for.
    let mut decoder = png::Decoder::new_with_limits(Cursor::new(bytes), png::Limits { bytes: 1 << 30 });
    let is_animated = chunks(bytes).any(|(name, _)| &name == b"acTL");
    let keeps_indices =
        decoder.read_header_info().map_err(damaged)?.color_type == ColorType::Indexed && !is_animated;
    decoder.set_transformations(if keeps_indices {
        Transformations::IDENTITY
    } else {
        Transformations::EXPAND
    });
    let mut reader = decoder.read_info().map_err(damaged)?;
    let (info, (colour, depth)) = (reader.info(), reader.output_color_type());
    let frames = info.animation_control.map_or(1, |animation| animation.num_frames as usize);
    let size =
        Size { frames, width: info.width as usize, height: info.height as usize, channels: colour.samples() };
    budget.spend_on(size)?;
    // Deflate packs 1032 bytes into one, and each frame has a header of 38.
    let least = (size.width * size.height * info.bits_per_pixel() / 8 / 1032).max(38 * (frames.max(1) - 1));
    check_size(least as u64, bytes.len() as u64)?;

    let mut series = if keeps_indices {
        decode_indices(&mut reader, size)
    } else if depth == BitDepth::Sixteen {
        decode::<u16>(&mut reader, size)
    } else {
        decode::<u8>(&mut reader, size)
    }?;
    // Chunks may follow the pixels. If they are damaged, the picture is still whole.
    let _ = reader.finish();
    let (info, metadata) = (reader.info(), &mut series.metadata);
    metadata.profile = info.icc_profile.as_deref().map(<[u8]>::to_vec);
    metadata.colour_chunks = chunks(bytes)
        .filter(|(name, _)| COLOUR_CHUNKS.contains(&name))
        .map(|(name, contents)| (name, contents.to_vec()))
        .collect();
    metadata.resolution = info.pixel_dims.and_then(|PixelDimensions { xppu, yppu, unit }| match unit {
        png::Unit::Meter => Resolution::of_metres(xppu, yppu),
        png::Unit::Unspecified => Resolution::new(f64::from(xppu) / f64::from(yppu), 1.0, Unit::Unknown),
    });
    let xmp = info.utf8_text.iter().find(|text| text.keyword == XMP_KEYWORD);
    metadata.xmp = xmp.and_then(|text| text.get_text().ok()).map(String::into_bytes);
    series.with_exif(info.exif_metadata.as_deref().and_then(exif::parse).as_ref(), orients)
}

/// Of a still picture.
fn decode_indices(reader: &mut PngReader, size: Size) -> Result<Series> {
    let bits = reader.info().bit_depth as usize;
    let row = (size.width * bits).div_ceil(8);
    let mut indices = zeroed::<u8>(row * size.height)?;
    reader.next_frame(&mut indices).map_err(damaged)?;
    if bits < 8 {
        let packed = std::mem::replace(&mut indices, zeroed(size.len())?);
        for (indices, packed) in indices.chunks_mut(size.width).zip(packed.chunks(row)) {
            for (x, index) in indices.iter_mut().enumerate() {
                *index = packed[x * bits / 8] << (x * bits % 8) >> (8 - bits);
            }
        }
    }
    let (info, mut series) = (reader.info(), Series::images(size, Elements::U8(indices)));
    let colours = info.palette.as_deref().ok_or_else(|| damaged("it has no palette"))?;
    series.metadata.palette = Some(Palette::of_bytes(colours.as_chunks().0, info.trns.as_deref()));
    Ok(series)
}

fn decode<T: CanvasSample + StoredElement>(reader: &mut PngReader, size: Size) -> Result<Series> {
    let next_frame = |reader: &mut PngReader, samples: &mut Elements| -> Result<usize> {
        let frame = reader.next_frame(samples.bytes_mut()).map_err(damaged)?;
        samples.swap_big_endian();
        Ok(frame.buffer_size() / size_of::<T>())
    };
    let mut samples = T::wrap(zeroed(size.frame_len())?);
    let animation = reader.info().animation_control;
    // An animation may begin with a still, for viewers that cannot play it, which is not one of its frames.
    if animation.is_none() || reader.info().frame_control.is_none() {
        next_frame(reader, &mut samples)?;
    }
    let Some(animation) = animation else { return Ok(Series::images(size, samples)) };

    let (mut canvas, mut delays_ms) = (Canvas::<T>::new(size)?, Vec::new());
    for _ in 0..size.frames {
        let len = next_frame(reader, &mut samples)?;
        let control = reader.info().frame_control.context(TRUNCATED)?;
        let per_second = if control.delay_den == 0 { 100 } else { u32::from(control.delay_den) };
        delays_ms.push((1000 * u32::from(control.delay_num) + per_second / 2) / per_second);
        canvas.draw(FramePatch {
            left: control.x_offset as usize,
            top: control.y_offset as usize,
            width: control.width as usize,
            samples: &T::peek(&samples).context("the samples keep their type")?[..len],
            blends: control.blend_op == BlendOp::Over,
            disposal: match control.dispose_op {
                DisposeOp::None => Disposal::Keep,
                DisposeOp::Background => Disposal::Clear,
                DisposeOp::Previous => Disposal::Restore,
            },
        })?;
    }
    let mut series = Series::images(size, T::wrap(canvas.finish()?));
    series.metadata.timing = (size.frames > 1).then_some(Timing { delays_ms, plays: animation.num_plays });
    Ok(series)
}

/// What a PNG file can say of `resolution`.
pub fn pixel_dimensions(resolution: &Resolution) -> Option<PixelDimensions> {
    match (resolution.per_metre(), resolution.unit) {
        (Some([xppu, yppu]), _) => Some(PixelDimensions { xppu, yppu, unit: png::Unit::Meter }),
        (None, Unit::Unknown) if resolution.y == 1.0 && resolution.x < 1000.0 => Some(PixelDimensions {
            xppu: (resolution.x * 1e6).round() as u32,
            yppu: 1_000_000,
            unit: png::Unit::Unspecified,
        }),
        (None, _) => None,
    }
}

/// `series` has 1 to 4 channels of `u8` or `u16`, or a palette's indices. Its samples are left big-endian.
pub fn write(series: &mut Series) -> Result<Vec<u8>> {
    use ColorType::{Grayscale, GrayscaleAlpha, Rgb, Rgba};
    series.array.elements.swap_big_endian();
    let (size, metadata, mut out) = (series.size()?, &series.metadata, Vec::new());
    let mut info = png::Info::with_size(size.width as u32, size.height as u32);
    info.color_type = [Grayscale, GrayscaleAlpha, Rgb, Rgba][size.channels - 1];
    info.bit_depth = if series.array.elements.size() == 2 { BitDepth::Sixteen } else { BitDepth::Eight };
    if let Some(palette) = &metadata.palette {
        info.color_type = ColorType::Indexed;
        info.palette = Some(palette.rgb_bytes().into_flattened().into());
        info.trns = palette.has_alpha.then(|| palette.alpha_bytes().into());
    }
    info.icc_profile = metadata.profile.as_deref().map(Cow::from);
    info.pixel_dims = metadata.resolution.as_ref().and_then(pixel_dimensions);
    info.exif_metadata = exif::block(&metadata.exif).map(Cow::from);
    info.utf8_text
        .extend(metadata.xmp.iter().map(|xmp| ITXtChunk::new(XMP_KEYWORD, String::from_utf8_lossy(xmp))));

    let timing = Timing::or_usual(metadata.timing.as_ref(), size.frames);
    let mut encoder = png::Encoder::with_info(&mut out, info)?;
    encoder.set_compression(png::Compression::Fast);
    if size.frames > 1 {
        encoder.set_animated(size.frames as u32, timing.plays)?;
    }
    let mut writer = encoder.write_header()?;
    for (name, contents) in &metadata.colour_chunks {
        writer.write_chunk(ChunkType(*name), contents)?;
    }
    for (frame, delay_ms) in series.frames()?.zip(timing.delays_ms) {
        match u16::try_from(delay_ms) {
            _ if size.frames == 1 => {}
            Ok(milliseconds) => writer.set_frame_delay(milliseconds, 1000)?,
            Err(_) => writer.set_frame_delay((delay_ms / 1000).min(65535) as u16, 1)?,
        }
        writer.write_image_data(frame)?;
    }
    writer.finish()?;
    Ok(out)
}
