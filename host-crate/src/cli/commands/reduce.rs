//! `ironwarp reduce`.

use crate::{
    cli::{
        chooser::{Backlog, Chooser},
        cost::Cost,
        inputs,
        options::{ArrayDemo, Reading},
        race::{compare, numbers, race},
    },
    formats::{
        array::{Printed, typed},
        io,
    },
};
use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use ironwarp::{Device, Element, Slice};
use std::path::PathBuf;

#[derive(Args)]
pub struct Reduce {
    /// A file, or - for standard input. With none, time each device on a large array
    #[arg(group = "given")]
    input: Option<PathBuf>,
    /// var is the population variance. Indices count from 0, row by row
    #[arg(long, default_value = "sum")]
    op: Op,
    #[command(flatten)]
    demo: ArrayDemo,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Op {
    Sum,
    Mean,
    Var,
    Min,
    Max,
    Argmin,
    Argmax,
}

impl Reduce {
    pub fn run(&self, devices: &Chooser, reading: &Reading) -> Result<()> {
        let Some(path) = &self.input else { return self.time_devices(devices) };
        devices.prepare();
        let document = inputs::read_single(path, reading)?;
        devices.check()?;
        let result = typed!(&document.series[0].array.elements, values => {
            devices.run(Cost::ONE_PASS, Backlog::SINGLE, |device| evaluate(device, self.op, values.into()))
        });
        io::print(result.with_context(|| io::name(path))? + "\n")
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
        let bound = if matches!(op, Op::Sum | Op::Mean | Op::Var) { 2e-6 } else { 0.0 };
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
        Op::Min => device.min(values).map(Printed::text),
        Op::Max => device.max(values).map(Printed::text),
        Op::Argmin => device.argmin(values).map(Printed::text),
        Op::Argmax => device.argmax(values).map(Printed::text),
    }
}
