//! An input of `add`, `calc` or `reduce`.

use super::{inputs, options::Reading};
use crate::formats::{
    AlphaKind, Document, Holes, Series,
    array::{Array, Elements},
    io,
};
use anyhow::{Context, Result};
use ironwarp::{DType, Device, Missing};
use std::{mem, path::Path};

pub struct Operand {
    pub name: String,
    /// The file, whose elements have moved to `values`. Its array keeps their shape and type.
    pub document: Document,
    /// Floats with NaN for the missing samples, if it has any.
    pub values: Array,
    pub holes: Option<Holes>,
}

impl Operand {
    /// One for each of the `paths`.
    pub fn read(paths: &[impl AsRef<Path>], reading: &Reading) -> Result<Vec<Self>> {
        let documents = paths.iter().zip(inputs::read_aligned(paths, reading)?);
        documents.map(|(path, document)| Self::new(io::name(path.as_ref()), document, reading)).collect()
    }

    fn new(name: String, mut document: Document, reading: &Reading) -> Result<Self> {
        reading.samples.apply(&mut document).with_context(|| name.clone())?;
        let (is_map, series) = (document.is_geotiff(), &mut document.series[0]);
        if !reading.samples.indices && !is_map {
            series.apply_palette()?;
        }
        // What is computed from indices no longer selects their colours.
        series.metadata.palette = None;
        let (empty, holes) = (Elements::zeros(series.array.elements.dtype(), 0)?, series.take_missing()?);
        let elements = mem::replace(&mut series.array.elements, empty);
        let values = Array { shape: series.array.shape.clone(), elements };
        Ok(Self { name, document, values, holes })
    }

    pub fn series(&self) -> &Series {
        &self.document.series[0]
    }

    /// The type that the file stores.
    pub fn dtype(&self) -> DType {
        self.series().array.elements.dtype()
    }

    /// What marks a missing sample among its `values`.
    pub fn missing(&self) -> Option<Missing> {
        self.holes.filter(|holes| holes.occur).map(|_| Missing::NAN)
    }

    /// The samples of a pixel, if it is an image and not an array or text.
    pub fn channels(&self) -> Option<usize> {
        self.series().size().ok().filter(|_| self.document.format.is_image()).map(|size| size.channels)
    }

    /// Readies a picture with straight alpha for a reduction that merges its pixels. For a mean, which `is_weighted`, the
    /// colours are multiplied by alpha. Otherwise those of invisible pixels become 0, so that none reappears.
    pub fn hide_invisible(&mut self, is_weighted: bool) -> Result<()> {
        if !self.has_alpha() || self.series().alpha != AlphaKind::Straight {
            return Ok(());
        }
        let (cpu, pixels, own) = (Device::cpu(), self.values.view()?, self.values.elements.dtype());
        let (axis, opaque) = (pixels.shape().len() - 1, self.series().metadata.opaque(self.dtype()));
        let last = pixels.shape()[axis] - 1;
        let (colours, alpha) = (cpu.expr(pixels.slice(axis, ..last)?), cpu.expr(pixels.slice(axis, last..)?));
        let dtype = if is_weighted { Missing::float_for(own) } else { own };
        let mut hidden = Array::zeros(self.values.shape.clone(), dtype)?;
        let visible = if is_weighted { colours * &alpha / opaque } else { colours };
        alpha.clone().choose(visible, 0.0).eval_into(hidden.view_mut()?.slice(axis, ..last)?)?;
        alpha.eval_into(hidden.view_mut()?.slice(axis, last..)?)?;
        self.values = hidden;
        if is_weighted {
            self.document.series[0].alpha = AlphaKind::Premultiplied;
        }
        Ok(())
    }

    pub fn has_alpha(&self) -> bool {
        self.document.format.is_image() && self.series().alpha != AlphaKind::Not
    }
}
