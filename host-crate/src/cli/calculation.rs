//! A formula of files, for `add`, `calc` and `reduce`: the result's shape, its type and its metadata.

use super::{
    blocks::FrameBlocks,
    chooser::Chooser,
    colours::ColourViews,
    evaluation::{Evaluation, FormulaWork, ResultAlpha},
    formula_input::{FormulaInput, Hiding},
    holes::{ResultHoles, StreamedHoles},
    results::ResultFile,
    supply::PART_BYTES,
};
use crate::formats::{
    AlphaKind, Document, Format, Holes, OnCollision, Series,
    array::{Array, Elements},
};
use anyhow::{Context, Result};
use ironwarp::{Axes, DType, Device, Formula, IntoView, Missing, Statistic, View};

pub struct Calculation<'a> {
    pub text: &'a str,
    /// `text`, parsed.
    pub formula: &'a Formula,
    pub work: FormulaWork,
    /// What `--type` asks for.
    pub dtype: Option<DType>,
    /// Whether pictures keep their alpha, and only their colours are computed.
    pub keeps_alpha: bool,
    pub destination: &'a ResultFile<'a>,
    pub max_pixels: u64,
}

/// The axes of the formula's values, and those of the result.
struct ResultAxes {
    values: Vec<usize>,
    reduced: Vec<usize>,
    result: Vec<usize>,
    /// For each input, how many of the values' first axes it lacks.
    offsets: Vec<usize>,
    /// The first input whose shape the values have. The result takes its metadata.
    source: Option<usize>,
    /// The input whose alpha has been set aside.
    alpha: Option<usize>,
    /// Whether the inputs' rows and columns remain, so that the result gets that alpha.
    is_picture: bool,
    /// Whether the colours of the result have an axis of channels.
    has_channel_axis: bool,
}

impl Calculation<'_> {
    pub fn run(&self, devices: &Chooser, mut inputs: Vec<FormulaInput>) -> Result<()> {
        if let Some((statistic, _)) = self.reduction().filter(|_| self.destination.is_image()) {
            let is_weighted = statistic == Statistic::Mean && !self.keeps_alpha;
            let hiding = if is_weighted { Hiding::Weighted } else { Hiding::Blackened };
            inputs.iter_mut().for_each(|input| input.hide_invisible(hiding));
        }
        let axes = self.axes(&inputs).with_context(|| describe(&inputs))?;
        let holding = self.value_type(&inputs)?;
        let dtype = self.dtype.unwrap_or_else(|| self.result_type(&inputs, holding, axes.source));
        let holes =
            inputs.iter().filter_map(|input| input.supply.holes).reduce(Holes::and).map(|mut holes| {
                holes.keeps_no_data |=
                    self.dtype.is_some_and(|dtype| !dtype.is_float()) && !self.destination.is_image();
                ResultHoles { holes, dtype, on_collision: OnCollision::ChangeNoData }
            });
        let stored = if holes.is_some() { Missing::float_for(dtype) } else { dtype };
        let mut notes: Vec<String> = Vec::new();
        let (mut document, alpha) = self.header(&mut inputs, &axes, dtype, &mut notes)?;

        let is_checked = self.dtype.is_none() && self.reduction().is_none() && self.destination.is_picture();
        let evaluation = Evaluation {
            text: self.text,
            formula: self.formula,
            work: self.work,
            blocks: self.blocks(&inputs, &axes, stored),
            offsets: axes.offsets,
            keeps_alpha: self.keeps_alpha,
            holding,
            shape: axes.result,
            dtype: stored,
            alpha,
            narrowed_to: (is_checked && dtype != holding).then_some(dtype),
            inputs,
        };
        notes.retain(|_| self.destination.is_image());
        let (groups, series) = (evaluation.blocks.groups(), &mut document.series[0]);
        let run = |group: usize, notes: &mut Vec<String>| {
            evaluation.group(devices, group, notes).with_context(|| describe(&evaluation.inputs))
        };

        let outer_axes = series.array.shape.len() - series.frame_shape().len();
        if groups > 1 && evaluation.blocks.result_axes() <= outer_axes && self.destination.takes_frames() {
            let holes = StreamedHoles::new(holes, series, self.destination.format())?;
            let (mut writer, threads) = (self.destination.begin(document, &mut notes)?, devices.cpu()?);
            for group in 0..groups {
                writer.write(holes.frames(run(group, &mut notes)?)?, Some(threads), &mut notes)?;
            }
            // The inputs are closed before the output can replace one of them.
            drop(evaluation);
            writer.finish(&mut notes)?;
            notes.iter().for_each(|note| self.destination.warn(note));
            return Ok(());
        }
        series.array.elements = run(0, &mut notes)?;
        for group in 1..groups {
            series.array.elements.append(&run(group, &mut notes)?)?;
        }
        drop(evaluation);
        holes.map_or(Ok(()), |holes| holes.declare(series))?;
        notes.iter().for_each(|note| self.destination.warn(note));
        self.destination.write(document)
    }

    fn reduction(&self) -> Option<(Statistic, Axes)> {
        self.work.reduction()
    }

    fn axes(&self, inputs: &[FormulaInput]) -> Result<ResultAxes> {
        // Only the shapes count here, so one sample stands for all of an input's.
        let stand_in = |input: &FormulaInput| (&[0_u8], []).into_view()?.broadcast(&input.shape);
        let samples: Vec<View> = inputs.iter().map(stand_in).collect::<ironwarp::Result<_>>()?;
        let colours = ColourViews::of(inputs, &samples, self.keeps_alpha)?;
        let values = self.formula.expr_valid(&Device::cpu(), &colours.views)?.shape()?.to_vec();
        let reduced = self.reduction().map_or(Ok(Vec::new()), |(_, axes)| axes.among(&values))?;
        let is_kept = |axis: &usize| !reduced.contains(axis);
        let rows = values.len().checked_sub(2 + usize::from(colours.has_channel_axis));
        let is_picture = rows.is_some_and(|rows| is_kept(&rows) && is_kept(&(rows + 1)));
        let has_channel_axis = colours.has_channel_axis && is_kept(&(values.len() - 1));

        let mut result: Vec<usize> = (0..values.len()).filter(is_kept).map(|axis| values[axis]).collect();
        match (colours.alpha.is_some() && is_picture, result.last_mut()) {
            (true, Some(channels)) if has_channel_axis => *channels += 1,
            (true, _) => result.push(2),
            (false, _) => {}
        }
        Ok(ResultAxes {
            offsets: colours.views.iter().map(|(view, _)| values.len() - view.shape().len()).collect(),
            source: colours.views.iter().position(|(view, _)| view.shape() == values),
            alpha: colours.alpha.map(|(input, _)| input),
            values,
            reduced,
            result,
            is_picture,
            has_channel_axis,
        })
    }

    /// One block, unless an input is still in its file. The result's samples are of the type `stored`.
    fn blocks(&self, inputs: &[FormulaInput], axes: &ResultAxes, stored: DType) -> FrameBlocks {
        let in_files = inputs.iter().zip(&axes.offsets).filter(|(input, _)| input.supply.is_in_file());
        let outer_axes = in_files.map(|(input, offset)| offset + input.outer_axes).min().unwrap_or(0);
        let computed = match self.reduction() {
            None => stored.size(),
            Some(_) if self.formula.is_input() => 0,
            // A block's values are stored before they are reduced.
            Some(_) => size_of::<f64>(),
        };
        let bytes = computed + inputs.iter().map(|input| input.supply.dtype.size()).sum::<usize>();
        let most_values = (PART_BYTES / bytes).min(self.max_pixels.try_into().unwrap_or(usize::MAX));
        FrameBlocks::new(&axes.values, &axes.reduced, outer_axes, most_values)
    }

    /// The result without its samples, and how it gets its alpha.
    fn header(
        &self,
        inputs: &mut [FormulaInput],
        axes: &ResultAxes,
        dtype: DType,
        notes: &mut Vec<String>,
    ) -> Result<(Document, Option<ResultAlpha>)> {
        let source = &mut inputs[axes.source.unwrap_or(0)];
        let (own, from) = (source.header.take().context("an input gives its metadata once")?, source.dtype);
        let gives_indices = matches!(self.reduction(), Some((Statistic::ArgMin | Statistic::ArgMax, _)));
        let white = own.metadata.white_after(from, dtype).filter(|_| !gives_indices);
        let opaque = own.metadata.opaque_after(from, dtype);

        let array = Array { shape: axes.result.clone(), elements: Elements::zeros(dtype, 0)? };
        let (format, mut series) = match axes.source {
            Some(_) => (source.format, own.derived(array, &axes.reduced, notes)),
            None => (Format::Npy, Series::unnamed(array)),
        };
        if !self.keeps_units() {
            series.forget_units();
        }
        series.metadata.recorded_white = white;
        if let Some(input) = axes.alpha {
            series.alpha = if axes.is_picture { inputs[input].alpha } else { AlphaKind::Not };
        }
        let alpha = axes.alpha.filter(|_| axes.is_picture).map(|input| ResultAlpha {
            gain: opaque / inputs[input].opaque,
            missing: inputs[input].missing(),
            has_channel_axis: axes.has_channel_axis,
        });
        Ok((Document::single(format, series), alpha))
    }

    /// Whether the result measures what its input does.
    fn keeps_units(&self) -> bool {
        use Statistic::{Max, Mean, Min};
        self.formula.is_input() && matches!(self.reduction(), None | Some((Mean | Min | Max, _)))
    }

    /// The type that holds every value of the formula. Numbers in text have no type, so they count as `f64`.
    fn value_type(&self, inputs: &[FormulaInput]) -> ironwarp::Result<DType> {
        let is_untyped = |input: &FormulaInput| input.format.is_text() && !self.formula.is_input();
        let dtype_of = |input: &FormulaInput| if is_untyped(input) { DType::F64 } else { input.dtype };
        self.formula.dtype(&inputs.iter().map(dtype_of).collect::<Vec<DType>>())
    }

    /// `holding` is the [type of the values](Self::value_type).
    fn result_type(&self, inputs: &[FormulaInput], holding: DType, source: Option<usize>) -> DType {
        let are_integers = inputs.iter().all(|input| !input.dtype.is_float());
        match (self.reduction(), source.map(|input| inputs[input].dtype)) {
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
        }
    }
}

pub fn letter(input: usize) -> char {
    char::from(b'a' + input as u8)
}

fn describe(inputs: &[FormulaInput]) -> String {
    let describe = |(place, input): (usize, &FormulaInput)| match inputs {
        [_] => input.name.clone(),
        _ => format!("{} ({}) is {}", letter(place), input.name, input.shape_text()),
    };
    inputs.iter().enumerate().map(describe).collect::<Vec<String>>().join(", ")
}
