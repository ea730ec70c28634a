//! Writes an array that a command has computed from files.

use super::options::OutputOptions;
use super::stderr::tell;
use crate::formats::{self, Document, Format, FrameWriter};
use anyhow::Result;
use std::path::Path;

/// Where a result goes, which is checked before any work.
pub struct ResultFile<'a> {
    path: &'a Path,
    format: Format,
    writing: &'a OutputOptions,
}

impl<'a> ResultFile<'a> {
    /// Text on standard output, unless `writing` says otherwise.
    pub fn new(writing: &'a OutputOptions) -> Result<Self> {
        let path = writing.output.as_deref().unwrap_or(Path::new("-"));
        Ok(Self { path, format: writing.format_for(path)?.unwrap_or(Format::Txt), writing })
    }

    pub fn is_image(&self) -> bool {
        self.format.is_image()
    }

    pub fn is_text(&self) -> bool {
        self.format.is_text()
    }

    /// Whether it holds only levels of 8 or 16 bits.
    pub fn is_picture(&self) -> bool {
        !self.writing.settings(self.format).takes_any_type()
    }

    pub fn warn(&self, note: &str) {
        tell(format_args!("warning: {}: {note}", self.path.display()))
    }

    pub fn write(&self, document: Document) -> Result<()> {
        let mut notes: Vec<String> = Vec::new();
        formats::write(self.path, document, self.writing.settings(self.format), &mut notes)?;
        notes.iter().for_each(|note| self.warn(note));
        Ok(())
    }

    pub fn format(&self) -> Format {
        self.format
    }

    /// Whether it can be written a few frames at a time.
    pub fn takes_frames(&self) -> bool {
        self.format.is_written_by_frames()
    }

    /// Begins a file that has the header of `document`.
    pub fn begin(&self, document: Document, notes: &mut Vec<String>) -> Result<FrameWriter> {
        FrameWriter::create(self.path, document, self.writing.settings(self.format), notes)
    }
}
