//! A file's missing samples: its no-data value and its mask.
//!
//! While work is done on a series that has any, its samples are floats and the missing ones are NaN.
//!
//! ```text
//! no-data value, mask ──take_missing──> NaN ──work──> NaN ──Holes::declare──> no-data value, mask
//! ```

use super::{
    array::{Array, Elements, any, zeroed},
    document::Series,
    format::Format,
    losses::note,
    metadata::{SeriesMetadata, ifd::TagValue},
    tiff::{self, NO_DATA},
};
use crate::{
    ops::{missing::Missing, range::ValueRange},
    runtime::Device,
    spec::number::DType,
};
use anyhow::Result;
use std::str::FromStr;

/// What the user says is missing, in place of what the file says.
#[derive(Clone, Copy)]
pub struct GivenMissing(pub Option<Missing>);

impl FromStr for GivenMissing {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.trim() {
            none if none.eq_ignore_ascii_case("none") => Ok(Self(None)),
            number => number
                .parse()
                .map(|value| Self(Some(Missing::new(value))))
                .or(Err("use none, nan or a number")),
        }
    }
}

/// How a file declared its missing samples, or how a result will.
#[derive(Clone, Copy)]
pub struct Holes {
    no_data: Option<Missing>,
    has_mask: bool,
    /// Whether any sample is missing.
    pub occur: bool,
    /// As `SeriesMetadata::keeps_no_data`.
    pub keeps_no_data: bool,
}

/// What to do if a valid result equals the no-data value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnCollision {
    /// For results in the input's own units, where the next value is within a filter's rounding.
    MoveResult,
    /// For exact results, such as a difference of 0 where 0 meant no data.
    ChangeNoData,
}

/// A result's no-data value and mask.
pub struct HoleMarks {
    no_data: Option<Missing>,
    /// For each sample, 1 if it is valid.
    validity: Option<Vec<u8>>,
    keeps_no_data: bool,
}

impl SeriesMetadata {
    pub fn no_data(&self) -> Option<Missing> {
        tiff::no_data(&self.tiff).map(Missing::new)
    }

    fn set_no_data(&mut self, no_data: Option<Missing>) {
        self.tiff.tags.remove(&NO_DATA);
        self.tiff.tags.extend(no_data.map(|no_data| (NO_DATA, TagValue::text(&spelling(no_data.value())))));
    }

    pub fn override_missing(&mut self, GivenMissing(no_data): GivenMissing) {
        self.set_no_data(no_data);
        (self.mask, self.keeps_no_data) = (None, true);
    }

    pub(super) fn clear_missing(&mut self) {
        self.set_no_data(None);
        (self.mask, self.keeps_no_data) = (None, false);
    }

    pub fn declares_missing(&self) -> bool {
        self.mask.is_some() || self.no_data().is_some()
    }
}

/// As GDAL reads it.
fn spelling(value: f64) -> String {
    if value.abs() < 1e19 { value.to_string() } else { format!("{value:e}").to_lowercase() }
}

impl Series {
    /// A mask hides a pixel that has any missing sample, or beside a no-data value one that has no other.
    pub fn declare(&mut self, HoleMarks { no_data, validity, keeps_no_data }: HoleMarks) {
        let channels = self.size().map_or(1, |size| size.channels.max(1));
        let is_shown =
            |pixel: &[u8]| u8::from(if no_data.is_some() { pixel.contains(&1) } else { !pixel.contains(&0) });
        self.metadata.mask = validity.map(|validity| validity.chunks(channels).map(is_shown).collect());
        self.metadata.keeps_no_data = keeps_no_data;
        self.metadata.set_no_data(no_data);
    }

    /// Removes the no-data value and the mask. If any sample is missing, the samples become floats, with NaN in those places.
    pub fn take_missing(&mut self) -> Result<Option<Holes>> {
        let (no_data, mask) = (self.metadata.no_data(), self.metadata.mask.take());
        if no_data.is_none() && mask.is_none() {
            return Ok(None);
        }
        self.metadata.set_no_data(None);
        let (cpu, marker, samples) =
            (Device::cpu(), no_data.unwrap_or(Missing::NAN), self.array.elements.view()?);
        let occur = mask.as_ref().is_some_and(|mask| mask.contains(&0)) || marker.occurs_in(&cpu, samples)?;
        if occur {
            let mut floats = Array::zeros(vec![samples.len()], Missing::float_for(samples.dtype()))?;
            match &mask {
                None => marker.decode(&cpu, samples).eval_into(floats.view_mut()?)?,
                Some(mask) => {
                    let shape = [mask.len(), samples.len() / mask.len()];
                    let values = marker.decode(&cpu, samples.reshape(shape)?);
                    cpu.expr((mask, [mask.len(), 1]))
                        .choose(values, f64::NAN)
                        .eval_into((floats.view_mut()?, shape))?
                }
            }
            self.array.elements = floats.elements;
        }
        Ok(Some(Holes {
            no_data,
            has_mask: mask.is_some(),
            occur,
            keeps_no_data: self.metadata.keeps_no_data,
        }))
    }

    /// Replaces the no-data value with a mask of the pixels in which every sample is missing.
    pub(super) fn mask_no_data(&mut self) -> Result<()> {
        let Some(no_data) = self.metadata.no_data() else { return Ok(()) };
        self.metadata.set_no_data(None);
        let channels = self.size()?.channels;
        let pixels =
            self.array.elements.view()?.reshape([self.array.elements.len() / channels.max(1), channels])?;
        let mut mask = zeroed::<u8>(pixels.shape()[0])?;
        no_data.is_valid(&Device::cpu(), pixels).max_into(1, &mut mask)?;
        mask.iter_mut().zip(self.metadata.mask.iter().flatten()).for_each(|(own, earlier)| *own &= earlier);
        // A header cannot tell whether any pixel is missing.
        self.metadata.mask = (mask.contains(&0) || mask.is_empty()).then_some(mask);
        Ok(())
    }

    /// Leaves only what `format` can declare: NaN in an array, and in a picture a mask, which becomes transparency.
    pub(super) fn fit_missing(&mut self, format: Format, notes: &mut Vec<String>) -> Result<()> {
        if format == Format::Tiff || !self.metadata.declares_missing() {
            return Ok(());
        }
        if format.is_image() && !self.metadata.keeps_no_data {
            return self.mask_no_data();
        }
        let dtype = self.array.elements.dtype();
        if self.metadata.keeps_no_data {
            let (no_data, samples) = (self.metadata.no_data(), self.array.elements.view()?);
            self.metadata.set_no_data(None);
            if let Some(no_data) = no_data.filter(|no_data| !no_data.value().is_nan())
                && no_data.occurs_in(&Device::cpu(), samples)?
            {
                let (value, name) = (spelling(no_data.value()), format.extension());
                notes.push(format!("its missing samples are {value}, which {name} cannot declare; read it with --missing {value}"));
            }
            if !format.is_image() && self.metadata.mask.take().is_some() && !dtype.is_float() {
                notes.push(note("the mask was dropped", format));
            }
        } else if self.take_missing()?.is_some_and(|holes| holes.occur) {
            if dtype.is_float() {
                self.array.elements = self.array.elements.converted(dtype)?;
            } else if format == Format::Npy {
                notes.push(became_floats(dtype));
            }
        }
        Ok(())
    }

    /// For a header, whose samples are not known: gives integers the float type that [`fit_missing`](Self::fit_missing)
    /// gives them if any is missing.
    pub(super) fn make_room_for_nan(&mut self, format: Format, notes: &mut Vec<String>) -> Result<()> {
        let (dtype, metadata) = (self.array.elements.dtype(), &self.metadata);
        if format == Format::Npy
            && metadata.declares_missing()
            && !metadata.keeps_no_data
            && !dtype.is_float()
        {
            self.array.elements = Elements::zeros(Missing::float_for(dtype), 0)?;
            notes.push(became_floats(dtype));
        }
        Ok(())
    }
}

fn became_floats(dtype: DType) -> String {
    let stored = Missing::float_for(dtype);
    format!("the missing samples are NaN, so the type is {stored}; --type {dtype} keeps the type")
}

impl Holes {
    /// For a result of two inputs. The first one's no-data value comes first.
    pub fn and(self, other: Self) -> Self {
        Self {
            no_data: self.no_data.or(other.no_data),
            has_mask: self.has_mask || other.has_mask,
            occur: self.occur || other.occur,
            keeps_no_data: self.keeps_no_data,
        }
    }

    /// For a result of `dtype` that is made a few frames at a time, so that its no-data value cannot depend on its
    /// samples. [`declare`](Self::declare) with [`OnCollision::MoveResult`] then says the same of any of those frames.
    ///
    /// The input's no-data value stays if results may be moved off it. Otherwise floats get NaN, and integers a mask.
    pub fn for_frames(self, dtype: DType, on_collision: OnCollision) -> Self {
        match self.no_data {
            None => self,
            Some(own) if on_collision == OnCollision::MoveResult && own.as_sample(dtype).is_some() => self,
            Some(_) if dtype.is_float() => Self { no_data: Some(Missing::NAN), ..self },
            Some(_) => Self { no_data: None, has_mask: true, ..self },
        }
    }

    /// Converts `elements`, in which NaN is missing, to `dtype`, and says how a file is to declare the missing ones.
    ///
    /// That is by the input's no-data value or mask, where those will do. Otherwise it is by NaN, or by an end of an
    /// integer type's range that no valid result has, or at last by a mask.
    pub fn declare(
        self,
        elements: &mut Elements,
        dtype: DType,
        on_collision: OnCollision,
    ) -> Result<HoleMarks> {
        let (cpu, samples) = (Device::cpu(), elements.view()?);
        let (values, occur) = (cpu.expr(samples), Missing::NAN.occurs_in(&cpu, samples)?);
        let is_valid = Missing::NAN.is_valid(&cpu, samples);
        let is_free = |no_data: Missing| -> Result<bool> {
            let Some(value) = no_data.as_sample(dtype) else { return Ok(false) };
            Ok(samples.is_empty() || !any(values.clone().cast(dtype).eq(value) * &is_valid)?)
        };
        let may_move =
            |own: Missing| on_collision == OnCollision::MoveResult && own.as_sample(dtype).is_some();
        let mut no_data = match self.no_data {
            Some(own) if may_move(own) || is_free(own)? => Some(own),
            _ => None,
        };
        if no_data.is_none() && self.no_data.is_some() && occur {
            let limits = ValueRange::of(dtype);
            let mut spare = [f64::NAN, limits.least(), limits.greatest()].map(Missing::new);
            // 0 is a likelier result than the greatest unsigned value.
            spare[1..].sort_by_key(|candidate| candidate.value() == 0.0);
            for candidate in spare {
                if no_data.is_none() && is_free(candidate)? {
                    no_data = Some(candidate);
                }
            }
        }
        let needs_mask = self.has_mask || occur && no_data.is_none();
        let validity = needs_mask.then(|| is_valid.eval::<u8>()?.to_vec()).transpose()?;

        let mut result = Array::zeros(vec![samples.len()], dtype)?;
        match no_data {
            Some(no_data) if occur || !is_free(no_data)? => no_data.encode(values, result.view_mut()?)?,
            _ if samples.dtype() != dtype => values.eval_into(result.view_mut()?)?,
            _ => return Ok(HoleMarks { no_data, validity, keeps_no_data: self.keeps_no_data }),
        }
        *elements = result.elements;
        Ok(HoleMarks { no_data, validity, keeps_no_data: self.keeps_no_data })
    }
}
