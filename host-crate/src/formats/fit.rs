//! Reduces a document's samples to what a format can hold, and says what that loses.

use super::{
    array::Elements,
    document::{AlphaKind, Document, Series, Size},
    format::Format::{self, Bmp, Gif, Jpeg, Npy, Pam, Pgm, Png, Pnm, Ppm, Tiff, Webp},
    losses::note,
    metadata::Shown,
    transparency::Background,
    white,
};
use crate::{ops::icc::RgbProfile, spec::number::DType};
use anyhow::{Result, ensure};

pub fn document(
    document: &mut Document,
    format: Format,
    background: Background,
    notes: &mut Vec<String>,
) -> Result<()> {
    ensure!(
        format == Tiff || document.series.len() == 1,
        "the pages differ in size or type, which only tif can hold"
    );
    let mut lose = |what: &str| notes.push(note(what, format));
    document.series.iter_mut().try_for_each(|each| series(each, format, background, &mut lose))
}

/// Whether samples of `dtype` for `series` need no change to be a JPEG file's.
pub fn suits_jpeg(series: &Series, dtype: DType) -> bool {
    let fits = |size: Size| check_size(size, Jpeg).is_ok() && matches!(size.channels, 1 | 3);
    let metadata = &series.metadata;
    let are_levels = dtype == DType::U8
        && metadata.white_of(dtype) == Some(u8::MAX.into())
        && metadata.shown == Shown::Directly
        && metadata.palette.is_none();
    are_levels && series.size().is_ok_and(fits)
}

fn series(
    series: &mut Series,
    format: Format,
    background: Background,
    lose: &mut impl FnMut(&str),
) -> Result<()> {
    if !format.is_image() {
        if format != Npy && series.array.shape.len() > 2 {
            lose(&format!("the shape {} was flattened to rows", series.array.shape_text()));
        }
        return Ok(());
    }
    check_size(series.size()?, format)?;
    let profile = series.metadata.profile.take_if(|_| !matches!(format, Png | Jpeg | Tiff | Webp));
    if format == Tiff || series.metadata.palette.is_some() {
        return profile.map_or(Ok(()), |profile| replace_profile(series, &profile, lose));
    }
    to_shown_levels(series, format, lose)?;
    profile.map_or(Ok(()), |profile| replace_profile(series, &profile, lose))?;
    fit_channels(series, format, background, lose)
}

/// Makes a picture of up to four channels, and no palette, the `u8` RGB that a viewer would show over white.
pub fn to_rgb(series: &mut Series) -> Result<()> {
    // JPEG holds the same: 8 bits, and no alpha.
    series.metadata.keeps_no_data = false;
    series.fit_missing(Jpeg, &mut Vec::new())?;
    to_shown_levels(series, Jpeg, &mut |_| {})?;
    fit_channels(series, Ppm, Background::WHITE, &mut |_| {})
}

/// Replaces the stored values with the levels that a viewer would show, in the depths that `format` has.
fn to_shown_levels(series: &mut Series, format: Format, lose: &mut impl FnMut(&str)) -> Result<()> {
    if series.alpha == AlphaKind::Premultiplied {
        series.unmultiply()?;
    }
    white::fit_maxval(series, format.is_pnm(), lose);
    if let Shown::Through(table) = &series.metadata.shown {
        let (size, colours) = (series.size()?, through_table(&series.array.elements, table)?);
        lose("the display table was applied to the values");
        series.replace(Size { channels: 3, ..size }, colours);
    }
    white::to_levels(series, format == Png || format.is_pnm(), lose)?;
    if series.metadata.shown == Shown::Inverted {
        let (channels, size) = (series.size()?.channels, series.array.elements.size());
        // Flipping every bit of a level takes it from white.
        let pixels = series.array.elements.bytes_mut().chunks_exact_mut(channels * size);
        pixels.for_each(|pixel| pixel[..size].iter_mut().for_each(|byte| *byte = !*byte));
    }
    Ok(())
}

/// Converts the picture's levels, or its palette, to the sRGB that readers assume for a format without a `profile`.
fn replace_profile(series: &mut Series, profile: &[u8], lose: &mut impl FnMut(&str)) -> Result<()> {
    let (channels, Some(profile)) = (series.size()?.channels, RgbProfile::other_than_srgb(profile)) else {
        lose("the ICC profile was dropped");
        return Ok(());
    };
    let are_levels = matches!(channels, 3 | 4) && series.metadata.white.is_none();
    match (&mut series.metadata.palette, &mut series.array.elements) {
        (Some(palette), _) => profile.to_srgb_u16(
            palette.colours.clone().as_flattened(),
            palette.colours.as_flattened_mut(),
            true,
        )?,
        (None, Elements::U8(levels)) if are_levels => {
            profile.to_srgb_u8(&levels.clone(), levels, channels == 4)?
        }
        (None, Elements::U16(levels)) if are_levels => {
            profile.to_srgb_u16(&levels.clone(), levels, channels == 4)?
        }
        _ => {
            lose("the ICC profile was dropped");
            return Ok(());
        }
    }
    lose("the colours were converted to sRGB, and the ICC profile was dropped");
    Ok(())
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

/// The RGB colours of `values`, with 16 bits if they have.
fn through_table(values: &Elements, table: &[u16]) -> Result<Elements> {
    let (indices, entries) = (values.to::<u16>()?, table.len() / 3);
    let levels = match values {
        Elements::U8(_) => Elements::U8(table.iter().map(|level| (level >> 8) as u8).collect()),
        _ => Elements::U16(table.to_vec()),
    };
    levels.gather(3 * indices.len(), |i| i % 3 * entries + usize::from(indices[i / 3]).min(entries - 1))
}

/// Leaves the channels that the format holds. A mask becomes alpha, and alpha that it cannot hold is composited.
fn fit_channels(
    series: &mut Series,
    format: Format,
    background: Background,
    lose: &mut impl FnMut(&str),
) -> Result<()> {
    let channels = series.size()?.channels;
    if matches!(channels, 2 | 4) && series.alpha == AlphaKind::Not && !matches!(format, Pam | Pnm) {
        lose("the last band, which is no alpha, was dropped");
        select_channels(series, &[0, 1, 2][..channels - 1])?;
    }
    match series.metadata.mask.take().filter(|mask| mask.contains(&0)) {
        Some(mask) if series.alpha != AlphaKind::Not || matches!(series.size()?.channels, 1 | 3) => {
            series.apply_mask(&mask)?
        }
        Some(_) => lose("the mask was dropped"),
        None => {}
    }
    if series.alpha != AlphaKind::Not && matches!(format, Jpeg | Pgm | Ppm) {
        lose("the picture was laid over --background, and its alpha channel was dropped");
        // A grey picture's profile is a grey one.
        series.flatten(background, format == Pgm || series.metadata.profile.is_some())?;
    }
    let (channels, has_alpha) = (series.size()?.channels, series.alpha != AlphaKind::Not);
    if format == Gif {
        let mut alphas = series.array.elements.bytes().iter().skip(channels - 1).step_by(channels);
        if has_alpha && alphas.any(|alpha| !matches!(alpha, 0 | 255)) {
            lose("partial transparency was dropped");
        }
        lose("any colour beyond a palette of 256 was dropped");
    }
    if channels <= 2 && (matches!(format, Ppm | Gif) || format == Bmp && has_alpha) {
        select_channels(series, &[0, 0, 0, 1][..channels + 2])?;
    }
    Ok(())
}

fn select_channels(series: &mut Series, chosen: &[usize]) -> Result<()> {
    let size = series.size()?;
    let selected = Size { channels: chosen.len(), ..size };
    let source = |i: usize| i / chosen.len() * size.channels + chosen[i % chosen.len()];
    let elements = series.array.elements.gather(selected.len(), source)?;
    series.replace(selected, elements);
    Ok(())
}
