//! How files are written.

use super::metadata::Metadata;
use crate::{
    error::error,
    formats::{
        array::{Array, Elements},
        document::{Document, Series},
        format::Format,
        missing::GivenMissing,
        transparency::Background,
        write::WriteSettings,
    },
    ops::{jpeg::Subsampling, missing::Missing},
    spec::number::DType,
};
use anyhow::{Context, Result, anyhow, ensure};
use std::path::Path;

/// How to write files and to encode bytes.
///
/// TIFF and `.npy` hold every type. Other picture formats get levels of 8 or 16 bits, by the rules for [white](Self::with_white).
/// What a format cannot hold is an error, or is named in a warning.
#[derive(Clone, Debug, Default)]
pub struct WriteOptions {
    format: Option<Format>,
    quality: Option<u8>,
    subsampling: Option<Subsampling>,
    deflates: bool,
    white: Option<f64>,
    background: Option<[u8; 3]>,
    axes: Option<String>,
    missing: Option<Missing>,
    metadata: Option<Metadata>,
    keeps_descriptions: bool,
}

impl WriteOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// The format of a file, in place of what its extension says.
    pub fn with_format(self, format: Format) -> Self {
        Self { format: Some(format), ..self }
    }

    /// JPEG's quality, from 1 to 100. The default is 90.
    pub fn with_quality(self, quality: u8) -> Self {
        Self { quality: Some(quality), ..self }
    }

    /// The resolution of JPEG's colour. The default is full from quality 90 up, and half the width and height below.
    pub fn with_subsampling(self, subsampling: Subsampling) -> Self {
        Self { subsampling: Some(subsampling), ..self }
    }

    /// Whether a TIFF file is compressed, with Deflate. By default it is not.
    pub fn with_compression(self, deflates: bool) -> Self {
        Self { deflates, ..self }
    }

    /// The value that is white. The default is 255 for `u8`, 65535 for `u16` and `i16`, and otherwise the white that the
    /// [metadata](Self::with_metadata) has. Without that it is 1 for floats and 255 for wider integers, and samples that
    /// plainly have another white are an error.
    pub fn with_white(self, white: f64) -> Self {
        Self { white: Some(white), ..self }
    }

    /// The red, green and blue that show through where the format has no alpha. The default is white.
    pub fn with_background(self, rgb: [u8; 3]) -> Self {
        Self { background: Some(rgb), ..self }
    }

    /// Names the axes: any of `n` (pages or frames), `p`, `t`, `z` and `c`, then `yx`, then `c` if channels come last.
    ///
    /// By default a last axis of up to four is channels. Otherwise TIFF takes all but the last two axes for pages.
    pub fn with_axes(self, axes: &str) -> Self {
        Self { axes: Some(axes.to_owned()), ..self }
    }

    /// The no-data value, which a TIFF file declares. Other formats cannot, and get the value itself, with a warning.
    ///
    /// NaN needs no such option in other picture formats, where it always becomes transparency or the background.
    pub fn with_missing(self, missing: Missing) -> Self {
        Self { missing: Some(missing), ..self }
    }

    /// Carries over what gives an input's samples their meaning: its axes, colour, resolution, timing, stack description and
    /// geographic position. If NaN marked its missing samples, a result of floats declares NaN as missing too.
    pub fn with_metadata(self, metadata: &Metadata) -> Self {
        Self { metadata: Some(metadata.clone()), ..self }
    }

    /// Whether the [metadata](Self::with_metadata)'s EXIF and XMP are copied too. By default they are not.
    pub fn with_exif(self, keeps_descriptions: bool) -> Self {
        Self { keeps_descriptions, ..self }
    }

    pub(super) fn format_for(&self, path: &Path) -> Result<Format> {
        self.format.or(Format::of_extension(path)).with_context(|| {
            format!("its extension names no format; use one of {}, or give the format", Format::names())
        })
    }

    pub(super) fn settings(&self, format: Format) -> Result<WriteSettings> {
        let Self { quality, subsampling, deflates, keeps_descriptions, white, .. } = *self;
        ensure!(white.is_none_or(|white| white.is_normal() && white > 0.0), "white is a number above 0");
        let background = self.background.map_or(Background::WHITE, Background);
        Ok(WriteSettings { format, quality, subsampling, deflates, keeps_descriptions, white, background })
    }

    /// The header of an array that is to be written in `format`.
    pub(super) fn header(
        &self,
        shape: &[usize],
        dtype: DType,
        format: Format,
        notes: &mut Vec<String>,
    ) -> Result<Document> {
        let array = Array { shape: shape.to_vec(), elements: Elements::zeros(dtype, 0)? };
        let mut document = match &self.metadata {
            None => Document::single(Format::Npy, Series::unnamed(array)),
            Some(metadata) => {
                ensure!(
                    metadata.shape() == shape,
                    error!(
                        Mismatch,
                        "the metadata describes the shape {:?}, and the array has {shape:?}",
                        metadata.shape()
                    )
                );
                let mut header = Series { array, ..metadata.copy_of_header() };
                notes.extend(metadata.notes.iter().filter(|_| format.is_image()).cloned());
                header.metadata.retype(metadata.dtype(), dtype, notes);
                Document::single(metadata.format, header)
            }
        };
        if let Some(axes) = &self.axes {
            document.name_axes(
                &axes.parse().map_err(|advice| anyhow!("the axes cannot be `{axes}`; {advice}"))?,
            )?;
        }
        let header = &mut document.series[0];
        if format == Format::Tiff && header.outer.is_none() && shape.len() > 2 {
            header.outer = Some("n".repeat(shape.len() - 2));
        }
        self.declare_missing(header, format, notes)?;
        Ok(document)
    }

    fn declare_missing(&self, header: &mut Series, format: Format, notes: &mut Vec<String>) -> Result<()> {
        let (dtype, has_holes) =
            (header.array.elements.dtype(), self.metadata.as_ref().is_some_and(Metadata::has_missing));
        match self.missing {
            Some(missing) if !missing.value().is_nan() || !dtype.is_float() => {
                ensure!(missing.as_sample(dtype).is_some(), "{dtype} has no value {}, to mark missing samples", missing.value());
                header.metadata.override_missing(GivenMissing(Some(missing)));
            }
            // An array's NaN needs no declaration.
            _ if dtype.is_float() && !format.is_image() => {}
            given if dtype.is_float() && (given.is_some() || has_holes || format != Format::Tiff) => {
                header.metadata.override_missing(GivenMissing(Some(Missing::NAN)));
                header.metadata.keeps_no_data = false;
            }
            _ if has_holes => notes.push(format!(
                "its input had missing samples, which {dtype} cannot mark with NaN; `missing` declares their value"
            )),
            _ => {}
        }
        Ok(())
    }
}
