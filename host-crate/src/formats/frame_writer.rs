//! Writes a file frame by frame, so that it may be larger than memory.

use super::{
    array::{Array, Elements},
    document::{Document, FrameSamples, Series},
    encoder::Encoder,
    format::Format,
    guard::guarded,
    metadata::SeriesMetadata,
    save::OutputFile,
    sidecars::SidecarFiles,
    write::{self, WriteSettings, add_new},
};
use crate::runtime::Device;
use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};

/// A file that is being written. If it is dropped before [`finish`](Self::finish), it leaves no file, and an earlier one intact.
pub struct FrameWriter {
    path: PathBuf,
    settings: WriteSettings,
    /// The headers. If the frames are streamed, they have been fitted to the format.
    document: Document,
    /// For each series, what its frames are when they arrive, and how many are still to come.
    expected: Vec<(Series, usize)>,
    /// `None` for a format that needs all its frames at once. They are then collected in `document`.
    stream: Option<(Encoder, SidecarFiles)>,
}

impl FrameWriter {
    /// Begins a file that has the shapes, types and metadata of `document`, whose series are headers.
    pub fn create(
        path: &Path,
        mut document: Document,
        settings: WriteSettings,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let expect = |series: &Series| Ok((series.header_of_frames()?, series.frame_count()));
        let (expected, mut stream) = (document.series.iter().map(expect).collect::<Result<_>>()?, None);
        if settings.format.is_written_by_frames() {
            for series in &mut document.series {
                series.make_room_for_nan(settings.format, notes)?;
            }
            let sidecars = write::prepare_file(path, &mut document, settings, notes)?;
            let output = OutputFile::create(path, settings.format == Format::Tiff)?;
            stream =
                Some((Encoder::new(&document.series, settings.format, settings.deflates, output)?, sidecars));
        }
        Ok(Self { path: path.to_owned(), settings, document, expected, stream })
    }

    /// Adds the samples and the mask of `frames`, which are the next whole frames of the first series that lacks any.
    pub fn write(&mut self, frames: Series, threads: Option<&Device>, notes: &mut Vec<String>) -> Result<()> {
        ensure!(frames.jpeg.is_none(), "a JPEG file is decoded before its frame is written");
        let (elements, format) = (frames.array.elements, self.settings.format);
        if elements.is_empty() {
            return Ok(());
        }
        let index =
            self.expected.iter().position(|(_, left)| *left > 0).context("it has all its frames already")?;
        let ((kind, left), header) = (&mut self.expected[index], &mut self.document.series[index]);
        let (given, wanted) = (elements.dtype(), kind.array.elements.dtype());
        ensure!(given == wanted, "its frames are {wanted}, and these are {given}");
        let frame_len: usize = kind.frame_shape().iter().product();
        ensure!(
            elements.len().is_multiple_of(frame_len) && elements.len() / frame_len <= *left,
            "it lacks {left} frames of {frame_len} samples, which {} samples do not fit",
            elements.len()
        );
        let mut series = kind.header_of_frames()?;
        series.array.shape[0] = elements.len() / frame_len;
        *left -= series.array.shape[0];
        series.array = Array { elements, ..series.array };
        series.metadata = SeriesMetadata { mask: frames.metadata.mask, ..series.metadata };

        let Some((encoder, _)) = &mut self.stream else { return header.append_samples(&mut series) };
        let mut found: Vec<String> = Vec::new();
        guarded(|| write::fit_values(&mut series, format, &mut found))
            .with_context(|| write::cannot_write(&self.path, format))?;
        add_new(notes, found);
        // Frames in which nothing is missing are still integers, in a file that has floats for the sake of NaN.
        let elements: Elements = match header.array.elements.dtype() {
            stored if stored == series.array.elements.dtype() => series.array.elements,
            stored => series.array.elements.converted(stored)?,
        };
        encoder.write(index, header, FrameSamples { elements, mask: series.metadata.mask }, threads)
    }

    /// Completes the file, and gives it its name.
    pub fn finish(mut self, notes: &mut Vec<String>) -> Result<()> {
        let lacks = |(kind, left): &(Series, usize)| if kind.frame_shape().contains(&0) { 0 } else { *left };
        let lacking: usize = self.expected.iter().map(lacks).sum();
        ensure!(lacking == 0, "cannot write {}: it lacks {lacking} of its frames", self.path.display());
        let Some((encoder, sidecars)) = self.stream else {
            return write::write(&self.path, self.document, self.settings, notes);
        };
        let mut found: Vec<String> = Vec::new();
        encoder.finish(&mut self.document.series, &mut found)?;
        add_new(notes, found);
        sidecars.save()
    }
}
