//! What a command does to each series of a file, and its way to the devices.

use super::{
    chooser::{Backlog, Chooser},
    cost::Cost,
};
use crate::formats::{
    Document, Series, Size,
    array::{Array, Elements},
};
use anyhow::Result;
use ironwarp::{DType, Device, View, ViewMut};

pub trait Step: Sync {
    /// The likely cost of a file of which only the number of pixels is known.
    fn guess_cost(&self, pixels: u64) -> Cost;

    fn apply(&self, work: &mut Work, series: &mut Series) -> Result<()>;
}

/// A square photograph of so many `pixels`.
pub fn likely_size(pixels: u64) -> Size {
    Size::single(pixels.isqrt() as usize, pixels.isqrt() as usize, 3)
}

/// One file's frames on their way through the devices.
pub struct Work<'a> {
    devices: &'a Chooser,
    /// In frames.
    backlog: Backlog,
    /// Whether the file is an image, and not an array or text.
    pub is_image: bool,
    pub max_pixels: u64,
    pub notes: &'a mut Vec<String>,
}

impl<'a> Work<'a> {
    pub fn new(devices: &'a Chooser, files: Backlog, max_pixels: u64, notes: &'a mut Vec<String>) -> Self {
        Self { devices, backlog: files, is_image: false, max_pixels, notes }
    }

    pub fn apply(mut self, step: &dyn Step, document: &mut Document) -> Result<()> {
        // A step that takes a series whose axes are unknown takes it as one piece of work.
        let frames: usize =
            document.series.iter().map(|series| series.size().map_or(1, |size| size.frames)).sum();
        self.backlog.in_all *= frames;
        self.is_image = document.format.is_image();
        document.series.iter_mut().try_for_each(|series| step.apply(&mut self, series))
    }

    /// Has a device do `work`, which is part of the next frame.
    pub fn run(&self, cost: Cost, work: impl FnMut(&Device) -> ironwarp::Result<()>) -> Result<()> {
        self.devices.run(cost, self.backlog, work)
    }

    /// The same for `work` that is all of the next so many `frames`.
    pub fn run_whole(
        &mut self,
        cost: Cost,
        frames: usize,
        work: impl FnMut(&Device) -> ironwarp::Result<()>,
    ) -> Result<()> {
        let pieces = self.backlog.in_all.div_ceil(frames.max(1));
        self.devices.run(cost, Backlog { in_all: pieces, ..self.backlog }, work)?;
        self.count_done(frames);
        Ok(())
    }

    pub fn count_done(&mut self, frames: usize) {
        self.backlog.in_all = self.backlog.in_all.saturating_sub(frames).max(1);
    }

    /// Frames of the size `to`, each of which `each` makes from one of `elements`, which have the size `from`.
    pub fn frames(
        &mut self,
        elements: &Elements,
        [from, to]: [Size; 2],
        cost: Cost,
        each: impl Fn(&Device, View, ViewMut) -> ironwarp::Result<()>,
    ) -> Result<Elements> {
        let [from, to] = [from, to].map(|size| [size.frames, size.height, size.width, size.channels]);
        let mut out =
            Array { shape: to.into(), elements: Elements::zeros(elements.dtype(), to.iter().product())? };
        for frame in 0..from[0] {
            let source = elements.view()?.reshape(from)?.select(0, frame)?;
            self.run_whole(cost, 1, |device| each(device, source, out.view_mut()?.select(0, frame)?))?;
        }
        Ok(out.elements)
    }
}

/// What `change` makes of `elements`, which it gets as `f64` if images do not have their type.
pub fn as_samples(
    elements: &Elements,
    change: impl FnOnce(&Elements) -> Result<Elements>,
) -> Result<Elements> {
    if matches!(elements.dtype(), DType::U8 | DType::U16 | DType::I16 | DType::F32 | DType::F64) {
        return change(elements);
    }
    change(&Elements::F64(elements.to()?))?.to_type_of(elements)
}

/// Gives `result` the alpha of `source`, if their pixels have one. Both are of one type.
pub fn keep_alpha(source: &Elements, result: &mut Elements, channels: usize) {
    let (size, pixel) = (source.size(), channels * source.size());
    if matches!(channels, 2 | 4) {
        for (to, from) in result.bytes_mut().chunks_exact_mut(pixel).zip(source.bytes().chunks_exact(pixel)) {
            to[pixel - size..].copy_from_slice(&from[pixel - size..]);
        }
    }
}
