//! Makes one [`Plan`] of a command's steps for one series, and edits the series' header to describe the result.
//!
//! A step is one call, with these around it where the file or the options need them:
//!
//! ```text
//! frames ─> view of --region ─> the operation ─> paste into ─> alpha to the ─> round, keeping ─> frames
//!           and its halo                         the frames    new type's white   NaN in holes
//! ```

use super::{compressed::CompressedFrame, image_step::ImageStep, region::Rectangle};
use crate::formats::{AlphaKind, Series, Size};
use anyhow::{Result, ensure};
use ironwarp::{
    DType, Missing, Pipeline, arguments,
    pipeline::{Arguments, Plan, Value, unrounded},
};
use std::sync::Arc;

/// What the steps need to know of a file and its output, beside the series' header.
#[derive(Clone, Copy)]
pub struct FileFacts {
    /// Whether the file is an image, and not an array or text.
    pub is_image: bool,
    /// Whether the output's format has every element type.
    pub holds_any_type: bool,
    /// Whether any sample is missing. The frames are then floats with NaN in the holes, whatever type their values are of.
    pub has_holes: bool,
    /// Whether only some of the frames are in memory at once, so that `max_pixels` is a limit on each.
    pub is_streamed: bool,
    pub max_pixels: u64,
}

pub struct SeriesPlan {
    /// From `[frames, height, width, channels]`, or from a JPEG file. If the slices of a volume are not neighbours in the
    /// file, it has `[slices, frames in each slice, height, width, channels]`. Its one output has the same axes.
    pub plan: Plan,
    /// How many times the series holds the plan's input, as it holds a volume for each time point.
    pub repeats: usize,
    /// The type of the result's values.
    pub dtype: DType,
}

impl SeriesPlan {
    /// `jpeg` is the file that holds the series' samples, if they are still compressed.
    pub fn new(
        steps: &[ImageStep],
        series: &mut Series,
        jpeg: Option<&Arc<CompressedFrame>>,
        facts: FileFacts,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let depth_axis = steps.iter().any(|step| step.effect.takes_volumes).then(|| series.find_depth());
        let (depth_axis, size) = (depth_axis.transpose()?, series.size()?);
        let (shape, dtype) = (&series.array.shape, series.array.elements.dtype());
        let [repeats, depth] =
            depth_axis.map_or([1, size.frames], |axis| [shape[..axis].iter().product(), shape[axis]]);
        let in_slice = size.frames.checked_div(repeats * depth).unwrap_or(1);
        let interleaved = (in_slice != 1).then_some(in_slice);
        let swapped = arguments!(axes = [1, 0, 2, 3, 4]);

        let mut pipeline = Pipeline::new();
        let mut frames = if let Some(jpeg) = jpeg {
            jpeg.decode(&mut pipeline)?
        } else {
            let shape =
                [&[depth], interleaved.as_slice(), &[size.height, size.width, size.channels]].concat();
            pipeline.input(shape, if facts.has_holes { Missing::float_for(dtype) } else { dtype })?
        };
        if interleaved.is_some() {
            frames = pipeline.apply("view", &[frames], &swapped)?;
        }
        let mut planner = StepPlanner { pipeline, frames, dtype, series, facts, notes };
        steps.iter().try_for_each(|step| planner.add(step))?;
        let StepPlanner { mut pipeline, mut frames, dtype, .. } = planner;
        if interleaved.is_some() {
            frames = pipeline.apply("view", &[frames], &swapped)?;
        }
        Ok(Self { plan: pipeline.finish(&[frames])?, repeats, dtype })
    }
}

struct StepPlanner<'a> {
    pipeline: Pipeline,
    /// As the steps so far leave them. Their last axes are rows, columns and channels.
    frames: Value,
    /// The type of their values.
    dtype: DType,
    series: &'a mut Series,
    facts: FileFacts,
    notes: &'a mut Vec<String>,
}

impl StepPlanner<'_> {
    fn add(&mut self, step: &ImageStep) -> Result<()> {
        let from = self.dtype;
        let alpha = if self.facts.is_image { self.series.alpha } else { AlphaKind::Not };
        let opacity = match alpha {
            AlphaKind::Not => "none",
            AlphaKind::Straight => "straight",
            AlphaKind::Premultiplied => "premultiplied",
        };
        let mut arguments = step.with_if_declared(step.arguments.clone(), "opacity", opacity);
        let gives = match step.dtype() {
            Some(asked) => asked,
            None if step.effect.is_difference && !self.facts.holds_any_type => from,
            None => step.alone(self.frames.shape(), from, &arguments)?.result.dtype(),
        };

        let metadata = &mut self.series.metadata;
        let opaque = metadata.opaque(from);
        metadata.retype(from, gives, self.notes);
        let rescales_alpha = alpha != AlphaKind::Not && step.dtype().is_some();
        let alpha_gain = if rescales_alpha { metadata.opaque(gives) / opaque } else { 1.0 };
        // Alpha must not saturate before it is rescaled.
        let mut computed = if alpha_gain == 1.0 { gives } else { unrounded(from, gives) };
        if self.facts.has_holes {
            computed = DType::common(&[self.frames.dtype(), Missing::float_for(computed)]);
            self.frames = self.converted(self.frames, computed)?;
            arguments = step.with_if_declared(arguments.with("missing", f64::NAN), "sample_type", from);
        }
        let arguments = step.with_if_declared(arguments, "type", computed);

        let mut result = match &step.region {
            Some(region) => self.confined(step, region, &arguments)?,
            None => step.call(&mut self.pipeline, self.frames, &arguments)?.0,
        };
        if alpha_gain != 1.0 {
            result = self.with_alpha_gain(result, alpha_gain)?;
        }
        result = if self.facts.has_holes && result.dtype() != gives {
            let (formula, float) = (format!("{gives}(a)"), Missing::float_for(gives));
            let rounding = arguments!(formula = formula, missing = f64::NAN, type = float);
            self.pipeline.apply("calc", &[result], &rounding)?
        } else {
            self.converted(result, gives)?
        };
        self.describe(step, result, gives)?;
        (self.frames, self.dtype) = (result, gives);
        Ok(())
    }

    /// Makes the header true of `result`, whose values are of the type `gives`.
    fn describe(&mut self, step: &ImageStep, result: Value, gives: DType) -> Result<()> {
        if step.effect.changes_units {
            self.series.forget_units();
        }
        if step.effect.is_difference && matches!(gives, DType::U8 | DType::U16 | DType::U32) {
            self.notes.push(format!(
                "the kernel sums to 0, and {gives} clips its negative results; tif or npy keeps them, without --type or with a signed one"
            ));
        }
        if result.shape() == self.frames.shape() {
            return Ok(());
        }
        let (from, rows) = (self.series.size()?, self.frames.shape().len() - 3);
        let [height, width] = [result.shape()[rows], result.shape()[rows + 1]];
        let (held, limit) = (if self.facts.is_streamed { 1 } else { from.frames }, self.facts.max_pixels);
        ensure!(
            width as f64 * height as f64 * held as f64 <= limit as f64,
            "the result of {width}x{height} would have more than {limit} pixels; raise --max-pixels if that is meant"
        );
        self.series.resize([from, Size { width, height, ..from }], self.notes);
        Ok(())
    }

    /// The frames, with the step's result in `region`.
    fn confined(&mut self, step: &ImageStep, region: &Rectangle, arguments: &Arguments) -> Result<Value> {
        let shape = self.frames.shape();
        let splits = step.alone(shape, self.frames.dtype(), arguments)?.finish()?.split_axes();
        let outer = region.with_halo(shape, &splits)?;
        let window = self.cropped(self.frames, &outer)?;
        let (filtered, _) = step.call(&mut self.pipeline, window, arguments)?;
        let inner = self.cropped(filtered, &region.within(&outer))?;
        let whole = self.converted(self.frames, filtered.dtype())?;
        let [rows, columns] = &region.0;
        let start = at_end(whole, [rows.start, columns.start, 0].map(|index| index as f64), 0.0);
        Ok(self.pipeline.apply("paste", &[whole, inner], &arguments!(start = &start[..]))?)
    }

    fn cropped(&mut self, frames: Value, Rectangle([rows, columns]): &Rectangle) -> Result<Value> {
        let start = at_end(frames, [rows.start as f64, columns.start as f64, 0.0], 0.0);
        let shape = at_end(frames, [rows.len() as f64, columns.len() as f64, ALL], ALL);
        Ok(self.pipeline.apply("view", &[frames], &arguments!(start = &start[..], shape = &shape[..]))?)
    }

    /// With the last channel multiplied by `gain`.
    fn with_alpha_gain(&mut self, frames: Value, gain: f64) -> Result<Value> {
        let last = frames.shape()[frames.shape().len() - 1] - 1;
        let start = arguments!(start = &at_end(frames, [0.0, 0.0, last as f64], 0.0)[..]);
        let alpha = self.pipeline.apply("view", &[frames], &start)?;
        let scaling = arguments!(formula = format!("a * {gain:e}"), type = frames.dtype());
        let alpha = self.pipeline.apply("calc", &[alpha], &scaling)?;
        Ok(self.pipeline.apply("paste", &[frames, alpha], &start)?)
    }

    fn converted(&mut self, frames: Value, dtype: DType) -> Result<Value> {
        if frames.dtype() == dtype {
            return Ok(frames);
        }
        Ok(self.pipeline.apply("calc", &[frames], &arguments!(formula = "a", type = dtype))?)
    }
}

/// In the shape of a view, all of an axis.
const ALL: f64 = -1.0;

/// A number for each axis of `frames`: `last` for the rows, columns and channels, and `others` before them.
fn at_end(frames: Value, last: [f64; 3], others: f64) -> Vec<f64> {
    [&vec![others; frames.shape().len() - 3][..], &last].concat()
}
