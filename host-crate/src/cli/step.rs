//! One step of a command's work on images: what it is told of a series, and what it answers.

use super::{cost::Cost, workspace::Workspace};
use crate::formats::{AlphaKind, Series, Size};
use anyhow::Result;
use ironwarp::{DType, IntoViewMut, Missing, View, ViewMut};

pub trait Step: Sync {
    /// The likely cost of a file of which only the number of pixels is known.
    fn guess_cost(&self, pixels: u64) -> Cost;

    /// How to do the step. It changes the series' shape and metadata to those of the result.
    fn plan(&self, subject: &mut Subject) -> Result<Pass<'_>>;

    fn origin(&self) -> Origin;
}

/// Where a step's results come from.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// They are the input's pixels, in other places.
    Moved,
    /// Each is one of the input's samples, chosen by its value.
    Selected,
    /// They are computed, and written in any type.
    Computed,
    /// They are computed and rounded to the samples' type, so the step needs floats to give another type.
    Rounded,
}

/// A square photograph of so many `pixels`.
pub fn likely_size(pixels: u64) -> Size {
    Size::single(pixels.isqrt() as usize, pixels.isqrt() as usize, 3)
}

/// A series, as the steps so far will leave it. Its elements are still the file's.
pub struct Subject<'a> {
    pub series: &'a mut Series,
    pub dtype: DType,
    /// What `--type` asks of the step that is being planned.
    pub wanted: Option<DType>,
    /// Whether a step so far had a `--type`.
    pub is_typed: bool,
    /// Whether the file is an image, and not an array or text.
    pub is_image: bool,
    /// Whether the output's format has every element type.
    pub holds_any_type: bool,
    /// NaN, if any sample is missing. The frames are then floats, whatever type their values are of.
    pub missing: Option<Missing>,
    pub max_pixels: u64,
    pub notes: &'a mut Vec<String>,
}

impl Subject<'_> {
    /// The type in which the library's resizes and windows take its samples.
    pub fn sample_type(&self) -> DType {
        use DType::{F32, F64, I16, U8, U16};
        if matches!(self.dtype, U8 | U16 | I16 | F32 | F64) { self.dtype } else { F64 }
    }

    /// Whether it is an image whose invisible pixels may still have colours.
    pub fn has_straight_alpha(&self) -> bool {
        self.is_image && self.series.alpha == AlphaKind::Straight
    }

    /// The type of a linear filter's result.
    fn filtered_type(&self) -> DType {
        self.wanted.unwrap_or(self.dtype)
    }

    /// The bytes of the wider of the types that a linear filter takes and writes.
    pub fn filtered_bytes(&self) -> usize {
        linear_type(self.dtype).size().max(linear_type(self.filtered_type()).size())
    }
}

/// The type in which the library's linear filters take or give samples of `dtype`.
pub fn linear_type(dtype: DType) -> DType {
    if dtype.is_float() || dtype.size() <= 2 { dtype } else { DType::F64 }
}

/// Fills the second view from the first. Both are `[frames, height, width, channels]`.
pub type Work<'a> = Box<dyn Fn(&Workspace, View, ViewMut) -> Result<()> + 'a>;

/// What a step does to the frames of one series.
pub struct Pass<'a> {
    pub work: Work<'a>,
    /// The type to which the samples are converted for the work.
    pub takes: DType,
    /// The type that the work writes.
    pub writes: DType,
    /// The type of the result, to which that is converted.
    pub gives: DType,
    /// Whether its frames are floats in which NaN is missing. Their valid values are still rounded to `gives`.
    pub has_holes: bool,
    /// For one frame.
    pub cost: Cost,
    /// Whether alpha stays as it is.
    pub keeps_alpha: bool,
    /// Whether the colours of invisible pixels count as 0, so that none reappears where alpha grows.
    pub hides_invisible: bool,
    /// Whether a flat area gives 0, so that about half of the result is negative.
    pub is_difference: bool,
    /// The series' axis along which frames make a volume, if the work needs that.
    pub depth_axis: Option<usize>,
    /// No pixel of the result depends on one that is further away than this, across and down.
    pub reach: [usize; 2],
}

impl<'a> Pass<'a> {
    /// One that keeps the type, and may need a whole frame for any pixel.
    pub fn new(
        subject: &Subject,
        cost: Cost,
        work: impl Fn(&Workspace, View, ViewMut) -> Result<()> + 'a,
    ) -> Self {
        Self {
            work: Box::new(work),
            takes: subject.sample_type(),
            writes: subject.sample_type(),
            gives: subject.dtype,
            has_holes: subject.missing.is_some(),
            cost,
            keeps_alpha: false,
            hides_invisible: false,
            is_difference: false,
            depth_axis: None,
            reach: [usize::MAX; 2],
        }
    }

    /// The same for a linear filter, whose work may write another type than it takes.
    pub fn linear(
        subject: &Subject,
        cost: Cost,
        work: impl Fn(&Workspace, View, ViewMut) -> Result<()> + 'a,
    ) -> Self {
        let gives = subject.filtered_type();
        Self {
            takes: linear_type(subject.dtype),
            writes: linear_type(gives),
            gives,
            ..Self::new(subject, cost, work)
        }
    }

    /// The type of the frames that it writes.
    pub fn frame_type(&self) -> DType {
        if self.has_holes { Missing::float_for(self.gives) } else { self.gives }
    }

    /// `to` is of its [frame type](Self::frame_type).
    pub fn run(&self, space: &Workspace, from: View, mut to: ViewMut) -> Result<()> {
        let real = DType::common(&[from.dtype(), to.dtype()]);
        let (takes, writes) = if self.has_holes { (real, real) } else { (self.takes, self.writes) };
        let converted = match from.dtype() {
            _ if self.hides_invisible => Some(space.without_invisible(from, takes)?),
            dtype => (dtype != takes).then(|| space.converted(from, takes)).transpose()?,
        };
        let samples = converted.as_ref().map_or(Ok(from), |room| room.view())?;
        if to.dtype() == writes && to.dtype() == self.gives {
            (self.work)(space, samples, (&mut to).into_view_mut()?)?;
        } else {
            let mut result = space.room(to.shape(), writes)?;
            (self.work)(space, samples, result.view_mut()?)?;
            if self.has_holes {
                let rounded = space.device.expr(result.view()?).cast(self.gives);
                Missing::NAN
                    .is_valid(space.device, result.view()?)
                    .choose(rounded, f64::NAN)
                    .eval_into(&mut to)?;
            } else {
                space.convert(result.view()?, (&mut to).into_view_mut()?)?;
            }
        }
        match from.shape()[3] {
            channels @ (2 | 4) if self.keeps_alpha => {
                space.convert(from.select(3, channels - 1)?, to.select(3, channels - 1)?)
            }
            _ => Ok(()),
        }
    }
}
