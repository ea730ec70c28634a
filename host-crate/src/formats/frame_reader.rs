//! Reads any range of a series' frames, so that a file may be larger than memory.

use super::{
    array::Array,
    budget::Budget,
    document::{FrameSamples, FrameSource, Series},
};
use crate::runtime::Device;
use anyhow::{Result, ensure};
use std::ops::Range;

/// The samples that are copied through host memory at a time. It is enough to keep many threads and a GPU's bus busy.
pub const CHUNK_BYTES: usize = 32 << 20;

/// The samples of a series, whether they are in its file or in memory. Threads may share it.
pub struct FrameReader {
    /// Without samples, and with only the metadata that says what their values mean.
    header: Series,
    source: Box<dyn FrameSource>,
    max_pixels: u64,
}

impl Series {
    /// Moves the samples and the mask to a reader, and leaves a header. Each read may have `max_pixels`.
    pub fn take_frames(&mut self, max_pixels: u64) -> Result<FrameReader> {
        let samples = self.take_samples()?;
        let header = Series { jpeg: self.jpeg.take(), ..self.header_of_frames()? };
        let source = self.source.take().unwrap_or_else(|| Box::new(InMemory(samples)));
        Ok(FrameReader { header, source, max_pixels })
    }
}

impl FrameReader {
    pub fn count(&self) -> usize {
        self.header.frame_count()
    }

    pub fn frame_bytes(&self) -> usize {
        self.frame_len() * self.header.array.elements.size()
    }

    fn frame_len(&self) -> usize {
        self.header.frame_shape().iter().product()
    }

    /// Ranges that cover all the frames in order. Each has at most `bytes` of samples, or else one frame.
    pub fn chunks(&self, bytes: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        runs(0..self.count(), self.frame_bytes(), bytes)
    }

    /// The `frames` as a series with one outer axis. A JPEG file stays compressed: see [`Series::jpeg`].
    pub fn read(&self, frames: Range<usize>, threads: Option<&Device>) -> Result<Series> {
        let count = self.count();
        ensure!(
            frames.start <= frames.end && frames.end <= count,
            "it has {count} frames, so {frames:?} is out of range"
        );
        let mut series = self.header.header_of_frames()?;
        series.array.shape[0] = frames.len();
        if frames.is_empty() {
            return Ok(series);
        }
        Budget::new(self.max_pixels).spend_on_series(&series)?;
        if let Some(jpeg) = &self.header.jpeg {
            series.jpeg = Some(jpeg.clone());
            if series.metadata.mask.is_some() {
                series.metadata.mask = self.source.read(0..0, 0, threads)?.mask;
            }
            return Ok(series);
        }
        let FrameSamples { elements, mask } = self.source.read(frames, self.frame_len(), threads)?;
        series.array = Array { elements, ..series.array };
        series.set_mask_if_declared(mask)?;
        Ok(series)
    }
}

/// Cuts a range of items of `item_bytes` each into runs of at most `bytes`, or else of one item.
pub fn runs(items: Range<usize>, item_bytes: usize, bytes: usize) -> impl Iterator<Item = Range<usize>> {
    let (len, end) = (bytes.checked_div(item_bytes).unwrap_or(usize::MAX).max(1), items.end);
    items.step_by(len).map(move |start| start..end.min(start.saturating_add(len)))
}

struct InMemory(FrameSamples);

impl FrameSource for InMemory {
    fn read(&self, frames: Range<usize>, frame_len: usize, _: Option<&Device>) -> Result<FrameSamples> {
        let FrameSamples { elements, mask } = &self.0;
        let (start, end) = (frames.start * frame_len, frames.end * frame_len);
        let part_of_mask = |mask: &Vec<u8>| match elements.len().checked_div(mask.len()) {
            Some(channels @ 1..) => mask[start / channels..end / channels].to_vec(),
            // A JPEG file has one frame, and no elements yet.
            _ => mask.clone(),
        };
        Ok(FrameSamples { elements: elements.slice(start..end)?, mask: mask.as_ref().map(part_of_mask) })
    }
}
