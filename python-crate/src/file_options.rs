//! The arguments of the functions on files, and their failures.

use crate::failure::{Failure, Result, ensure, failure};
use ironwarp::{
    Device, Error, ErrorKind, Missing, Subsampling,
    formats::{Decimal, FileReader, Format, ReadOptions, WriteOptions, internal::Background},
};
use pyo3::prelude::*;
use std::{io, path::PathBuf};

/// Whether a file, or an array that is to become one, is the cause. That is a `ValueError`.
pub fn is_fault_of_file(why: &Error) -> bool {
    use ErrorKind::{InvalidArgument, InvalidData, Mismatch, TooLarge, Unsupported};
    matches!(why.kind(), InvalidArgument | InvalidData | Mismatch | TooLarge | Unsupported)
}

pub fn file_failure(why: Error) -> Failure {
    match why.io_kind() {
        // pyo3 picks the subclass of `OSError`.
        Some(kind) => PyErr::from(io::Error::new(kind, why.to_string())).into(),
        None if is_fault_of_file(&why) => failure!(PyValueError, "{why}"),
        None => why.into(),
    }
}

/// Files pass through host memory, which a CUDA graph cannot record. Asked first, that is not taken for a fault of each file.
pub fn refuse_capture(device: &Device) -> Result<()> {
    ensure!(
        !device.is_capturing()?,
        PyNotImplementedError,
        "files cannot be read or written while a CUDA graph is being captured"
    );
    Ok(())
}

/// The usual extension of the format that has this one.
#[pyfunction]
pub fn format_named(name: &str) -> Result<&'static str> {
    Ok(name.parse::<Format>()?.extension())
}

/// Applies `with` if there is a `value`.
fn given<O, T>(options: O, value: Option<T>, with: impl FnOnce(O, T) -> O) -> O {
    match value {
        Some(value) => with(options, value),
        None => options,
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct ReadArguments {
    rgb: bool,
    orient: bool,
    indices: bool,
    max_pixels: u64,
    missing: Option<f64>,
    /// Whether no sample counts as missing.
    reads_stored: bool,
    white: Option<f64>,
    axes: Option<String>,
    series: Option<usize>,
    frame: Option<usize>,
    decimal: Option<String>,
    header: Option<bool>,
    totals: Option<bool>,
}

impl ReadArguments {
    pub fn options(&self) -> Result<ReadOptions> {
        let decimal = |name: &str| match name {
            "point" => Ok(Decimal::Point),
            "comma" => Ok(Decimal::Comma),
            other => Err(failure!(PyValueError, "decimal is 'point' or 'comma', not '{other}'")),
        };
        let mut options = ReadOptions::new()
            .with_rgb(self.rgb)
            .with_orientation(self.orient)
            .with_indices(self.indices)
            .with_max_pixels(self.max_pixels);
        if self.reads_stored || self.missing.is_some() {
            options = options.with_missing(self.missing.map(Missing::new));
        }
        options = given(options, self.white, ReadOptions::with_white);
        options = given(options, self.axes.as_deref(), ReadOptions::with_axes);
        options = given(options, self.series, ReadOptions::with_series);
        options = given(options, self.frame, ReadOptions::with_frame);
        options =
            given(options, self.decimal.as_deref().map(decimal).transpose()?, ReadOptions::with_decimal);
        options = given(options, self.header, ReadOptions::with_header);
        Ok(given(options, self.totals, ReadOptions::with_totals))
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct WriteArguments {
    format: String,
    quality: Option<u8>,
    subsampling: Option<String>,
    deflates: bool,
    white: Option<f64>,
    background: String,
    axes: Option<String>,
    missing: Option<f64>,
    /// The file whose metadata is carried over.
    like: Option<PathBuf>,
    exif: bool,
}

impl WriteArguments {
    pub fn format(&self) -> Result<Format> {
        Ok(self.format.parse()?)
    }

    /// All but the metadata.
    pub fn options(&self) -> Result<WriteOptions> {
        let subsampling = |name: &str| match name {
            "4:4:4" => Ok(Subsampling::Yuv444),
            "4:2:2" => Ok(Subsampling::Yuv422),
            "4:2:0" => Ok(Subsampling::Yuv420),
            other => Err(failure!(PyValueError, "subsampling is '4:4:4', '4:2:2' or '4:2:0', not '{other}'")),
        };
        let Background(rgb) = self.background.parse().map_err(|advice| {
            failure!(PyValueError, "the background cannot be '{}'; {advice}", self.background)
        })?;
        let mut options = WriteOptions::new()
            .with_format(self.format()?)
            .with_compression(self.deflates)
            .with_background(rgb)
            .with_exif(self.exif);
        options = given(options, self.quality, WriteOptions::with_quality);
        options = given(
            options,
            self.subsampling.as_deref().map(subsampling).transpose()?,
            WriteOptions::with_subsampling,
        );
        options = given(options, self.white, WriteOptions::with_white);
        options = given(options, self.axes.as_deref(), WriteOptions::with_axes);
        Ok(given(options, self.missing.map(Missing::new), WriteOptions::with_missing))
    }

    /// For an array of `shape`, which is that of the file `like` or of one of its frames. It opens that file.
    pub fn options_with_metadata(&self, shape: &[usize]) -> Result<WriteOptions> {
        let Some(path) = &self.like else { return self.options() };
        let reader = FileReader::open(path).map_err(file_failure)?;
        let outer_axes = reader.shape().len() - reader.frame_shape().len();
        let metadata = match outer_axes > 0 && shape == reader.frame_shape() {
            true => reader.metadata().reduced((0..outer_axes).collect::<Vec<usize>>())?,
            false => reader.metadata().clone(),
        };
        Ok(self.options()?.with_metadata(&metadata))
    }
}
