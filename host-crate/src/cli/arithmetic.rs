//! A formula of files, for `add`, `calc` and `reduce`: the result's type, its alpha and its missing samples.

use super::{
    chooser::{Backlog, Chooser},
    colours::Colours,
    cost::Cost,
    operand::Operand,
    results::Destination,
};
use crate::formats::{
    AlphaKind, Document, Format, Holes, OnCollision, Series,
    array::{Array, any},
};
use anyhow::{Context, Result};
use ironwarp::{Axes, DType, Device, Expr, Formula, Missing, Statistic, View, ViewMut};

pub struct Arithmetic<'a> {
    pub formula: &'a Formula,
    /// The formula's own, or that of `reduce`.
    pub reduction: Option<(Statistic, Axes)>,
    /// What `--type` asks for.
    pub dtype: Option<DType>,
    /// Whether pictures keep their alpha, and only their colours are computed.
    pub keeps_alpha: bool,
    pub destination: &'a Destination<'a>,
}

/// The axes of the formula's values, and those of the result.
struct Shapes {
    values: Vec<usize>,
    reduced: Vec<usize>,
    /// Without alpha.
    colours: Vec<usize>,
    /// Whether the last axis of `colours` counts channels.
    has_channel_axis: bool,
    /// Whether the inputs' rows and columns remain.
    is_picture: bool,
}

impl Arithmetic<'_> {
    pub fn run(&self, devices: &Chooser, mut operands: Vec<Operand>) -> Result<()> {
        if let Some((statistic, _)) = self.reduction.filter(|_| self.destination.is_image()) {
            let is_weighted = statistic == Statistic::Mean && !self.keeps_alpha;
            operands.iter_mut().try_for_each(|operand| operand.hide_invisible(is_weighted))?;
        }
        let colours = Colours::of(&operands, self.keeps_alpha)?;
        let inputs: Vec<_> =
            colours.views.iter().copied().zip(operands.iter().map(Operand::missing)).collect();
        let shapes = self.shapes(&inputs, colours.has_channel_axis).with_context(|| describe(&operands))?;
        let source = (0..operands.len()).find(|&input| colours.views[input].shape() == shapes.values);
        let dtype = self.dtype.map_or_else(|| self.result_type(&operands, source), Ok)?;
        let holes = operands.iter().filter_map(|operand| operand.holes).reduce(Holes::and);
        let alpha = colours.alpha.filter(|_| shapes.is_picture);

        let mut shape = shapes.colours.clone();
        match (alpha, shape.last_mut()) {
            (Some(_), Some(channels)) if shapes.has_channel_axis => *channels += 1,
            (Some(_), _) => shape.push(2),
            (None, _) => {}
        }
        let mut result =
            Array::zeros(shape, if holes.is_some() { Missing::float_for(dtype) } else { dtype })?;
        devices
            .run(Cost::ONE_PASS, Backlog::SINGLE, |device| {
                let out = colours_of(&mut result, &shapes, alpha.is_some())?;
                self.compute(device, &operands, &inputs, &shapes, out)
            })
            .with_context(|| describe(&operands))?;
        if self.dtype.is_none() && self.reduction.is_none() && self.destination.is_picture() {
            self.warn_of_saturation(&operands, &inputs, dtype)?;
        }
        let metadata = &operands[source.unwrap_or(0)].series().metadata;
        let (from, is_index) = (operands[source.unwrap_or(0)].dtype(), self.gives_indices());
        let (white, opaque) =
            (metadata.white_after(from, dtype).filter(|_| !is_index), metadata.opaque_after(from, dtype));
        if let Some((input, view)) = alpha {
            let gain = opaque / operands[input].series().metadata.opaque(operands[input].dtype());
            write_alpha(view, operands[input].missing(), gain, &shapes, &mut result)?;
        }

        let declare = |mut holes: Holes| {
            holes.keeps_no_data |=
                self.dtype.is_some_and(|dtype| !dtype.is_float()) && !self.destination.is_image();
            holes.declare(&mut result.elements, dtype, OnCollision::ChangeNoData)
        };
        let declaration = holes.map(declare).transpose()?;
        let alpha = alpha.map(|(input, _)| operands[input].series().alpha);
        let is_bare = colours.alpha.is_some() && alpha.is_none();
        let finish = |series: &mut Series| {
            if !self.keeps_units() {
                series.forget_units();
            }
            series.metadata.recorded_white = white;
            series.alpha = alpha.unwrap_or(if is_bare { AlphaKind::Not } else { series.alpha });
            declaration.into_iter().for_each(|declaration| series.declare(declaration));
        };
        match source {
            Some(input) => self.destination.write_from(
                operands.swap_remove(input).document,
                result,
                &shapes.reduced,
                finish,
            ),
            None => {
                let mut series = Series::unnamed(result);
                finish(&mut series);
                self.destination.write(Document::single(Format::Npy, series))
            }
        }
    }

    /// Whether the result measures what its input does.
    fn keeps_units(&self) -> bool {
        use Statistic::{Max, Mean, Min};
        self.formula.is_input() && matches!(self.reduction, None | Some((Mean | Min | Max, _)))
    }

    fn gives_indices(&self) -> bool {
        matches!(self.reduction, Some((Statistic::ArgMin | Statistic::ArgMax, _)))
    }

    fn shapes(&self, inputs: &[(View, Option<Missing>)], has_channel_axis: bool) -> Result<Shapes> {
        let values = self.formula.expr_valid(&Device::cpu(), inputs)?.shape()?.to_vec();
        let reduced = self.reduction.map_or(Ok(Vec::new()), |(_, axes)| axes.among(&values))?;
        let is_kept = |axis: &usize| !reduced.contains(axis);
        let rows = values.len().checked_sub(2 + usize::from(has_channel_axis));
        Ok(Shapes {
            colours: (0..values.len()).filter(is_kept).map(|axis| values[axis]).collect(),
            has_channel_axis: has_channel_axis && is_kept(&(values.len() - 1)),
            is_picture: rows.is_some_and(|rows| is_kept(&rows) && is_kept(&(rows + 1))),
            values,
            reduced,
        })
    }

    /// The type that holds every value of the formula. Numbers in text have no type, so they count as `f64`.
    fn value_type(&self, operands: &[Operand]) -> ironwarp::Result<DType> {
        let is_untyped = |operand: &Operand| operand.document.format.is_text() && !self.formula.is_input();
        let dtype_of = |operand: &Operand| if is_untyped(operand) { DType::F64 } else { operand.dtype() };
        self.formula.dtype(&operands.iter().map(dtype_of).collect::<Vec<DType>>())
    }

    fn result_type(&self, operands: &[Operand], source: Option<usize>) -> Result<DType> {
        let holding = self.value_type(operands)?;
        let are_integers = operands.iter().all(|operand| !operand.dtype().is_float());
        Ok(match (self.reduction, source.map(|input| operands[input].dtype())) {
            (Some((Statistic::Sum, _)), _) if !self.formula.is_input() => DType::F64,
            (Some((statistic, _)), _) => statistic.dtype(holding),
            // The picture would get these levels from any wider type too.
            (None, Some(own @ (DType::U8 | DType::U16))) if self.destination.is_picture() => own,
            // Text has room for all the digits.
            _ if self.destination.is_text()
                && holding.is_float()
                && are_integers
                && !self.formula.is_cast() =>
            {
                DType::F64
            }
            _ => holding,
        })
    }

    /// The formula's values, in arithmetic that is exact for whole numbers.
    fn values<'a>(
        &self,
        device: &Device,
        operands: &[Operand],
        inputs: &[(View<'a>, Option<Missing>)],
    ) -> ironwarp::Result<Expr<'a>> {
        let values = self.formula.expr_valid(device, inputs)?;
        let is_wide =
            !self.formula.is_input() && Missing::float_for(self.value_type(operands)?) == DType::F64;
        Ok(if is_wide { values.cast(DType::F64) } else { values })
    }

    fn compute(
        &self,
        device: &Device,
        operands: &[Operand],
        inputs: &[(View, Option<Missing>)],
        shapes: &Shapes,
        out: ViewMut,
    ) -> Result<()> {
        let values = self.values(device, operands, inputs)?;
        let has_holes = inputs.iter().any(|(_, missing)| missing.is_some());
        Ok(match self.reduction {
            None => values.eval_into(out),
            Some((statistic, axes)) if !has_holes => values.reduce_into(statistic, axes, out),
            Some((statistic, axes)) if self.formula.is_input() => {
                device.reduce_valid(inputs[0].0, out, statistic, axes, Missing::NAN)
            }
            Some((statistic, axes)) => {
                let mut stored = Array::zeros(shapes.values.clone(), values.dtype()?)?;
                values.eval_into(stored.view_mut()?)?;
                device.reduce_valid(stored.view()?, out, statistic, axes, Missing::NAN)
            }
        }?)
    }

    /// A picture's levels are expected to be rounded, but not to be cut off.
    fn warn_of_saturation(
        &self,
        operands: &[Operand],
        inputs: &[(View, Option<Missing>)],
        dtype: DType,
    ) -> Result<()> {
        if dtype == self.value_type(operands)? || inputs.iter().any(|(view, _)| view.is_empty()) {
            return Ok(());
        }
        let values = self.values(&Device::cpu(), operands, inputs)?;
        let error = (&values - values.clone().cast(dtype)).abs();
        // An expression that is at its limits has no room for these checks.
        let holds = |condition: Expr| any(condition).unwrap_or(false);
        if self.value_type(operands)?.is_float()
            && !holds(values.abs().gt(1.0))
            && holds(error.clone().gt(0.0) * error.clone().lt(1.0))
        {
            self.destination.warn("the values are fractions, and were rounded to 0 or 1; --white 1 makes 1 white, and tif or npy keeps them");
        } else if holds(error.gt(0.5)) {
            self.destination.warn(&format!(
                "some values are beyond {dtype}, and were limited to it; tif or npy keeps them"
            ));
        }
        Ok(())
    }
}

fn colours_of<'a>(result: &'a mut Array, shapes: &Shapes, has_alpha: bool) -> ironwarp::Result<ViewMut<'a>> {
    let (whole, last) = (result.view_mut()?, shapes.colours.len().saturating_sub(1));
    match (has_alpha, shapes.has_channel_axis) {
        (false, _) => Ok(whole),
        (true, true) => whole.slice(last, ..shapes.colours[last]),
        (true, false) => whole.select(last + 1, 0),
    }
}

/// Fills the last channel of `result`. Of the frames that a reduction merges, the most opaque decides.
fn write_alpha(
    alpha: View,
    missing: Option<Missing>,
    gain: f64,
    shapes: &Shapes,
    result: &mut Array,
) -> Result<()> {
    let (cpu, last) = (Device::cpu(), result.shape.len() - 1);
    let mut shape = shapes.values.clone();
    if shapes.has_channel_axis {
        shape[shapes.values.len() - 1] = 1;
    }
    let (mut alpha, channel) = (alpha.broadcast(&shape)?, result.shape[last] - 1);
    let mut merged;
    if !shapes.reduced.is_empty() {
        let kept = (0..shape.len()).filter(|axis| !shapes.reduced.contains(axis)).map(|axis| shape[axis]);
        merged = Array::zeros(kept.collect(), alpha.dtype())?;
        cpu.reduce_valid(alpha, merged.view_mut()?, Statistic::Max, &shapes.reduced[..], missing)?;
        alpha = merged.view()?;
    }
    let alpha = if shapes.has_channel_axis { alpha.select(last, 0)? } else { alpha };
    Ok((cpu.expr(alpha) * gain).eval_into(result.view_mut()?.select(last, channel)?)?)
}

pub fn letter(input: usize) -> char {
    char::from(b'a' + input as u8)
}

fn describe(operands: &[Operand]) -> String {
    let describe = |(input, operand): (usize, &Operand)| match operands {
        [_] => operand.name.clone(),
        _ => format!("{} ({}) is {}", letter(input), operand.name, operand.values.shape_text()),
    };
    operands.iter().enumerate().map(describe).collect::<Vec<String>>().join(", ")
}
