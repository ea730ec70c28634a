//! GIF files.

use super::{
    array::{Elements, zeroed},
    budget::Budget,
    canvas::{Canvas, Disposal, FramePatch},
    document::{Series, Size},
    metadata::{Palette, Timing},
    promises::{check_size, damaged},
};
use anyhow::{Context, Result};
use gif::{ColorOutput, DecodeOptions, Decoder, DisposalMethod, Encoder, Frame, MemoryLimit, Repeat};

fn open(bytes: &[u8], output: ColorOutput, skips_pixels: bool) -> Result<Decoder<&[u8]>> {
    let mut options = DecodeOptions::new();
    options.set_color_output(output);
    options.set_memory_limit(MemoryLimit::Unlimited);
    options.skip_frame_decoding(skips_pixels);
    options.read_info(bytes).map_err(damaged)
}

pub fn read(bytes: &[u8], budget: &mut Budget) -> Result<Series> {
    // The frames are counted first, so that the limit is checked before any takes memory.
    let (mut survey, mut delays_ms) = (open(bytes, ColorOutput::RGBA, true)?, Vec::new());
    let (screen, mut is_covered) = ([0, 0, survey.width(), survey.height()], true);
    while let Some(frame) = survey.read_next_frame().map_err(damaged)? {
        // A code of 12 bits stands for at most 4096 pixels.
        check_size(u64::from(frame.width) * u64::from(frame.height) / 4096, bytes.len() as u64)?;
        is_covered &= [frame.left, frame.top, frame.width, frame.height] == screen;
        delays_ms.push(10 * u32::from(frame.delay));
    }
    let size = Size {
        frames: delays_ms.len(),
        width: survey.width().into(),
        height: survey.height().into(),
        channels: 4,
    };
    budget.spend_on(size)?;

    let is_still = size.frames == 1 && is_covered && !size.is_empty();
    let mut series = if is_still { decode_indices(bytes, size) } else { decode_colours(bytes, size) }?;
    // GIF counts the repeats after the first play, and a file that gives no count plays once.
    let plays = match survey.repeat() {
        Repeat::Infinite => 0,
        Repeat::Finite(repeats) => u32::from(repeats) + 1,
    };
    series.metadata.timing = (size.frames > 1).then_some(Timing { delays_ms, plays });
    series.metadata.profile = survey.icc_profile().map(<[u8]>::to_vec);
    series.metadata.xmp = survey.xmp_metadata().map(<[u8]>::to_vec);
    Ok(series)
}

/// Of one frame that covers the whole picture.
fn decode_indices(bytes: &[u8], size: Size) -> Result<Series> {
    let (mut decoder, size) = (open(bytes, ColorOutput::Indexed, false)?, Size { channels: 1, ..size });
    let transparent = decoder.next_frame_info().map_err(damaged)?.and_then(|frame| frame.transparent);
    let mut palette = Palette::of_bytes(decoder.palette().map_err(damaged)?.as_chunks().0, Some(&[]));
    if let Some(index) = transparent.map(usize::from) {
        palette.colours.resize(palette.colours.len().max(index + 1), [0; 4]);
        palette.colours[index] = [0; 4];
    }
    let mut indices = zeroed::<u8>(size.len())?;
    decoder.read_into_buffer(&mut indices).map_err(damaged)?;
    let mut series = Series::images(size, Elements::U8(indices));
    series.metadata.palette = Some(palette);
    Ok(series)
}

fn decode_colours(bytes: &[u8], size: Size) -> Result<Series> {
    let (mut decoder, mut canvas) = (open(bytes, ColorOutput::RGBA, false)?, Canvas::<u8>::new(size)?);
    while let Some(frame) = decoder.next_frame_info().map_err(damaged)? {
        let (left, top, width) = (frame.left.into(), frame.top.into(), frame.width.into());
        let disposal = match frame.dispose {
            DisposalMethod::Any | DisposalMethod::Keep => Disposal::Keep,
            DisposalMethod::Background => Disposal::Clear,
            DisposalMethod::Previous => Disposal::Restore,
        };
        let mut samples = zeroed::<u8>(decoder.buffer_size())?;
        decoder.read_into_buffer(&mut samples).map_err(damaged)?;
        canvas.draw(FramePatch { left, top, width, samples: &samples, blends: true, disposal })?;
    }
    Ok(Series::images(size, Elements::U8(canvas.finish()?)))
}

/// `series` is RGB or RGBA of 8 bits, or a palette's indices.
pub fn write(series: &Series) -> Result<Vec<u8>> {
    let Size { frames, width, height, channels } = series.size()?;
    let timing = Timing::or_usual(series.metadata.timing.as_ref(), frames);
    let mut encoder = Encoder::new(Vec::new(), width as u16, height as u16, &[])?;
    match timing.plays {
        plays if plays == 1 || frames == 1 => {}
        0 => encoder.set_repeat(Repeat::Infinite)?,
        plays => encoder.set_repeat(Repeat::Finite(
            u16::try_from(plays - 1).context("it repeats more than 65535 times")?,
        ))?,
    }
    for (samples, delay_ms) in series.frames()?.zip(timing.delays_ms) {
        let opaque_or_not = |pixel: &[u8]| match *pixel {
            [_, _, _, 0..128] => [0; 4],
            _ => [pixel[0], pixel[1], pixel[2], 255],
        };
        let (width, height) = (width as u16, height as u16);
        let mut frame = match &series.metadata.palette {
            Some(palette) => {
                let transparent =
                    palette.alpha_bytes().iter().position(|&alpha| alpha == 0).map(|index| index as u8);
                Frame::from_palette_pixels(
                    width,
                    height,
                    samples,
                    palette.rgb_bytes().into_flattened(),
                    transparent,
                )
            }
            None => {
                let mut rgba: Vec<u8> = samples.chunks_exact(channels).flat_map(opaque_or_not).collect();
                Frame::from_rgba_speed(width, height, &mut rgba, 10)
            }
        };
        frame.delay = (delay_ms.saturating_add(5) / 10).min(65535) as u16;
        frame.dispose = DisposalMethod::Background;
        encoder.write_frame(&frame)?;
    }
    Ok(encoder.into_inner()?)
}
