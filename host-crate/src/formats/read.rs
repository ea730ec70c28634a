//! Reads files of any format.

use super::{
    bmp,
    budget::Budget,
    document::{Document, Series},
    file_bytes::FileBytes,
    foreign::ForeignFormat,
    format::{Format, NPY_MAGIC},
    gif,
    guard::guarded,
    io, jpeg, missing_sidecars,
    npy::{self, NpyLayout},
    png, pnm,
    promises::unsupported,
    sidecars,
    split::ByteStream,
    text::{self, TableHints},
    tiff, webp,
};
use crate::runtime::Device;
use anyhow::{Context, Result, anyhow, ensure};
use std::{fs::File, io::Read, path::Path};

/// The bytes that tell a format, that hold a `.npy` file's header, and that show whether a file is text.
const SIGNATURE: u64 = 12;
const START: u64 = 64 << 10;

/// How to read a file.
#[derive(Clone, Copy)]
pub struct ReadSettings<'a> {
    /// The most pixels, or array elements, in a document.
    pub max_pixels: u64,
    pub table: TableHints,
    /// Whether pictures are turned upright, as their EXIF or TIFF orientation says.
    pub orients: bool,
    /// Is told how many pixels are known to come, before they are decoded.
    pub announce: &'a (dyn Fn(u64) + Sync),
}

impl Default for ReadSettings<'_> {
    fn default() -> Self {
        Self { max_pixels: 1 << 30, table: TableHints::default(), orients: true, announce: &|_| {} }
    }
}

impl Document {
    /// Reads the samples that [`Pictures::lazily`] has left in the file, on the CPU `threads` of a device if one is given.
    pub fn load(&mut self, reading: ReadSettings, threads: Option<&Device>) -> Result<()> {
        let mut budget = Budget::new(reading.max_pixels).announcing(reading.announce);
        self.series
            .iter()
            .filter(|series| series.is_lazy())
            .try_for_each(|series| budget.spend_on_series(series))?;
        self.series.iter_mut().try_for_each(|series| series.load(threads))
    }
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
    /// `None` for bytes in memory.
    path: Option<&'a Path>,
    reading: ReadSettings<'a>,
    source: ByteStream,
    /// Of a regular file, or of bytes in memory. `None` is a stream: standard input or a pipe.
    len: Option<u64>,
    /// A regular file, for the formats that are read by random access.
    file: Option<File>,
    /// `None` is text.
    format: Option<Format>,
    /// Whether samples stay in a file that allows it.
    is_lazy: bool,
}

impl<'a> Pictures<'a> {
    pub fn open(path: &'a Path, reading: ReadSettings<'a>) -> Result<Self> {
        let file = io::open(path)?;
        let metadata = file.as_ref().and_then(|file| file.metadata().ok());
        let len = metadata.filter(|metadata| metadata.is_file()).map(|metadata| metadata.len());
        let regular = file.as_ref().filter(|_| len.is_some()).map(File::try_clone).transpose()?;
        let reader: Box<dyn Read> = match file {
            Some(file) => Box::new(file),
            None => Box::new(std::io::stdin()),
        };
        let mut source = ByteStream::new(reader);
        source.hold(SIGNATURE)?;
        if Format::of_content(&source.held).is_none() {
            source.hold(START)?;
        }
        let format = Format::of_content(&source.held);
        Ok(Self { path: Some(path), reading, source, len, file: regular, format, is_lazy: false })
    }

    /// A file's contents.
    pub fn of_bytes(bytes: &[u8], reading: ReadSettings<'a>) -> Result<Self> {
        let (mut source, len) = (ByteStream::new(Box::new(std::io::empty())), Some(bytes.len() as u64));
        source.reserve(bytes.len())?;
        source.held.extend_from_slice(bytes);
        Ok(Self {
            path: None,
            reading,
            source,
            len,
            file: None,
            format: Format::of_content(bytes),
            is_lazy: false,
        })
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

    /// As [`all`](Self::all), but the samples of a TIFF or `.npy` file stay on disk: see [`Series::take_frames`]. The limit
    /// on pixels then applies to each of their frames.
    pub fn lazily(self, notes: &mut Vec<String>) -> Result<Document> {
        Self { is_lazy: true, ..self }.all(notes)
    }

    fn budget(&self) -> Budget<'a> {
        Budget::new(self.reading.max_pixels).announcing(self.reading.announce)
    }

    fn decode(&mut self, budget: &mut Budget, notes: &mut Vec<String>) -> Result<Document> {
        let Some(format) = self.format else { return self.decode_text(budget, notes) };
        let mut series = guarded(|| match format {
            Format::Npy => Ok(vec![self.decode_npy(budget)?]),
            Format::Tiff => self.open_tiff(budget, notes),
            _ => Ok(vec![self.decode_picture(format, budget, notes)?]),
        })?;
        if let Some(path) = self.path.filter(|_| self.len.is_some() && format.is_image()) {
            sidecars::read(path, &mut series[0].metadata, notes);
            missing_sidecars::read(path, &mut series[0], self.reading.max_pixels)?;
        }
        series.iter_mut().filter(|_| format.is_image()).try_for_each(Series::settle_metadata)?;
        series.iter_mut().filter(|_| !self.is_lazy).try_for_each(|series| series.load(None))?;
        Ok(Document { format, series })
    }

    fn take_disk(&mut self) -> Option<FileBytes<'static>> {
        self.file.take().zip(self.len).map(|(file, len)| FileBytes::Disk { file, len })
    }

    fn open_tiff(&mut self, budget: &mut Budget, notes: &mut Vec<String>) -> Result<Vec<Series>> {
        let storage = match self.take_disk() {
            Some(disk) => disk,
            None => FileBytes::Memory(self.source.take_all()?.into()),
        };
        match self.is_lazy {
            true => tiff::open(
                storage,
                self.reading.orients,
                &mut Budget::per_frame(self.reading.max_pixels),
                notes,
            ),
            false => tiff::open(storage, self.reading.orients, budget, notes),
        }
    }

    fn decode_npy(&mut self, budget: &mut Budget) -> Result<Series> {
        if !self.source.held.starts_with(NPY_MAGIC) {
            return npy::read_archive(&self.take_picture(Format::Npy, budget)?, budget).map(Series::unnamed);
        }
        self.source.hold(START)?;
        let layout = NpyLayout::parse(&self.source.held)?;
        if let Some(disk) = self.take_disk().filter(|_| self.is_lazy && layout.has_frames()) {
            return layout.open(disk);
        }
        let (start, rest) = self.source.take_held();
        layout.read(&start, rest, self.len, budget).map(Series::unnamed)
    }

    fn decode_picture(
        &mut self,
        format: Format,
        budget: &mut Budget,
        notes: &mut Vec<String>,
    ) -> Result<Series> {
        let (mut bytes, orients) = (self.take_picture(format, budget)?, self.reading.orients);
        match format {
            Format::Png => png::read(&bytes, orients, budget),
            Format::Jpeg => {
                // What follows a JPEG in a file is part of it, and is not a further frame.
                if self.len.is_some() {
                    bytes.extend(self.source.take_all()?);
                }
                jpeg::read(bytes, orients, budget, notes)
            }
            Format::Gif => gif::read(&bytes, budget),
            Format::Webp => webp::read(&bytes, orients, budget),
            Format::Bmp => bmp::read(&bytes, budget),
            _ => pnm::read(&bytes, budget),
        }
    }

    fn take_picture(&mut self, format: Format, budget: &Budget) -> Result<Vec<u8>> {
        // Room that is not filled costs nothing, and growing would copy.
        let len = self.len.filter(|_| budget.is_untouched()).unwrap_or(0) as usize;
        let _ = self.source.reserve(len.saturating_sub(self.source.held.len()));
        self.source.take_picture(format, self.reading.max_pixels)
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
        let claimed = self
            .path
            .and_then(Format::of_extension)
            .filter(|format| format.is_image() || *format == Format::Npy);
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
