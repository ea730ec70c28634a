//! Adds metadata to the JPEG files that the library encodes.

use super::{EXIF_PREFIX, XMP_PREFIX};
use crate::formats::{
    document::Series,
    metadata::{Resolution, SeriesMetadata, Unit, exif},
};
use crate::{
    ops::jpeg::{
        JpegOptions, Subsampling,
        markers::{self, APP0, APP1, APP2, PROFILE_PREFIX},
    },
    runtime::Device,
};
use anyhow::{Context, Result};

const USUAL_QUALITY: u8 = 90;
/// What a segment has room for.
const PROFILE_PART: usize = 65535 - 2 - PROFILE_PREFIX.len() - 2;

/// `resolution` as JFIF has it: a unit, and two whole numbers from 1 to 65535.
pub fn density(resolution: &Resolution) -> Option<[u8; 5]> {
    let ways: &[(u8, f64)] = match resolution.unit {
        Unit::Unknown if resolution.y == 1.0 => &[(0, 1.0), (0, 1000.0)],
        Unit::Unknown => &[],
        Unit::Inch => &[(1, 1.0), (2, 1.0 / 2.54)],
        Unit::Centimetre => &[(1, 2.54), (2, 1.0)],
    };
    let rounded = |&(unit, scale): &(u8, f64)| {
        let [x, y] = [resolution.x, resolution.y].map(|pixels| pixels * scale);
        // Pixels that are all but square must not be rounded apart.
        let whole = if unit != 0 && (x - y).abs() < 0.5 {
            [x.midpoint(y).round(); 2]
        } else {
            [x.round(), y.round()]
        };
        let error = (whole[0] / x - 1.0).abs().max((whole[1] / y - 1.0).abs());
        let [x, y] = whole.map(|pixels| (pixels as u16).to_be_bytes());
        whole
            .iter()
            .all(|pixels| (1.0..=65535.0).contains(pixels))
            .then_some((error, [unit, x[0], x[1], y[0], y[1]]))
    };
    // The first unit that is all but exact, or else the finest.
    let exact = ways.iter().filter_map(rounded).find(|&(error, _)| error < 1e-3);
    let finest = || {
        ways.iter().filter(|way| rounded(way).is_some()).max_by(|a, b| a.1.total_cmp(&b.1)).and_then(rounded)
    };
    exact.or_else(finest).map(|(_, density)| density)
}

/// By default colour has full resolution from the usual quality up, and half the width and height below it.
pub fn options(quality: Option<u8>, subsampling: Option<Subsampling>) -> Result<JpegOptions> {
    let quality = quality.unwrap_or(USUAL_QUALITY);
    let usual = if quality >= USUAL_QUALITY { Subsampling::Yuv444 } else { Subsampling::Yuv420 };
    Ok(JpegOptions::new(quality)?.with_subsampling(subsampling.unwrap_or(usual)))
}

/// `series` is one grey or RGB image of 8 bits, which a device may have encoded already. What the file cannot hold is
/// named in `notes`.
pub fn write(series: &mut Series, options: JpegOptions, notes: &mut Vec<String>) -> Result<Vec<u8>> {
    let size = series.size()?;
    let mut out = match series.jpeg.take() {
        Some(encoded) => encoded,
        None => {
            let picture = (series.array.view()?, [size.height, size.width, size.channels]);
            Device::cpu().encode_jpeg(picture, options)?
        }
    };
    let jfif = markers::next(&out, 2)
        .ok()
        .filter(|first| first.marker == APP0)
        .context("the encoder wrote no JFIF header")?
        .contents;
    if let Some(density) = series.metadata.resolution.as_ref().and_then(density) {
        out[jfif.start + b"JFIF\0\x01\x01".len()..][..density.len()].copy_from_slice(&density);
    }
    out.splice(jfif.end..jfif.end, segments(&series.metadata, notes));
    Ok(out)
}

fn segments(metadata: &SeriesMetadata, notes: &mut Vec<String>) -> Vec<u8> {
    let mut out: Vec<u8> = Vec::new();
    for (name, prefix, block) in
        [("EXIF", EXIF_PREFIX, exif::block(&metadata.exif)), ("XMP", XMP_PREFIX, metadata.xmp.clone())]
    {
        match block.map(|block| markers::segment(APP1, &[prefix, &block])) {
            Some(Some(segment)) => out.extend(segment),
            Some(None) => {
                notes.push(format!("{name} was dropped, since jpg cannot hold more than 64 KB of it"))
            }
            None => {}
        }
    }
    let parts = metadata.profile.as_deref().unwrap_or_default().chunks(PROFILE_PART);
    match u8::try_from(parts.len()) {
        Ok(count) => {
            let segment = |(number, part): (u8, &[u8])| {
                markers::segment(APP2, &[PROFILE_PREFIX, &[number, count], part])
            };
            out.extend((1..=count).zip(parts).filter_map(segment).flatten())
        }
        Err(_) => {
            notes.push("the ICC profile was dropped, since jpg cannot hold more than 16 MB of it".to_owned())
        }
    }
    out
}
