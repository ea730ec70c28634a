//! Decides what a page's stored values are: measurements, which stay as they are, or an encoding of colours.

use super::{
    compression::Compression,
    page::{Kind, Page},
    tags,
};
use crate::formats::{
    array::Elements,
    document::{Alpha, Series, Size},
    jpeg::cmyk_note,
    metadata::Shown,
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
    let is_shallow = page.bits < 8 && page.kind == Kind::Unsigned;
    if let (Elements::U8(levels), true) = (&mut series.array.elements, is_shallow) {
        let top = (1_u16 << page.bits) - 1;
        let flip = if page.photometric == tags::WHITE_IS_ZERO { 255 } else { 0 };
        levels.iter_mut().for_each(|level| *level = ((u16::from(*level) * 255 + top / 2) / top) as u8 ^ flip);
    }
    match page.photometric {
        tags::WHITE_IS_ZERO if !is_shallow => series.metadata.shown = Shown::Inverted,
        tags::SEPARATED => {
            to_rgb(page, &mut series, 4, |inks, top| {
                [0, 1, 2].map(|i| (top - inks[i]) * (top - inks[3]) / top)
            })?;
            notes.push(cmyk_note(series.metadata.profile.take().is_some()));
        }
        tags::YCBCR if page.compression != Compression::Jpeg || page.interleaved == 1 => {
            ycbcr(page, &mut series)?
        }
        _ => {}
    }
    let extras = page.directory.numbers(tags::EXTRA_SAMPLES).unwrap_or_default();
    let is_grey = page.photometric <= tags::BLACK_IS_ZERO;
    series.alpha = match (series.size()?.channels, extras.last()) {
        (2 | 4, Some(1)) => Alpha::Premultiplied,
        (2 | 4, Some(2)) => Alpha::Straight,
        (2, None) if page.directory.number(tags::PHOTOMETRIC) != Some(tags::RGB.into()) => Alpha::Straight,
        (4, None) if !is_grey => Alpha::Straight,
        _ => Alpha::Not,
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
    ensure!(page.bits <= 16 && page.kind == Kind::Unsigned, unsupported("a palette of more than 16 bits"));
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
    let levels = if table.iter().all(|level| level % 257 == 0 || level % 256 == 0) {
        Elements::U8(table.iter().map(|level| (level >> 8) as u8).collect())
    } else {
        Elements::U16(table)
    };
    let indices = series.array.elements.to::<u16>()?;
    let colours = levels.gather(3 * indices.len(), |i| i % 3 * entries + usize::from(indices[i / 3]))?;
    series.replace(Size { channels: 3, ..page.size }, colours);
    Ok(())
}

fn ycbcr(page: &Page, series: &mut Series) -> Result<()> {
    let shares = page.directory.reals(tags::YCBCR_COEFFICIENTS).and_then(|shares| shares.try_into().ok());
    let [red_share, green_share, blue_share]: [f64; 3] = shares.unwrap_or([0.299, 0.587, 0.114]);
    let references: Option<[f64; 6]> =
        page.directory.reals(tags::REFERENCE_BLACK_WHITE).and_then(|levels| levels.try_into().ok());
    to_rgb(page, series, 3, |codes, top| {
        let middle = (top + 1.0) / 2.0;
        let references = references.unwrap_or([0.0, top, middle, top, middle, top]);
        let [luma, blue, red] = [0, 1, 2].map(|i| {
            let (zero, full) = (references[2 * i], references[2 * i + 1]);
            (codes[i] - zero) * if i == 0 { top } else { middle - 1.0 } / (full - zero)
        });
        let (red, blue) = (luma + red * (2.0 - 2.0 * red_share), luma + blue * (2.0 - 2.0 * blue_share));
        [red, (luma - red_share * red - blue_share * blue) / green_share, blue]
    })
}

/// Replaces the first `components` of each pixel with what `convert` makes of them and of the greatest level.
fn to_rgb(
    page: &Page,
    series: &mut Series,
    components: usize,
    convert: impl Fn(&[f64], f64) -> [f64; 3],
) -> Result<()> {
    let channels = page.size.channels;
    let size = Size { channels: channels - components + 3, ..page.size };
    let mut pixel: Vec<f64> = Vec::new();
    macro_rules! in_place {
        ($samples:ident, $T:ty) => {{
            for i in 0..$samples.len() / channels {
                pixel.clear();
                pixel.extend($samples[i * channels..][..channels].iter().map(|&sample| f64::from(sample)));
                let converted =
                    convert(&pixel, <$T>::MAX.into()).into_iter().chain(pixel[components..].iter().copied());
                $samples[i * size.channels..]
                    .iter_mut()
                    .zip(converted)
                    .for_each(|(out, value)| *out = (value + 0.5) as $T);
            }
            $samples.truncate(size.len());
            std::mem::take($samples)
        }};
    }
    let elements = match &mut series.array.elements {
        Elements::U8(samples) => Elements::U8(in_place!(samples, u8)),
        Elements::U16(samples) if page.bits == 16 => Elements::U16(in_place!(samples, u16)),
        _ => return Err(unsupported("CMYK or YCbCr of other than 8 or 16 bits")),
    };
    series.replace(size, elements);
    Ok(())
}
