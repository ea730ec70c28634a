//! Writes files of any format.

use super::{
    bmp,
    document::{Document, Series},
    fit,
    format::Format,
    gif,
    guard::guarded,
    jpeg, losses,
    metadata::xmp,
    npy, png, pnm,
    save::save,
    sidecars, text, tiff,
    transparency::Background,
    webp,
};
use crate::{ops::jpeg::JpegOptions, spec::number::DType};
use anyhow::{Context, Result};
use std::path::Path;

/// How to write a file.
#[derive(Clone, Copy)]
pub struct WriteSettings {
    pub format: Format,
    /// For JPEG, if the user gave it.
    pub quality: Option<u8>,
    /// For TIFF.
    pub deflates: bool,
    /// Whether EXIF and XMP are copied.
    pub keeps_descriptions: bool,
    /// The value that is white, if the user gave it.
    pub white: Option<f64>,
    pub background: Background,
}

impl WriteSettings {
    /// Whether results may take any type: the format has them all, or the user has said how to scale them.
    pub fn takes_any_type(&self) -> bool {
        self.format == Format::Tiff || !self.format.is_image() || self.white.is_some()
    }

    /// How a device may encode samples of `dtype` for `series`, if they go into a JPEG file just as they are.
    pub fn jpeg_options(&self, series: &Series, dtype: DType) -> Option<JpegOptions> {
        let is_plain = self.format == Format::Jpeg && self.white.is_none() && fit::suits_jpeg(series, dtype);
        jpeg::options(self.quality).ok().filter(|_| is_plain)
    }
}

/// Writes `document` whole, or not at all. What the format cannot hold is named in `notes`.
pub fn write(
    path: &Path,
    mut document: Document,
    writing: WriteSettings,
    notes: &mut Vec<String>,
) -> Result<()> {
    let (format, name) = (writing.format, writing.format.extension());
    if writing.quality.is_some() && format != Format::Jpeg {
        notes.push(format!("--quality is for jpg, and has no effect on {name}"));
    }
    if writing.deflates && format != Format::Tiff {
        notes.push(format!("--compression is for tif, and has no effect on {name}"));
    }
    for metadata in document.series.iter_mut().map(|series| &mut series.metadata) {
        if writing.white.is_some() {
            (metadata.recorded_white, metadata.white) = (writing.white, None);
        }
        if !writing.keeps_descriptions {
            (metadata.exif, metadata.xmp) = Default::default();
        } else if let Some(packet) = metadata.xmp.take() {
            metadata.xmp = xmp::lasting(&packet);
            notes
                .extend(metadata.xmp.is_none().then(|| "its XMP cannot be read, and was dropped".to_owned()));
        }
    }
    let mut found: Vec<String> = Vec::new();
    let sidecars = sidecars::SidecarFiles::new(path, &mut document.series[0], format, notes)?;
    let parts = guarded(|| {
        for series in &mut document.series {
            series.fit_missing(format, &mut found)?;
            if format.is_image() {
                series.fit_palette(format)?;
            }
            losses::drop_metadata(series, format, &mut found);
        }
        fit::document(&mut document, format, writing.background, &mut found)?;
        encode(&mut document, writing, &mut found)
    });
    let (encoded, samples_follow) =
        parts.with_context(|| format!("cannot write {} as {name}", path.display()))?;
    for note in found {
        if !notes.contains(&note) {
            notes.push(note);
        }
    }
    save(path, &[&encoded, if samples_follow { document.series[0].array.elements.bytes() } else { &[] }])?;
    sidecars.save()
}

/// The file, or its header and `true` where the rest is the first series' own bytes, which are then not copied.
fn encode(
    document: &mut Document,
    writing: WriteSettings,
    notes: &mut Vec<String>,
) -> Result<(Vec<u8>, bool)> {
    let first = &mut document.series[0];
    let whole = match writing.format {
        Format::Npy => return Ok((npy::header_for(&first.array), true)),
        Format::Pgm | Format::Ppm | Format::Pnm | Format::Pam => {
            first.array.elements.swap_big_endian();
            return Ok((pnm::header_for(first, writing.format)?, true));
        }
        Format::Csv => text::write(&first.array, ","),
        Format::Tsv => text::write(&first.array, "\t"),
        Format::Txt => text::write(&first.array, " "),
        Format::Tiff => {
            tiff::describe_pages(&mut document.series, notes)?;
            tiff::write(&mut document.series, writing.deflates)?
        }
        Format::Png => png::write(first)?,
        Format::Jpeg => jpeg::write(first, writing.quality, notes)?,
        Format::Webp => webp::write(first)?,
        Format::Gif => gif::write(first)?,
        Format::Bmp => bmp::write(first)?,
    };
    Ok((whole, false))
}
