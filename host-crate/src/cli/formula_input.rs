//! An input of `add`, `calc` or `reduce`.

use super::{
    chooser::Chooser,
    inputs,
    options::InputOptions,
    supply::{self, FrameSupply, SampleRun},
};
use crate::formats::{AlphaKind, Document, Format, Series, array::Array, io};
use anyhow::{Context, Result};
use ironwarp::{DType, Device, Missing, View};
use std::{ops::Range, path::Path};

pub struct FormulaInput {
    pub name: String,
    pub format: Format,
    pub shape: Vec<usize>,
    /// The type that the file stores.
    pub dtype: DType,
    /// The samples of a pixel, if it is an image and not an array or text.
    pub channels: Option<usize>,
    /// What its last channel is. An array has no alpha.
    pub alpha: AlphaKind,
    /// The alpha of an opaque pixel.
    pub opaque: f64,
    pub supply: FrameSupply,
    /// How many of its first axes count frames.
    pub outer_axes: usize,
    /// Its metadata, until a result takes that.
    pub header: Option<Series>,
    hiding: Option<Hiding>,
}

/// What happens to the colours of a picture with straight alpha before a reduction merges its pixels.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hiding {
    /// Those of invisible pixels become 0, so that none reappears.
    Blackened,
    /// They are multiplied by alpha, for a mean.
    Weighted,
}

/// The samples of an input that one block of the values needs.
pub struct InputBlock<'a> {
    samples: SampleRun<'a>,
    shape: Vec<usize>,
}

impl InputBlock<'_> {
    pub fn view(&self) -> ironwarp::Result<View<'_>> {
        self.samples.view(&self.shape)
    }
}

impl FormulaInput {
    /// One for each of the `paths`. A large stack stays in its file, if the work `can_stream`.
    pub fn open(
        paths: &[impl AsRef<Path>],
        reading: &InputOptions,
        devices: &Chooser,
        can_stream: bool,
    ) -> Result<Vec<Self>> {
        let cpu = devices.cpu()?;
        let open = |(path, mut document): (&Path, Document)| {
            if !(can_stream && supply::is_large(&document, reading.max_pixels)) {
                document.load(reading.settings(), Some(cpu))?;
            }
            Self::new(io::name(path), document, reading, cpu)
        };
        let documents = paths.iter().map(AsRef::as_ref).zip(inputs::open_aligned(paths, reading)?);
        documents.map(|(path, document)| open((path, document)).with_context(|| io::name(path))).collect()
    }

    fn new(name: String, mut document: Document, reading: &InputOptions, cpu: &Device) -> Result<Self> {
        reading.samples.apply(&mut document)?;
        let applies_palette = !reading.samples.indices && !document.is_geotiff();
        let (format, mut header) = (document.format, document.series.remove(0));
        let supply = FrameSupply::take(&mut header, applies_palette, reading.max_pixels, cpu)?;
        // What is computed from indices no longer selects their colours.
        header.metadata.palette = None;
        let (shape, dtype) = (header.array.shape.clone(), header.array.elements.dtype());
        Ok(Self {
            name,
            format,
            dtype,
            channels: header.size().ok().filter(|_| format.is_image()).map(|size| size.channels),
            alpha: if format.is_image() { header.alpha } else { AlphaKind::Not },
            opaque: header.metadata.opaque(dtype),
            supply,
            outer_axes: shape.len() - header.frame_shape().len(),
            shape,
            header: Some(header),
            hiding: None,
        })
    }

    pub fn has_alpha(&self) -> bool {
        self.alpha != AlphaKind::Not
    }

    /// What marks a missing sample among those that it gives.
    pub fn missing(&self) -> Option<Missing> {
        self.supply.has_holes().then_some(Missing::NAN)
    }

    pub fn shape_text(&self) -> String {
        let lengths: Vec<String> = self.shape.iter().map(usize::to_string).collect();
        if lengths.is_empty() { "()".to_owned() } else { lengths.join("x") }
    }

    /// From now on, a picture with straight alpha gives its colours so.
    pub fn hide_invisible(&mut self, hiding: Hiding) {
        if self.alpha != AlphaKind::Straight {
            return;
        }
        self.hiding = Some(hiding);
        if hiding == Hiding::Weighted {
            self.alpha = AlphaKind::Premultiplied;
            self.header.iter_mut().for_each(|header| header.alpha = AlphaKind::Premultiplied);
        }
    }

    /// The samples in these `ranges` of its first axes, and in all of any others. An axis of one index is broadcast. Only the
    /// last range may have several indices.
    pub fn read(&self, ranges: &[Range<usize>]) -> Result<InputBlock<'_>> {
        let (mut shape, mut first) = (self.shape.clone(), 0);
        for (axis, range) in ranges.iter().enumerate().filter(|&(axis, _)| self.shape[axis] != 1) {
            first += range.start * self.shape[axis + 1..].iter().product::<usize>();
            shape[axis] = range.len();
        }
        let mut samples = self.supply.read(first..first + shape.iter().product::<usize>())?;
        if let Some(hiding) = self.hiding {
            samples = SampleRun::Owned(self.hidden(samples.view(&shape)?, hiding)?.elements);
        }
        Ok(InputBlock { samples, shape })
    }

    fn hidden(&self, pixels: View, hiding: Hiding) -> Result<Array> {
        let (cpu, axis) = (Device::cpu(), pixels.shape().len() - 1);
        let last = pixels.shape()[axis] - 1;
        let (colours, alpha) = (cpu.expr(pixels.slice(axis, ..last)?), cpu.expr(pixels.slice(axis, last..)?));
        let (visible, dtype) = match hiding {
            Hiding::Blackened => (colours, pixels.dtype()),
            Hiding::Weighted => (colours * &alpha / self.opaque, Missing::float_for(pixels.dtype())),
        };
        let mut hidden = Array::zeros(pixels.shape().into(), dtype)?;
        alpha.clone().choose(visible, 0.0).eval_into(hidden.view_mut()?.slice(axis, ..last)?)?;
        alpha.eval_into(hidden.view_mut()?.slice(axis, last..)?)?;
        Ok(hidden)
    }
}
