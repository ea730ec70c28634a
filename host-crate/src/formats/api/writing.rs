//! Whole tensors to files.

use super::{
    errors,
    file_writer::{FileWriter, on_host},
    write_options::WriteOptions,
};
use crate::{
    error::Result,
    formats::{
        document::Document,
        format::Format,
        write::{self as codecs, WriteSettings},
    },
    ops::jpeg::JpegOptions,
    runtime::Device,
    tensor::{IntoView, Tensor, View},
};
use parking_lot::Mutex;
use std::path::Path;

/// The contents of a file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Encoded {
    /// The whole file.
    pub bytes: Vec<u8>,
    /// One for each thing that the format could not hold.
    pub warnings: Vec<String>,
}

/// Writes a file in the [`Format`] of its extension, whole or not at all. A GPU encodes JPEG itself.
///
/// The result is a warning for each thing that the format could not hold, such as alpha or 16 bits in JPEG.
///
/// # Errors
///
/// Each names the file. [`Io`](crate::ErrorKind::Io) if it cannot be written, and
/// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) if the format cannot hold the tensor.
pub fn write(path: impl AsRef<Path>, tensor: &Tensor) -> Result<Vec<String>> {
    WriteOptions::new().write(path, tensor)
}

/// The contents of the file that [`write()`] would write.
pub fn encode(tensor: &Tensor, format: Format) -> Result<Encoded> {
    WriteOptions::new().encode(tensor, format)
}

impl WriteOptions {
    /// As [`write()`].
    pub fn write(&self, path: impl AsRef<Path>, tensor: &Tensor) -> Result<Vec<String>> {
        self.write_view(tensor.device(), path, tensor)
    }

    /// The same for samples that lie anywhere that `device` can read.
    pub fn write_view<'a>(
        &self,
        device: &Device,
        path: impl AsRef<Path>,
        samples: impl IntoView<'a>,
    ) -> Result<Vec<String>> {
        let (path, samples) = (errors::as_file(path.as_ref()), samples.into_view()?);
        let failed = |why: anyhow::Error| errors::of_writing(why, Some(&path));
        let format = self.format_for(&path).map_err(failed)?;
        if format.is_written_by_frames() {
            let mut writer = FileWriter::with_options(&path, samples.shape(), samples.dtype(), self)?;
            return writer.write_view(device, samples).and_then(|()| writer.finish());
        }
        let Gathered { document, settings, mut notes } =
            self.gather(device, &[samples], format).remove(0).map_err(failed)?;
        let write = || {
            device.cpu_side().check_interrupt()?;
            codecs::write(&path, document, settings, &mut notes)
        };
        device.cpu_side().install(write).map_err(failed)?;
        Ok(notes.iter().map(|note| errors::reworded(note)).collect())
    }

    /// As [`encode`].
    pub fn encode(&self, tensor: &Tensor, format: Format) -> Result<Encoded> {
        self.encode_batch(tensor.device(), &[tensor.view()], format).remove(0)
    }

    /// Encodes arrays of any shapes. JPEG files share their launches on a GPU, and the device's CPU threads take other formats.
    /// Each array has a result of its own, and one that fails does not disturb the others.
    pub fn encode_batch(&self, device: &Device, arrays: &[View], format: Format) -> Vec<Result<Encoded>> {
        let (gathered, cpu) = (self.gather(device, arrays, format), device.cpu_side());
        // Adding metadata to the files that a device has encoded is not worth waking a thread.
        let needs_threads = gathered.iter().flatten().any(|it| it.document.series[0].jpeg.is_none());
        let gathered: Vec<_> = gathered.into_iter().map(|member| Mutex::new(Some(member))).collect();
        let encode = |index: usize| -> anyhow::Result<Encoded> {
            cpu.check_interrupt()?;
            let Gathered { document, settings, mut notes } =
                gathered[index].lock().take().expect("each task runs once")?;
            let bytes = codecs::encode(document, settings, Some(device), &mut notes)?;
            Ok(Encoded { bytes, warnings: notes.iter().map(|note| errors::reworded(note)).collect() })
        };
        let encode_all = || cpu.tasks(arrays.len(), needs_threads, &encode);
        let outcomes = if needs_threads { cpu.install(encode_all) } else { encode_all() };
        outcomes.into_iter().map(|outcome| outcome.map_err(|why| errors::of_writing(why, None))).collect()
    }

    /// Brings each array to the host: encoded, if it goes into a JPEG file just as it is, and otherwise as samples.
    fn gather(&self, device: &Device, arrays: &[View], format: Format) -> Vec<anyhow::Result<Gathered>> {
        let (mut pictures, mut encoding): (Vec<View>, Option<JpegOptions>) = Default::default();
        let mut members: Vec<anyhow::Result<Gathered>> = Vec::with_capacity(arrays.len());
        for &samples in arrays {
            let mut member = || {
                let (settings, mut notes) = (self.settings(format)?, Vec::new());
                let mut document = self.header(samples.shape(), samples.dtype(), format, &mut notes)?;
                let series = &mut document.series[0];
                match settings
                    .jpeg_options(series, samples.dtype())
                    .filter(|_| !series.metadata.declares_missing())
                {
                    Some(options) => {
                        let size = series.size()?;
                        pictures.push(samples.reshape([size.height, size.width, size.channels])?);
                        (series.jpeg, encoding) = (Some(Vec::new()), Some(options));
                    }
                    None => series.array = on_host(device, samples)?,
                }
                Ok(Gathered { document, settings, notes })
            };
            members.push(member());
        }
        let mut files = encoding.into_iter().flat_map(|options| device.encode_jpeg_batch(&pictures, options));
        let with_file = |member: anyhow::Result<Gathered>| {
            let mut member = member?;
            if let Some(place) = &mut member.document.series[0].jpeg {
                *place = files.next().expect("each picture has an outcome")?;
            }
            Ok(member)
        };
        members.into_iter().map(with_file).collect()
    }
}

/// All that the codecs need of one array.
struct Gathered {
    document: Document,
    settings: WriteSettings,
    notes: Vec<String>,
}
