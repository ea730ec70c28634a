//! Reads files of any format.

use super::{
    bmp,
    budget::Budget,
    document::{Document, Series},
    foreign::ForeignFormat,
    format::{Format, NPY_MAGIC},
    gif,
    guard::guarded,
    io, jpeg, missing_sidecars, npy, png, pnm,
    promises::{self, unsupported},
    sidecars,
    split::ByteStream,
    text::{self, TableHints},
    tiff, webp,
};
use crate::runtime::Device;
use anyhow::{Context, Result, anyhow, ensure};
use std::path::Path;

/// The bytes that tell a format, that hold a `.npy` file's header, and that show whether a file is text.
const SIGNATURE: u64 = 12;
const START: u64 = 64 << 10;

/// How to read a file.
#[derive(Clone, Copy)]
pub struct ReadSettings<'a> {
    /// The most pixels, or array elements, in a document.
    pub max_pixels: u64,
    pub table: TableHints,
    /// Is told how many pixels are known to come, before they are decoded.
    pub announce: &'a dyn Fn(u64),
}

/// All that a file holds, as one document. What the user should know of it goes in `notes`.
pub fn read(path: &Path, reading: ReadSettings, notes: &mut Vec<String>) -> Result<Document> {
    let mut document = Pictures::open(path, reading)?.all(notes)?;
    document.series.iter_mut().try_for_each(|series| series.decode(&Device::cpu(), notes)).map(|()| document)
}

/// A file or a stream. PNG, JPEG, BMP or PNM pictures may follow one another in a stream, and PNM pictures in a file.
///
/// A JPEG picture that is a document by itself is not decoded: see [`Series::jpeg`].
pub struct Pictures<'a> {
    path: &'a Path,
    reading: ReadSettings<'a>,
    source: ByteStream,
    /// Of a regular file. `None` is a stream: standard input or a pipe.
    len: Option<u64>,
    /// `None` is text.
    format: Option<Format>,
}

impl<'a> Pictures<'a> {
    pub fn open(path: &'a Path, reading: ReadSettings<'a>) -> Result<Self> {
        let mut source = ByteStream::new(io::open(path)?);
        source.hold(SIGNATURE)?;
        if Format::of_content(&source.held).is_none() {
            source.hold(START)?;
        }
        let len = promises::file_len(path).filter(|_| !io::is_standard(path));
        Ok(Self { path, reading, len, format: Format::of_content(&source.held), source })
    }

    /// The format of the pictures, if more than one can come.
    pub fn streaming_format(&self) -> Option<Format> {
        self.format.filter(|format| format.streams())
    }

    /// The next picture, as soon as its last byte has arrived.
    pub fn next(&mut self, notes: &mut Vec<String>) -> Result<Document> {
        self.decode(&mut self.budget(), notes)
    }

    /// Whether another picture follows. It waits for that to begin, or for the end.
    pub fn has_more(&mut self, notes: &mut Vec<String>) -> Result<bool> {
        if self.streaming_format().is_none() {
            return Ok(false);
        }
        let source = &mut self.source;
        while source.hold(1)? && (source.held[0].is_ascii_whitespace() || source.held[0] == 0) {
            let padding =
                source.held.iter().take_while(|&&byte| byte.is_ascii_whitespace() || byte == 0).count();
            source.held.drain(..padding);
        }
        source.hold(SIGNATURE)?;
        let follows = Format::of_content(&source.held);
        // Netpbm alone defines a file of several pictures. In any other file, viewers show only the first.
        let is_sequence = self.len.is_none() || [self.format, follows] == [Some(Format::Pnm); 2];
        self.format = follows.filter(|format| format.streams() && is_sequence);
        if self.format.is_none() && !source.held.is_empty() {
            notes.push(match follows {
                Some(_) => "a further picture after its end was left out; pictures in a row are read as frames only from standard input or a pipe",
                None => "what follows the last picture is no picture, and was left out",
            }.to_owned());
        }
        Ok(self.format.is_some())
    }

    /// All the pictures, as the frames of one document.
    pub fn all(mut self, notes: &mut Vec<String>) -> Result<Document> {
        let mut budget = self.budget();
        let mut document = self.decode(&mut budget, notes)?;
        while self.has_more(notes)? {
            document.append(self.decode(&mut budget, notes).context("in a later picture")?, notes)?;
        }
        Ok(document)
    }

    fn budget(&self) -> Budget<'a> {
        Budget::new(self.reading.max_pixels).announcing(self.reading.announce)
    }

    fn decode(&mut self, budget: &mut Budget, notes: &mut Vec<String>) -> Result<Document> {
        let Some(format) = self.format else { return self.decode_text(budget, notes) };
        let len = self.len;
        if self.source.held.starts_with(NPY_MAGIC) {
            // It is read straight into the array.
            self.source.hold(START)?;
            let (start, rest) = self.source.take_held();
            return Ok(Document::single(
                format,
                Series::unnamed(guarded(|| npy::read(&start, rest, len, budget))?),
            ));
        }
        // Room that is not filled costs nothing, and growing would copy.
        let _ = self.source.reserve(len.filter(|_| budget.is_untouched()).unwrap_or(0) as usize);
        let mut bytes = self.source.take_picture(format, self.reading.max_pixels)?;
        // What follows a JPEG in a file is part of it, and is not a further frame.
        if format == Format::Jpeg && len.is_some() {
            bytes.extend(self.source.take_all()?);
        }
        let mut series = guarded(|| match format {
            Format::Tiff => tiff::read(&bytes, budget, notes),
            Format::Png => png::read(&bytes, budget).map(|series| vec![series]),
            Format::Jpeg => jpeg::read(bytes, budget, notes).map(|series| vec![series]),
            Format::Gif => gif::read(&bytes, budget).map(|series| vec![series]),
            Format::Webp => webp::read(&bytes, budget).map(|series| vec![series]),
            Format::Bmp => bmp::read(&bytes, budget).map(|series| vec![series]),
            Format::Npy => npy::read_archive(&bytes, budget).map(|array| vec![Series::unnamed(array)]),
            _ => pnm::read(&bytes, budget).map(|series| vec![series]),
        })?;
        if len.is_some() && format.is_image() {
            sidecars::read(self.path, &mut series[0].metadata, notes);
            missing_sidecars::read(self.path, &mut series[0], self.reading.max_pixels)?;
        }
        series.iter_mut().filter(|_| format.is_image()).try_for_each(Series::settle_metadata)?;
        Ok(Document { format, series })
    }

    fn decode_text(&mut self, budget: &mut Budget, notes: &mut Vec<String>) -> Result<Document> {
        if let Some(ForeignFormat { name, .. }) = ForeignFormat::of(&self.source.held) {
            return Err(unsupported(format_args!("the format {name}")));
        }
        ensure!(
            text::is_text(&self.source.held),
            "it is not a PNG, JPEG, TIFF, WebP, BMP, GIF, PNM, .npy, .npz or text file; text must be UTF-8, or UTF-16 with a byte order mark"
        );
        let bytes = self.source.take_all()?;
        let claimed =
            Format::of_extension(self.path).filter(|format| format.is_image() || *format == Format::Npy);
        ensure!(claimed.is_none() || !bytes.is_empty(), "the file is empty");
        let (array, format) =
            text::read(&bytes, self.reading.table, budget, notes).map_err(|why| match claimed {
                Some(claimed) => anyhow!(
                    "it is not the {} file that its name says, nor any other image",
                    claimed.extension()
                ),
                None => why,
            })?;
        Ok(Document::single(format, Series::unnamed(array)))
    }
}
