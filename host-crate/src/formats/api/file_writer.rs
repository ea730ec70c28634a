//! A file that is written frame by frame.

use super::{errors, write_options::WriteOptions};
use crate::{
    error::{self, error},
    formats::{
        array::Array,
        document::Series,
        frame_reader::{CHUNK_BYTES, runs},
        frame_writer::FrameWriter,
    },
    runtime::Device,
    spec::number::DType,
    tensor::{IntoView, Tensor, View},
};
use anyhow::{Context, Result, ensure};
use std::{
    fmt,
    path::{Path, PathBuf},
};

/// A file that is written frame by frame. [`FileReader`](super::FileReader) says what frames are.
///
/// TIFF and `.npy` go to disk as they come, so the file may be larger than memory. A TIFF file that may pass 4 GB is BigTIFF.
/// Other formats are collected, and encoded at the end.
///
/// The frames go to a temporary file beside the path, which [`finish`](Self::finish) renames. A writer that fails, or is
/// dropped before that, leaves no file, and an earlier file intact.
#[must_use = "a file is written only by `finish`"]
pub struct FileWriter {
    path: PathBuf,
    /// `None` after a failure.
    frames: Option<FrameWriter>,
    frame_shape: Vec<usize>,
    dtype: DType,
    notes: Vec<String>,
}

impl FileWriter {
    /// Begins a file of the whole array's `shape`, in the format of its extension and with the default [`WriteOptions`].
    pub fn create(path: impl AsRef<Path>, shape: impl AsRef<[usize]>, dtype: DType) -> error::Result<Self> {
        Self::with_options(path, shape, dtype, &WriteOptions::new())
    }

    /// Begins a file of the whole array's `shape`.
    pub fn with_options(
        path: impl AsRef<Path>,
        shape: impl AsRef<[usize]>,
        dtype: DType,
        options: &WriteOptions,
    ) -> error::Result<Self> {
        let (path, shape) = (errors::as_file(path.as_ref()), shape.as_ref());
        let create = || {
            let bytes = shape.iter().try_fold(dtype.size(), |bytes, &len| bytes.checked_mul(len.max(1)));
            ensure!(
                bytes.is_some_and(|bytes| bytes <= isize::MAX as usize),
                error!(TooLarge, "no file holds the shape {shape:?}")
            );
            let (format, mut notes) = (options.format_for(&path)?, Vec::new());
            let document = options.header(shape, dtype, format, &mut notes)?;
            let frame_shape = document.series[0].frame_shape().to_vec();
            let frames = Some(FrameWriter::create(&path, document, options.settings(format)?, &mut notes)?);
            Ok(Self { path: path.to_path_buf(), frames, frame_shape, dtype, notes })
        };
        create().map_err(|why| errors::of_writing(why, Some(&path)))
    }

    /// The last axes of the shape: the rows, the columns, and the channels if there are any.
    pub fn frame_shape(&self) -> &[usize] {
        &self.frame_shape
    }

    /// Adds the next frames. Their shape is [that of a frame](Self::frame_shape), after any number of other axes.
    pub fn write(&mut self, frames: &Tensor) -> error::Result<()> {
        self.write_view(frames.device(), frames)
    }

    /// The same for frames that lie anywhere that `device` can read. They are compressed on its CPU threads.
    pub fn write_view<'a>(&mut self, device: &Device, frames: impl IntoView<'a>) -> error::Result<()> {
        let frames = frames.into_view()?;
        let outcome = self
            .check(frames)
            .and_then(|()| self.write_pieces(device, frames).inspect_err(|_| self.frames = None));
        outcome.map_err(|why| errors::of_writing(why, Some(&self.path)))
    }

    /// Completes the file and gives it its name. The result is a warning for each thing that the format could not hold.
    ///
    /// # Errors
    ///
    /// Among others, some of the frames have not been written.
    pub fn finish(mut self) -> error::Result<Vec<String>> {
        let outcome = self.frames.take().context(FAILED).and_then(|frames| frames.finish(&mut self.notes));
        outcome.map_err(|why| errors::of_writing(why, Some(&self.path)))?;
        Ok(self.notes.iter().map(|note| errors::reworded(note)).collect())
    }

    fn check(&self, frames: View) -> Result<()> {
        let (shape, dtype) = (frames.shape(), frames.dtype());
        ensure!(
            shape.ends_with(&self.frame_shape) && dtype == self.dtype,
            error!(
                Mismatch,
                "its frames are {} of the shape {:?}, and these are {dtype} of {shape:?}",
                self.dtype,
                self.frame_shape
            )
        );
        Ok(())
    }

    /// Cuts `frames` along their first axes, so that the host's copy of each piece stays small.
    fn write_pieces(&mut self, device: &Device, frames: View) -> Result<()> {
        let bytes = frames.len() * self.dtype.size();
        if bytes > CHUNK_BYTES && frames.shape().len() > self.frame_shape.len() {
            let len = frames.shape()[0];
            if len == 1 {
                return self.write_pieces(device, frames.select(0, 0)?);
            }
            return runs(0..len, bytes / len, CHUNK_BYTES)
                .try_for_each(|run| self.write_pieces(device, frames.slice(0, run)?));
        }
        device.cpu_side().check_interrupt()?;
        let (piece, writer) =
            (Series::unnamed(on_host(device, frames)?), self.frames.as_mut().context(FAILED)?);
        device.cpu_side().install(|| writer.write(piece, Some(device), &mut self.notes))
    }
}

const FAILED: &str = "an earlier failure has ended this file";

impl fmt::Debug for FileWriter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FileWriter").field("path", &self.path).finish_non_exhaustive()
    }
}

/// A copy of `samples`, row by row in host memory.
pub(super) fn on_host(device: &Device, samples: View) -> Result<Array> {
    let mut array = Array::zeros(samples.shape().to_vec(), samples.dtype())?;
    device.copy_view(samples, array.view_mut()?)?;
    Ok(array)
}
