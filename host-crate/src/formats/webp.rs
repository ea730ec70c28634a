//! WebP files. They are written lossless. The crate encodes single frames, and the container around them is ours.

use super::{
    array::{Elements, zeroed},
    budget::Budget,
    document::{Series, Size},
    metadata::{Timing, exif},
    promises::{check_size, damaged, unsupported},
};
use anyhow::{Context, Result, ensure};
use image_webp::{ColorType, DecodingError, LoopCount, WebPDecoder, WebPEncoder};
use std::io::Cursor;

fn explain(error: DecodingError) -> anyhow::Error {
    match error {
        DecodingError::UnsupportedFeature(what) => unsupported(what),
        other => damaged(other),
    }
}

pub fn read(bytes: &[u8], orients: bool, budget: &mut Budget) -> Result<Series> {
    let promised = bytes.get(4..).and_then(<[u8]>::first_chunk).map_or(0, |&len| u32::from_le_bytes(len));
    check_size(u64::from(promised) + 8, bytes.len() as u64)?;
    let mut decoder = WebPDecoder::new(Cursor::new(bytes)).map_err(explain)?;
    decoder.set_memory_limit(bytes.len());
    let ((width, height), is_animated) = (decoder.dimensions(), decoder.is_animated());
    let size = Size {
        frames: if is_animated { decoder.num_frames() as usize } else { 1 },
        width: width as usize,
        height: height as usize,
        channels: if decoder.has_alpha() { 4 } else { 3 },
    };
    budget.spend_on(size)?;
    check_size(1, size.len() as u64)?;

    let (mut samples, mut delays_ms) = (zeroed::<u8>(size.len())?, Vec::new());
    for frame in samples.chunks_exact_mut(size.frame_len()) {
        if is_animated {
            delays_ms.push(decoder.read_frame(frame).map_err(explain)?);
        } else {
            decoder.read_image(frame).map_err(explain)?;
        }
    }
    let plays = match decoder.loop_count() {
        LoopCount::Forever => 0,
        LoopCount::Times(plays) => plays.get().into(),
    };
    let mut series = Series::images(size, Elements::U8(samples));
    series.metadata.timing = (size.frames > 1).then_some(Timing { delays_ms, plays });
    series.metadata.profile = decoder.icc_profile().map_err(explain)?;
    series.metadata.xmp = decoder.xmp_metadata().unwrap_or(None);
    series
        .with_exif(decoder.exif_metadata().unwrap_or(None).as_deref().and_then(exif::parse).as_ref(), orients)
}

fn chunk(name: &[u8; 4], parts: &[&[u8]]) -> Vec<u8> {
    let body = parts.concat();
    [name, &(body.len() as u32).to_le_bytes()[..], &body, &[0][..body.len() % 2]].concat()
}

/// The chunk that holds one frame's pixels.
fn pixels(frame: &[u8], size: Size) -> Result<Vec<u8>> {
    let colour = [ColorType::L8, ColorType::La8, ColorType::Rgb8, ColorType::Rgba8][size.channels - 1];
    let mut file: Vec<u8> = Vec::new();
    WebPEncoder::new(&mut file).encode(frame, size.width as u32, size.height as u32, colour)?;
    // With no metadata, only a header of 12 bytes comes before it.
    Ok(file.split_off(12))
}

/// `series` has 1 to 4 channels of `u8`.
pub fn write(series: &Series) -> Result<Vec<u8>> {
    const REPLACE: u8 = 2;
    let (size, metadata) = (series.size()?, &series.metadata);
    let sides = [&(size.width - 1).to_le_bytes()[..3], &(size.height - 1).to_le_bytes()[..3]].concat();
    let (exif, is_animated) = (exif::block(&metadata.exif), size.frames > 1);
    let flag = |is_set: bool, bit: u8| if is_set { bit } else { 0 };
    let extras = flag(metadata.profile.is_some(), 0x20)
        | flag(exif.is_some(), 8)
        | flag(metadata.xmp.is_some(), 4)
        | flag(is_animated, 2);

    let mut body: Vec<u8> = Vec::new();
    if extras != 0 {
        body.extend(chunk(b"VP8X", &[&[extras | flag(size.channels % 2 == 0, 0x10), 0, 0, 0], &sides]));
    }
    body.extend(metadata.profile.iter().flat_map(|profile| chunk(b"ICCP", &[profile])));
    if is_animated {
        let timing = Timing::or_usual(metadata.timing.as_ref(), size.frames);
        let plays = u16::try_from(timing.plays).context("it plays more than 65535 times")?;
        body.extend(chunk(b"ANIM", &[&[0; 4], &plays.to_le_bytes()]));
        for (frame, delay_ms) in series.frames()?.zip(timing.delays_ms) {
            let delay = delay_ms.min(0xff_ffff).to_le_bytes();
            body.extend(chunk(b"ANMF", &[&[0; 6], &sides, &delay[..3], &[REPLACE], &pixels(frame, size)?]));
        }
    } else {
        body.extend(pixels(series.array.elements.bytes(), size)?);
    }
    body.extend(exif.iter().flat_map(|exif| chunk(b"EXIF", &[exif])));
    body.extend(metadata.xmp.iter().flat_map(|xmp| chunk(b"XMP ", &[xmp])));
    ensure!(body.len() < u32::MAX as usize - 12, "it would be larger than 4 GiB; write tif");
    Ok(chunk(b"RIFF", &[b"WEBP", &body]))
}
