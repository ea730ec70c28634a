//! What becomes of a file's stored values on their way to a tensor.
//!
//! It is decided from the header alone, so every run of frames gets the same type and channels.

use super::read_options::ReadOptions;
use crate::{
    error::error,
    formats::{
        array::Elements,
        document::{AlphaKind, Series, Size},
        fit,
        format::Format,
        metadata::Shown,
        tiff,
    },
    ops::missing::Missing,
    spec::number::DType,
};
use anyhow::{Result, bail, ensure};

#[derive(Clone, Copy)]
pub struct Conversion {
    applies_palette: bool,
    pub is_rgb: bool,
    /// The type of the result, if NaN marks its missing samples.
    pub with_holes: Option<DType>,
}

impl Conversion {
    /// Decides what `options` ask of a series, and makes its `header` that of the result.
    pub fn plan(
        header: &mut Series,
        format: Format,
        options: &ReadOptions,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let is_map = format == Format::Tiff && tiff::is_georeferenced(&header.metadata.tiff);
        let applies_palette = options.is_rgb || !(options.keeps_indices || is_map);
        if options.keeps_indices && !options.is_rgb && header.metadata.palette.is_none() {
            let is_composited = header.metadata.timing.is_some() || format == Format::Gif;
            ensure!(
                !is_composited,
                error!(InvalidArgument, "its frames are drawn over one another, so it has no indices")
            );
        }
        if applies_palette {
            header.apply_palette()?;
        }
        if options.is_rgb {
            describe_rgb(header, format, notes)?;
            return Ok(Self { applies_palette, is_rgb: true, with_holes: None });
        }
        note_meanings(header, notes);
        let with_holes =
            header.metadata.declares_missing().then(|| describe_holes(header, options, notes)).transpose()?;
        Ok(Self { applies_palette, is_rgb: false, with_holes })
    }

    /// Converts some frames, and returns their samples.
    pub fn apply(self, mut frames: Series) -> Result<Elements> {
        if self.applies_palette {
            frames.apply_palette()?;
        }
        if self.is_rgb {
            fit::to_rgb(&mut frames)?;
        }
        let Some(dtype) = self.with_holes else { return Ok(frames.array.elements) };
        ensure!(
            frames.array.elements.fits_f64(),
            error!(
                Unsupported,
                "it holds whole numbers past 2^53, which floats would round; read its stored values"
            )
        );
        frames.take_missing()?;
        let elements = frames.array.elements;
        if elements.dtype() == dtype { Ok(elements) } else { elements.converted(dtype) }
    }
}

fn describe_rgb(header: &mut Series, format: Format, notes: &mut Vec<String>) -> Result<()> {
    ensure!(!format.is_text(), "it is text, and not a picture");
    let size = header.size()?;
    ensure!(!size.is_empty(), "it has no pixels");
    if size.channels > 4 {
        bail!(error!(Unsupported, "it has {} bands, so it is no RGB picture", size.channels));
    }
    if matches!(size.channels, 2 | 4) && header.alpha == AlphaKind::Not {
        notes.push("the last band, which is no alpha, was left out".to_owned());
    }
    header.replace(Size { channels: 3, ..size }, Elements::U8(Vec::new()));
    header.alpha = AlphaKind::Not;
    let metadata = &mut header.metadata;
    metadata.clear_missing();
    (metadata.shown, metadata.white, metadata.recorded_white) = (Shown::Directly, None, None);
    if size.channels != 3 {
        tiff::reduce_tags(&mut metadata.tiff, "", true, size.frames, notes);
    }
    // A grey picture's profile is a grey one.
    metadata.profile.take_if(|_| size.channels < 3);
    Ok(())
}

/// Warns of stored values that are not the levels that a viewer would show.
fn note_meanings(header: &Series, notes: &mut Vec<String>) {
    if header.metadata.shown == Shown::Inverted {
        notes.push("its values are read as they are stored, and 0 is white".to_owned());
    }
    if header.alpha == AlphaKind::Premultiplied {
        notes.push("its colours are read as they are stored, multiplied by alpha".to_owned());
    }
    if let Some(white) = header.metadata.white {
        notes.push(format!("its values are read as they are stored, and {white} is white"));
    }
}

/// Gives `header` the float type that has room for NaN, and returns that.
fn describe_holes(header: &mut Series, options: &ReadOptions, notes: &mut Vec<String>) -> Result<DType> {
    let (stored, metadata) = (header.array.elements.dtype(), &mut header.metadata);
    let dtype = if stored.is_float() { stored } else { Missing::float_for(stored) };
    let declaration = match metadata.no_data().map(Missing::value) {
        _ if options.missing.is_some() => None,
        _ if metadata.mask.is_some() => Some("a mask".to_owned()),
        Some(value) if !value.is_nan() || dtype != stored => Some(format!("the no-data value {value:?}")),
        _ => None,
    };
    let retyped =
        if dtype == stored { String::new() } else { format!(", so the type is {dtype} and not {stored}") };
    notes.extend(declaration.map(|it| {
        format!("it has {it}; its missing samples are read as NaN{retyped}; --missing none reads the stored values")
    }));
    metadata.clear_missing();
    metadata.retype(stored, dtype, &mut Vec::new());
    header.array.elements = Elements::zeros(dtype, 0)?;
    Ok(dtype)
}
