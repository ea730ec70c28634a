//! `ironwarp reduce`.

use crate::{
    cli::{
        arithmetic::Arithmetic,
        chooser::{Backlog, Chooser},
        cost::Cost,
        operand::Operand,
        options::{ArrayDemo, Reading, Writing},
        race::{compare, numbers, race},
        results::Destination,
        usage::usage,
    },
    formats::{
        Document, Format, Series,
        array::{Array, Printed, typed},
        io,
    },
};
use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use ironwarp::{Axes, DType, Device, Element, Formula, Slice, Statistic};
use std::path::PathBuf;

#[derive(Args)]
pub struct Reduce {
    /// A file, or - for standard input. With none, time each device on a large array
    #[arg(group = "given")]
    pub input: Option<PathBuf>,
    /// var and std are of the population. Indices count from 0, row by row
    #[arg(long, default_value = "sum")]
    op: Op,
    /// The axes to reduce, counted as NumPy does: an image is rows, columns, channels, and -1 is the last [default: all]
    #[arg(
        long,
        value_name = "N[,N...]",
        value_delimiter = ',',
        allow_hyphen_values = true,
        requires = "given"
    )]
    axis: Vec<isize>,
    /// The result's type. Integers round and saturate [default: the input's for min and max, and else f64 or i64]
    #[arg(long = "type", value_name = "TYPE", requires = "given")]
    dtype: Option<DType>,
    #[command(flatten)]
    writing: Writing,
    #[command(flatten)]
    demo: ArrayDemo,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Op {
    Sum,
    Mean,
    Var,
    Std,
    Min,
    Max,
    Argmin,
    Argmax,
    /// Of all the elements
    Median,
}

impl Op {
    /// `None` for the median.
    fn statistic(self) -> Option<Statistic> {
        self.to_possible_value()?.get_name().parse().ok()
    }
}

impl Reduce {
    pub fn run(&self, devices: &Chooser, reading: &Reading) -> Result<()> {
        let is_written = self.writing.output.is_some() || self.writing.format.is_some();
        let Some(path) = &self.input else {
            return if is_written {
                Err(usage("there is no input to reduce"))
            } else {
                self.time_devices(devices)
            };
        };
        if self.op == Op::Median && !self.axis.is_empty() {
            return Err(usage("a median is of all the elements, so it takes no --axis"));
        }
        let destination = Destination::new(&self.writing)?;
        devices.prepare();
        let operand = Operand::read(&[path], reading)?.remove(0);
        devices.check()?;
        if self.axis.is_empty() && self.dtype.is_none() && !is_written && operand.missing().is_none() {
            let result = typed!(&operand.values.elements, values => {
                devices.run(Cost::ONE_PASS, Backlog::SINGLE, |device| evaluate(device, self.op, values.into()))
            });
            return io::print(result.with_context(|| io::name(path))? + "\n");
        }
        let Some(statistic) = self.op.statistic() else {
            let median = self.median(devices, &operand).with_context(|| io::name(path))?;
            return destination.write(Document::single(Format::Npy, Series::unnamed(median)));
        };
        let axes = if self.axis.is_empty() { Axes::from(..) } else { Axes::signed(&self.axis) };
        // The sum or the deviation of alpha is no opacity, and alpha is no colour to average with the others.
        let reduced = axes.among(&operand.values.shape).with_context(|| io::name(path))?;
        let merges_channels = reduced.contains(&operand.values.shape.len().saturating_sub(1));
        let keeps_alpha =
            destination.is_image() && (merges_channels || !matches!(self.op, Op::Mean | Op::Min | Op::Max));
        let (formula, reduction): (Formula, _) = ("a".parse()?, Some((statistic, axes)));
        Arithmetic { formula: &formula, reduction, dtype: self.dtype, keeps_alpha, destination: &destination }
            .run(devices, vec![operand])
    }

    fn median(&self, devices: &Chooser, operand: &Operand) -> Result<Array> {
        let (view, mut result) =
            (operand.values.view()?, Array::zeros(Vec::new(), self.dtype.unwrap_or(DType::F64))?);
        let median = devices.run(Cost::ONE_PASS, Backlog::SINGLE, |device| {
            device.quantile_valid(view, 0.5, operand.missing())
        })?;
        ensure!(
            !median.is_nan() || result.elements.is_float(),
            "the median is NaN, which an integer --type cannot hold"
        );
        Device::cpu().expr((&[median], [])).eval_into(result.view_mut()?)?;
        Ok(result)
    }

    fn time_devices(&self, devices: &Chooser) -> Result<()> {
        let (op, len) = (self.op, self.demo.len);
        let values = numbers(len as usize)?;
        let title = format!("{op:?} of {len} f32").to_lowercase();
        let (ran, report) = race(devices, &title, self.demo.json, &values, 0, |device, values, _| {
            evaluate(device, op, values).map(drop)
        })?;
        let result = |(device, _): (Device, Vec<f32>)| {
            let value: f64 = evaluate(&device, op, (&values).into())?.parse()?;
            Ok((device, value))
        };
        let bound = if matches!(op, Op::Sum | Op::Mean | Op::Var | Op::Std) { 2e-6 } else { 0.0 };
        compare(&ran.into_iter().map(result).collect::<Result<Vec<_>>>()?, |a, b| {
            (a - b).abs() <= bound * a.abs()
        })?;
        io::print(report)
    }
}

/// The result, as it is printed.
fn evaluate<T: Element<Sum: Printed> + Printed>(
    device: &Device,
    op: Op,
    values: Slice<T>,
) -> ironwarp::Result<String> {
    match op {
        Op::Sum => device.sum(values).map(Printed::text),
        Op::Mean => device.mean(values).map(Printed::text),
        Op::Var => device.var(values).map(Printed::text),
        Op::Std => device.std(values).map(Printed::text),
        Op::Median => device.quantile(values, 0.5).map(Printed::text),
        Op::Min => device.min(values).map(Printed::text),
        Op::Max => device.max(values).map(Printed::text),
        Op::Argmin => device.argmin(values).map(Printed::text),
        Op::Argmax => device.argmax(values).map(Printed::text),
    }
}
