//! The formats that are written frame by frame: TIFF and `.npy`. A whole series is one run of frames.

use super::{
    document::{FrameSamples, Series},
    format::Format,
    guard::guarded,
    npy,
    save::OutputFile,
    tiff::TiffEncoder,
};
use crate::runtime::Device;
use anyhow::Result;

pub struct Encoder {
    output: OutputFile,
    /// `None` for `.npy`, whose samples simply follow its header.
    tiff: Option<TiffEncoder>,
}

impl Encoder {
    /// Begins a file of `all` the series, which have been fitted to the format. Their samples are not read.
    pub fn new(all: &[Series], format: Format, deflates: bool, mut output: OutputFile) -> Result<Self> {
        let tiff = match format {
            Format::Tiff => Some(TiffEncoder::new(all, deflates, &mut output)?),
            _ => output.write(&npy::header_for(&all[0].array)).map(|()| None)?,
        };
        Ok(Self { output, tiff })
    }

    /// Adds the next frames of the series that has that `index` and `header`.
    pub fn write(
        &mut self,
        index: usize,
        header: &Series,
        samples: FrameSamples,
        threads: Option<&Device>,
    ) -> Result<()> {
        match &mut self.tiff {
            Some(tiff) => tiff.write((index, header.size()?), samples, threads, &mut self.output),
            None => self.output.write(samples.elements.bytes()),
        }
    }

    /// As [`OutputFile::finish`].
    pub fn finish(mut self, all: &mut [Series], notes: &mut Vec<String>) -> Result<Vec<u8>> {
        if let Some(tiff) = self.tiff {
            guarded(|| tiff.finish(all, &mut self.output, notes))?;
        }
        self.output.finish()
    }
}
