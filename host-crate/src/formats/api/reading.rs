//! Whole files to tensors.

use super::{
    batch::{PendingFile, decode_into, unpack_all},
    file_reader::{FileReader, unfilled},
    metadata::Metadata,
    read_options::ReadOptions,
};
use crate::{error::Result, runtime::Device, tensor::Tensor};
use std::path::Path;

/// A file's samples, and what it says about them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Decoded {
    /// A picture is `[height, width]` or `[height, width, channels]`. The axes of a stack or an animation come before those.
    pub tensor: Tensor,
    /// For [`WriteOptions::with_metadata`](super::WriteOptions::with_metadata).
    pub metadata: Metadata,
    /// What the user should know of the file, such as signs of damage or parts that were left out.
    pub warnings: Vec<String>,
}

/// Reads a file of any [`Format`](crate::formats::Format), which is told by its content. A GPU decodes JPEG itself.
///
/// # Errors
///
/// Each names the file. [`Io`](crate::ErrorKind::Io) if it cannot be read, [`InvalidData`](crate::ErrorKind::InvalidData) if it
/// is damaged or of no known format, [`Unsupported`](crate::ErrorKind::Unsupported) if it uses what ironwarp lacks, and
/// [`TooLarge`](crate::ErrorKind::TooLarge) if it is past [the limit](ReadOptions::with_max_pixels).
pub fn read(device: &Device, path: impl AsRef<Path>) -> Result<Decoded> {
    ReadOptions::new().read(device, path)
}

/// Decodes the contents of a file, as [`read`] does.
pub fn decode(device: &Device, bytes: &[u8]) -> Result<Decoded> {
    ReadOptions::new().decode(device, bytes)
}

impl ReadOptions {
    /// As [`read`].
    pub fn read(&self, device: &Device, path: impl AsRef<Path>) -> Result<Decoded> {
        let path = path.as_ref();
        let reader = device.cpu_side().install(|| FileReader::with_options(path, self))?;
        Ok(Decoded {
            tensor: reader.read(device)?,
            metadata: reader.metadata().clone(),
            warnings: reader.warnings(),
        })
    }

    /// As [`decode`].
    pub fn decode(&self, device: &Device, bytes: &[u8]) -> Result<Decoded> {
        self.decode_batch(device, &[bytes]).remove(0)
    }

    /// Decodes files of any formats and sizes. On a GPU the JPEG files share their launches, and the device's CPU threads
    /// take the others. Each file has a result of its own, and one that fails does not disturb the others.
    pub fn decode_batch(&self, device: &Device, files: &[impl AsRef<[u8]>]) -> Vec<Result<Decoded>> {
        let mut pending: Vec<_> = files.iter().map(|file| PendingFile::new(file.as_ref(), self)).collect();
        unpack_all(device, &mut pending);
        let mut members: Vec<Result<(PendingFile, Tensor)>> = Vec::with_capacity(pending.len());
        for file in pending {
            members.push(file.and_then(|file| {
                let (shape, dtype) = file.form();
                let tensor = unfilled(device, shape, dtype)?;
                Ok((file, tensor))
            }));
        }
        let pairs = members
            .iter_mut()
            .flatten()
            .map(|(file, tensor)| (&*file, tensor.view_mut().expect("the tensor is new")));
        let mut outcomes = decode_into(device, pairs.collect()).into_iter();
        let finish = |member: Result<(PendingFile, Tensor)>| {
            let (file, tensor) = member?;
            outcomes.next().expect("each file that had room has an outcome")?;
            Ok(Decoded { tensor, metadata: file.metadata()?, warnings: file.warnings() })
        };
        members.into_iter().map(finish).collect()
    }
}
