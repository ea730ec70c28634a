//! Encodes JPEG.

use super::{
    markers::{self, APP0, APP1},
    read::XMP_PREFIX,
};
use crate::formats::{
    document::Series,
    metadata::{Resolution, Unit, exif},
};
use anyhow::{Context, Result};
use jpeg_rusturbo::{ChromaSubsampling, JpegEncoder, PixelFormat};

/// `resolution` as JFIF has it, a unit and two whole numbers, if those come within a thousandth of it.
pub fn density(resolution: &Resolution) -> Option<[u8; 5]> {
    let ways: &[(u8, f64)] = match resolution.unit {
        Unit::Unknown if resolution.y == 1.0 => &[(0, 1.0), (0, 1000.0)],
        Unit::Unknown => &[],
        Unit::Inch => &[(1, 1.0), (2, 1.0 / 2.54)],
        Unit::Centimetre => &[(1, 2.54), (2, 1.0)],
    };
    ways.iter().find_map(|&(unit, scale)| {
        let whole = |pixels: f64| {
            let rounded = (pixels * scale).round();
            (rounded <= 65535.0 && (rounded / (pixels * scale) - 1.0).abs() < 1e-3)
                .then_some((rounded as u16).to_be_bytes())
        };
        let (x, y) = (whole(resolution.x)?, whole(resolution.y)?);
        Some([unit, x[0], x[1], y[0], y[1]])
    })
}

/// `series` is one grey or RGB image of 8 bits. What does not fit in a segment is named in `notes`.
pub fn write(series: &Series, quality: u8, notes: &mut Vec<String>) -> Result<Vec<u8>> {
    let (size, metadata, mut out) = (series.size()?, &series.metadata, Vec::new());
    let mut encoder = JpegEncoder::new_with_quality(&mut out, quality);
    encoder.set_subsampling(if quality >= 90 {
        ChromaSubsampling::Yuv444
    } else {
        ChromaSubsampling::Yuv420
    });
    encoder.set_icc_profile(metadata.profile.clone());
    let pixel = if size.channels == 1 { PixelFormat::Gray } else { PixelFormat::Rgb };
    encoder.encode(series.array.elements.bytes(), size.width as u32, size.height as u32, pixel)?;

    let jfif = markers::next(&out, 2)
        .ok()
        .filter(|first| first.marker == APP0)
        .context("the encoder wrote no JFIF header")?
        .contents;
    if let Some(density) = metadata.resolution.as_ref().and_then(density) {
        out[jfif.start + b"JFIF\0\x01\x01".len()..][..density.len()].copy_from_slice(&density);
    }
    // Each goes straight after the JFIF header, so EXIF ends up first.
    for (name, prefix, block) in
        [("XMP", XMP_PREFIX, metadata.xmp.clone()), ("EXIF", b"Exif\0\0", exif::block(&metadata.exif))]
    {
        let Some(block) = block else { continue };
        match u16::try_from(2 + prefix.len() + block.len()) {
            Ok(len) => drop(
                out.splice(jfif.end..jfif.end, [&[0xff, APP1], &len.to_be_bytes(), prefix, &block].concat()),
            ),
            Err(_) => notes.push(format!("{name} was dropped, since jpg cannot hold more than 64 KB of it")),
        }
    }
    Ok(out)
}
