//! Decodes many files in memory, in three stages, so that the caller can allocate all the results at once.
//!
//! 1. [`PendingFile::new`] reads a JPEG file's headers, and leaves any other file alone.
//! 2. [`unpack_all`] decodes those others on the CPU's threads. Every shape is then known.
//! 3. [`decode_into`] decodes the JPEG files with shared launches, and copies the others.

use super::{
    conversion::Conversion,
    errors,
    file_reader::{FileReader, decode_jpegs},
    metadata::Metadata,
    read_options::ReadOptions,
};
use crate::{
    error::Result,
    formats::{array::Array, budget::Budget, format::Format, jpeg, read::Pictures},
    ops::jpeg::Jpeg,
    runtime::Device,
    spec::number::DType,
    tensor::ViewMut,
};
use std::sync::Arc;

/// A member of a batch.
pub struct PendingFile<'a> {
    bytes: &'a [u8],
    options: &'a ReadOptions,
    progress: Progress<'a>,
}

enum Progress<'a> {
    /// With the shape of its result.
    Jpeg(Box<Jpeg<'a>>, Vec<usize>),
    Packed,
    Unpacked(Array, Metadata, Vec<String>),
}

impl<'a> PendingFile<'a> {
    /// Reads the headers of a JPEG file.
    pub fn new(bytes: &'a [u8], options: &'a ReadOptions) -> Result<Self> {
        let picks_all = options.frame.unwrap_or(0) == 0 && options.series.unwrap_or(0) == 0;
        let keeps_values = options.missing.flatten().is_none() && options.white.is_none();
        if Format::of_content(bytes) != Some(Format::Jpeg)
            || !picks_all
            || !keeps_values
            || options.axes.is_some()
        {
            return Ok(Self { bytes, options, progress: Progress::Packed });
        }
        let jpeg =
            jpeg::parse(bytes, options.settings.orients, &mut Budget::new(options.settings.max_pixels))
                .map_err(|why| errors::of_reading(why, None))?;
        let shape = if options.is_rgb { [&jpeg.shape()[..2], &[3]].concat() } else { jpeg.shape().to_vec() };
        Ok(Self { bytes, options, progress: Progress::Jpeg(Box::new(jpeg), shape) })
    }

    /// The headers, if the last stage decodes it.
    pub fn jpeg(&self) -> Option<&Jpeg<'a>> {
        if let Progress::Jpeg(jpeg, _) = &self.progress { Some(jpeg) } else { None }
    }

    /// The shape and the type of its result, after [`unpack_all`].
    pub fn form(&self) -> (&[usize], DType) {
        match &self.progress {
            Progress::Jpeg(_, shape) => (shape, DType::U8),
            Progress::Unpacked(array, ..) => (&array.shape, array.elements.dtype()),
            Progress::Packed => unreachable!("a file is unpacked before its shape is asked for"),
        }
    }

    /// What the user should know of it, after [`decode_into`].
    pub fn warnings(&self) -> Vec<String> {
        match &self.progress {
            Progress::Jpeg(jpeg, _) => {
                let mut notes: Vec<String> = Vec::new();
                // Only a CMYK file's metadata bears on its pixels.
                if jpeg.is_cmyk() {
                    jpeg::header(jpeg, self.bytes, &mut notes);
                }
                notes.into_iter().chain(jpeg.warning()).collect()
            }
            Progress::Unpacked(.., warnings) => warnings.clone(),
            Progress::Packed => Vec::new(),
        }
    }

    pub(super) fn metadata(&self) -> Result<Metadata> {
        let jpeg = match &self.progress {
            Progress::Jpeg(jpeg, _) => jpeg,
            Progress::Unpacked(_, metadata, _) => return Ok(metadata.clone()),
            Progress::Packed => unreachable!("a file is unpacked before its metadata is asked for"),
        };
        let (mut header, format) = (jpeg::header(jpeg, self.bytes, &mut Vec::new()), Format::Jpeg);
        let planned = header
            .settle_metadata()
            .and_then(|()| Conversion::plan(&mut header, format, self.options, &mut Vec::new()));
        planned.map_err(|why| errors::of_reading(why, None))?;
        Ok(Metadata { header: Arc::new(header), format, no_data: None, has_holes: false, notes: Vec::new() })
    }
}

/// Decodes the files that are no plain JPEG files, one on each of the device's CPU threads.
pub fn unpack_all(device: &Device, files: &mut [Result<PendingFile>]) {
    let is_packed =
        |file: &&mut Result<PendingFile>| matches!(file, Ok(PendingFile { progress: Progress::Packed, .. }));
    let packed: Vec<&mut Result<PendingFile>> = files.iter_mut().filter(is_packed).collect();
    let inputs: Vec<_> =
        packed.iter().flat_map(|file| file.as_ref().ok()).map(|file| (file.bytes, file.options)).collect();
    if inputs.is_empty() {
        return;
    }
    let cpu = device.cpu_side();
    let unpack = |index: usize| -> anyhow::Result<(Array, Metadata, Vec<String>)> {
        cpu.check_interrupt()?;
        let (bytes, options) = inputs[index];
        let reader = FileReader::new(Pictures::of_bytes(bytes, options.settings)?, options)?;
        Ok((reader.unpack(device)?, reader.metadata().clone(), reader.warnings()))
    };
    for (file, outcome) in packed.into_iter().zip(cpu.install(|| cpu.tasks(inputs.len(), true, &unpack))) {
        match (outcome, &mut *file) {
            (Ok((array, metadata, warnings)), Ok(file)) => {
                file.progress = Progress::Unpacked(array, metadata, warnings)
            }
            (Err(why), _) => *file = Err(errors::of_reading(why, None)),
            (Ok(_), Err(_)) => {}
        }
    }
}

/// Fills each file's view, which has its [form](PendingFile::form).
pub fn decode_into(device: &Device, pairs: Vec<(&PendingFile, ViewMut)>) -> Vec<Result<()>> {
    let mut jpegs: Vec<(&Jpeg, ViewMut)> = Vec::new();
    let mut copied: Vec<Option<Result<()>>> = Vec::new();
    for (file, out) in pairs {
        copied.push(match &file.progress {
            Progress::Jpeg(jpeg, _) => {
                jpegs.push((jpeg, out));
                None
            }
            Progress::Unpacked(array, ..) => {
                Some(array.view().and_then(|samples| device.copy_view(samples, out)))
            }
            Progress::Packed => unreachable!("a file is unpacked before it is copied"),
        });
    }
    let mut decoded = decode_jpegs(device, jpegs).into_iter();
    copied.into_iter().filter_map(|outcome| outcome.or_else(|| decoded.next())).collect()
}
