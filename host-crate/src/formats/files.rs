//! Reads and writes files of any format.

use super::{
    budget::Budget,
    decode,
    document::Document,
    encode, fit,
    format::Format,
    guard::guarded,
    io, jpeg, npy, promises,
    text::{self, Decimal},
    tiff,
};
use anyhow::{Context, Result, anyhow, ensure};
use std::{io::Read, path::Path};

/// How to read a file.
#[derive(Clone, Copy)]
pub struct Reading<'a> {
    /// The most pixels, or array elements, in the file.
    pub max_pixels: u64,
    /// The decimal mark of text, where it is not to be found from the file.
    pub decimal: Option<Decimal>,
    /// Is told how many pixels are known to come, before they are decoded.
    pub announce: &'a dyn Fn(u64),
}

/// Reads a file of any format. What the user should know of it goes in `notes`.
pub fn read(path: &Path, reading: Reading, notes: &mut Vec<String>) -> Result<Document> {
    let (mut file, mut bytes) = (io::open(path)?, Vec::new());
    let mut budget = Budget::new(reading.max_pixels).announcing(reading.announce);
    file.by_ref().take(64 << 10).read_to_end(&mut bytes)?;
    let format = Format::of_content(&bytes);
    // A file's start often shows that the rest is not worth reading.
    match format {
        Some(Format::Npy) => {
            return Ok(Document::single(
                Format::Npy,
                guarded(|| npy::read(&bytes, file, promises::file_len(path), &mut budget))?,
            ));
        }
        Some(Format::Jpeg) => guarded(|| jpeg::check_start(&bytes, reading.max_pixels))?,
        Some(format) => guarded(|| decode::check_start(&bytes, format, reading.max_pixels))?,
        None => ensure!(
            text::is_text(&bytes),
            "it is not a PNG, JPEG, TIFF, WebP, BMP, GIF, PNM, .npy or text file; convert it to one"
        ),
    }
    file.read_to_end(&mut bytes).context("cannot read it")?;
    match format {
        Some(Format::Jpeg) => guarded(|| jpeg::read(&bytes, &mut budget, notes)),
        Some(Format::Tiff) => guarded(|| tiff::read(bytes, &mut budget, notes)),
        Some(format) => guarded(|| decode::read(&bytes, format, &mut budget)),
        None => {
            let claimed =
                Format::of_extension(path).filter(|format| format.is_image() || *format == Format::Npy);
            let (array, format) =
                text::read(&bytes, reading.decimal, notes).map_err(|why| match claimed {
                    Some(claimed) => anyhow!(
                        "it is not the {} file that its name says, nor any other image",
                        claimed.extension()
                    ),
                    None => why,
                })?;
            ensure!(claimed.is_none() || !bytes.is_empty(), "the file is empty");
            budget.spend(&[array.elements.len() as u64])?;
            Ok(Document::single(format, array))
        }
    }
}

/// Writes `document` whole, or not at all. What `format` cannot hold is named in `notes`.
pub fn write(
    path: &Path,
    mut document: Document,
    format: Format,
    quality: u8,
    notes: &mut Vec<String>,
) -> Result<()> {
    let encoded = guarded(|| {
        fit::document(&mut document, format, notes)?;
        let first = &document.pages[0].array;
        match format {
            Format::Npy => Ok(npy::write(first)),
            Format::Csv => Ok(text::write(first, ",")),
            Format::Tsv => Ok(text::write(first, "\t")),
            Format::Txt => Ok(text::write(first, " ")),
            Format::Tiff => tiff::write(&document.pages),
            Format::Jpeg => jpeg::write(&document.pages[0], quality),
            _ => encode::write(&document, format),
        }
    });
    io::save(
        path,
        &encoded.with_context(|| format!("cannot write {} as {}", path.display(), format.extension()))?,
    )
}
