//! Decides what a page's stored values are: measurements, which stay as they are, or an encoding of colours.

use super::{
    compression::TiffCompression,
    page::{Page, SampleFormat},
    spaces, tags,
};
use crate::formats::{
    array::Elements,
    document::{AlphaKind, Series},
    metadata::{Palette, Shown},
    promises::{TRUNCATED, unsupported},
};
use anyhow::{Result, ensure};

/// `is_measured` says that the file is from software whose palettes are only ever for display.
pub fn interpret(
    page: &Page,
    stored: Elements,
    is_measured: bool,
    notes: &mut Vec<String>,
) -> Result<Series> {
    let mut series = Series::images(page.size, stored);
    series.metadata.profile =
        page.directory.tags.get(&tags::ICC_PROFILE).map(|profile| profile.bytes.clone());
    if page.photometric == tags::PALETTE {
        return palette(page, &mut series, is_measured).map(|()| series);
    }
    let is_shallow = page.bits < 8 && page.kind == SampleFormat::Unsigned;
    if let (Elements::U8(levels), true) = (&mut series.array.elements, is_shallow) {
        let top = (1_u16 << page.bits) - 1;
        let flip = if page.photometric == tags::WHITE_IS_ZERO { 255 } else { 0 };
        levels.iter_mut().for_each(|level| *level = ((u16::from(*level) * 255 + top / 2) / top) as u8 ^ flip);
    }
    match page.photometric {
        tags::WHITE_IS_ZERO if !is_shallow => series.metadata.shown = Shown::Inverted,
        tags::SEPARATED => spaces::cmyk(page, &mut series, notes)?,
        tags::CIE_LAB | tags::ICC_LAB => spaces::lab(page, &mut series)?,
        tags::YCBCR if page.compression != TiffCompression::Jpeg || page.interleaved == 1 => {
            spaces::ycbcr(page, &mut series)?
        }
        _ => {}
    }
    let extras = page.directory.numbers(tags::EXTRA_SAMPLES).unwrap_or_default();
    let is_grey = page.photometric <= tags::BLACK_IS_ZERO;
    series.alpha = match (series.size()?.channels, extras.last()) {
        (2 | 4, Some(1)) => AlphaKind::Premultiplied,
        (2 | 4, Some(2)) => AlphaKind::Straight,
        (2, None) if page.directory.number(tags::PHOTOMETRIC) != Some(tags::RGB.into()) => {
            AlphaKind::Straight
        }
        (4, None) if !is_grey => AlphaKind::Straight,
        _ => AlphaKind::Not,
    };
    // The writer could not tell three bands from RGB, nor RGB among more.
    if page.size.channels > 2 && page.photometric != tags::WHITE_IS_ZERO && page.photometric <= tags::RGB {
        series.metadata.tiff.tags.extend(page.directory.only(&[tags::PHOTOMETRIC, tags::EXTRA_SAMPLES]).tags);
    }
    Ok(series)
}

/// A palette that runs smoothly from one colour to another displays measurements. Any other is a picture's colours.
fn palette(page: &Page, series: &mut Series, is_measured: bool) -> Result<()> {
    let mut table: Vec<u16> = page
        .directory
        .numbers(tags::COLOUR_MAP)
        .unwrap_or_default()
        .into_iter()
        .map(|level| level as u16)
        .collect();
    ensure!(
        page.bits <= 16 && page.kind == SampleFormat::Unsigned,
        unsupported("a palette of more than 16 bits")
    );
    let entries = 1 << page.bits;
    ensure!(table.len() == 3 * entries, "{TRUNCATED}: its palette does not fit its samples");
    // Some writers store levels of 8 bits.
    if table.iter().all(|&level| level < 256) {
        table.iter_mut().for_each(|level| *level *= 257);
    }
    let is_ramp = table.chunks(entries).all(<[u16]>::is_sorted)
        || table.chunks(entries).all(|levels| levels.iter().rev().is_sorted());
    if is_measured || is_ramp && page.bits >= 8 {
        series.metadata.shown = Shown::Through(table);
        return Ok(());
    }
    let colour = |index: usize| [table[index], table[entries + index], table[2 * entries + index], u16::MAX];
    series.metadata.palette = Some(Palette { colours: (0..entries).map(colour).collect(), has_alpha: false });
    Ok(())
}
