//! Reduces a document's samples to what a format can hold, and says what that loses.

use super::{
    array::{Array, Elements},
    document::{Alpha, Document, Series, Size},
    format::Format::{self, Bmp, Gif, Jpeg, Npy, Pam, Pgm, Png, Pnm, Ppm, Tiff, Webp},
    losses::note,
    metadata::Shown,
};
use anyhow::{Result, ensure};
use ironwarp::{DType, Device};

pub fn document(document: &mut Document, format: Format, notes: &mut Vec<String>) -> Result<()> {
    ensure!(
        format == Tiff || document.series.len() == 1,
        "the pages differ in size or type, which only tif can hold"
    );
    let mut lose = |what: &str| notes.push(note(what, format));
    document.series.iter_mut().try_for_each(|each| series(each, format, &mut lose))
}

/// Whether samples of `dtype` for `series` need no change to be a JPEG file's.
pub fn suits_jpeg(series: &Series, dtype: DType) -> bool {
    let fits = |size: Size| check_size(size, Jpeg).is_ok() && matches!(size.channels, 1 | 3);
    let are_levels =
        dtype == DType::U8 && series.metadata.white.is_none() && series.metadata.shown == Shown::Directly;
    are_levels && series.size().is_ok_and(fits)
}

fn series(series: &mut Series, format: Format, lose: &mut impl FnMut(&str)) -> Result<()> {
    if !format.is_image() {
        if format != Npy && series.array.shape.len() > 2 {
            lose(&format!("the shape {} was flattened to rows", series.array.shape_text()));
        }
        return Ok(());
    }
    check_size(series.size()?, format)?;
    if format == Tiff {
        return Ok(());
    }
    if series.alpha == Alpha::Premultiplied {
        let channels = series.size()?.channels;
        unmultiply(&mut series.array, channels)?;
        series.alpha = Alpha::Straight;
    }
    fit_white(series, format, lose);
    if let Shown::Through(table) = &series.metadata.shown {
        let (size, colours) = (series.size()?, through_table(&series.array.elements, table)?);
        lose("the display table was applied to the values");
        series.replace(Size { channels: 3, ..size }, colours);
    }
    levels(&mut series.array.elements, format == Png || format.is_pnm(), lose)?;
    if series.metadata.shown == Shown::Inverted {
        let (channels, size) = (series.size()?.channels, series.array.elements.size());
        // Flipping every bit of a level takes it from white.
        let pixels = series.array.elements.bytes_mut().chunks_exact_mut(channels * size);
        pixels.for_each(|pixel| pixel[..size].iter_mut().for_each(|byte| *byte = !*byte));
    }
    fit_channels(series, format, lose)
}

fn check_size(Size { frames, width, height, channels }: Size, format: Format) -> Result<()> {
    ensure!(frames.min(width).min(height).min(channels) > 0, "an image needs at least one pixel");
    ensure!(
        frames == 1 || matches!(format, Tiff | Gif | Png | Webp),
        "the input has {frames} frames or pages, and this format holds one; write tif, npy, gif, png or webp"
    );
    let longest: usize = match format {
        // The format allows 65535, but libjpeg, and so nearly every reader, does not.
        Jpeg => 65500,
        Gif => 65535,
        Webp => 16383,
        _ => i32::MAX as usize,
    };
    ensure!(width.max(height) <= longest, "its sides can be at most {longest} pixels; write png or tif");
    let most = if matches!(format, Tiff | Pam | Pnm) { 65535 } else { 4 };
    ensure!(channels <= most, "it has {channels} bands, and this format holds {most}; write tif or npy");
    ensure!(format != Pgm || channels <= 2, "it holds only grey images; write ppm");
    Ok(())
}

/// Keeps samples within a maxval, and for a format that has none, stretches them to its white.
fn fit_white(series: &mut Series, format: Format, lose: &mut impl FnMut(&str)) {
    let Some(white) = series.metadata.white.map(u32::from) else { return };
    let scale = |sample: u32, top: u32| {
        if format.is_pnm() { sample.min(white) } else { (sample.min(white) * top + white / 2) / white }
    };
    match &mut series.array.elements {
        Elements::U8(samples) => {
            samples.iter_mut().for_each(|sample| *sample = scale((*sample).into(), 255) as u8)
        }
        Elements::U16(samples) => {
            samples.iter_mut().for_each(|sample| *sample = scale((*sample).into(), 65535) as u16)
        }
        _ => series.metadata.white = None,
    }
    if !format.is_pnm() {
        lose(&format!("the values were stretched so that the maxval {white} stays white"));
    }
}

/// The RGB colours of `values`, with 16 bits if they have.
fn through_table(values: &Elements, table: &[u16]) -> Result<Elements> {
    let (indices, entries) = (values.to::<u16>()?, table.len() / 3);
    let levels = match values {
        Elements::U8(_) => Elements::U8(table.iter().map(|level| (level >> 8) as u8).collect()),
        _ => Elements::U16(table.to_vec()),
    };
    levels.gather(3 * indices.len(), |i| i % 3 * entries + usize::from(indices[i / 3]).min(entries - 1))
}

/// Drops a last channel that the format cannot hold, and repeats a grey one where it needs colour.
fn fit_channels(series: &mut Series, format: Format, lose: &mut impl FnMut(&str)) -> Result<()> {
    if matches!(format, Pam | Pnm) {
        return Ok(());
    }
    let size = series.size()?;
    let (channels, has_extra) = (size.channels, size.channels % 2 == 0);
    let colours = channels - usize::from(has_extra);
    let keeps_alpha = has_extra && series.alpha == Alpha::Straight && !matches!(format, Jpeg | Pgm | Ppm);
    if has_extra && !keeps_alpha {
        lose(if series.alpha == Alpha::Not {
            "the last band, which is no alpha, was dropped"
        } else {
            "the alpha channel was dropped"
        });
    }
    if format == Gif {
        let mut alphas = series.array.elements.bytes().iter().skip(colours).step_by(channels);
        if keeps_alpha && alphas.any(|alpha| !matches!(alpha, 0 | 255)) {
            lose("partial transparency was dropped");
        }
        lose("any colour beyond a palette of 256 was dropped");
    }
    let new_colours = if matches!(format, Ppm | Gif) || format == Bmp && keeps_alpha { 3 } else { colours };
    let fitted = Size { channels: new_colours + usize::from(keeps_alpha), ..size };
    if fitted != size || new_colours != colours {
        let source = |i: usize| {
            let (pixel, channel) = (i / fitted.channels, i % fitted.channels);
            pixel * channels + if channel == new_colours { colours } else { channel.min(colours - 1) }
        };
        let elements = series.array.elements.gather(fitted.len(), source)?;
        series.replace(fitted, elements);
    }
    Ok(())
}

fn unmultiply(array: &mut Array, channels: usize) -> Result<()> {
    let opaque = match array.elements {
        Elements::U8(_) => 255.0,
        Elements::U16(_) => 65535.0,
        _ => 1.0,
    };
    let mut samples: Vec<f64> = array.elements.to()?;
    for pixel in samples.chunks_mut(channels) {
        let alpha = pixel[channels - 1];
        pixel[..channels - 1]
            .iter_mut()
            .for_each(|colour| *colour = if alpha > 0.0 { *colour * opaque / alpha } else { 0.0 });
    }
    array.elements = Elements::F64(samples).to_type_of(&array.elements)?;
    Ok(())
}

/// Turns any elements into `u8` or, if the format is `deep`, `u16`.
fn levels(elements: &mut Elements, deep: bool, lose: &mut impl FnMut(&str)) -> Result<()> {
    match elements {
        Elements::U8(_) => {}
        Elements::U16(_) if deep => {}
        Elements::U16(samples) => {
            lose("16-bit depth was reduced to 8 bits");
            *elements =
                Elements::U8(samples.iter().map(|&sample| ((u32::from(sample) + 128) / 257) as u8).collect());
        }
        _ => {
            let mut samples: Vec<f32> = elements.to()?;
            let greatest =
                samples.iter().fold(
                    0.0,
                    |greatest: f32, &sample| if sample.is_finite() { greatest.max(sample) } else { greatest },
                );
            // Floats up to about 1 are fractions of white. Anything else counts in levels.
            let fractions = elements.is_float() && greatest < 2.0;
            let top: u16 = if deep && (fractions || greatest > 255.5) { 65535 } else { 255 };
            if fractions {
                Device::cpu().scale_assign(f32::from(top), &mut samples)?;
            }
            let how = if fractions {
                format!("with 1 as {top}")
            } else {
                format!("rounded and limited to 0..{top}")
            };
            lose(&format!("{} depth was dropped and the values stored {how}", elements.dtype()));
            let samples = Elements::F32(samples);
            *elements = if top == 255 { Elements::U8(samples.to()?) } else { Elements::U16(samples.to()?) };
        }
    }
    Ok(())
}
