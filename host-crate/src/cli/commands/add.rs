//! `ironwarp add`.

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
        Series,
        array::{Array, Elements, zeroed},
        io,
    },
};
use anyhow::{Result, bail, ensure};
use clap::Args;
use ironwarp::{DType, Formula};
use std::path::{Path, PathBuf};

#[derive(Args)]
pub struct Add {
    /// Two files. With none, time each device on large arrays
    #[arg(value_name = "A B", group = "given")]
    pub inputs: Vec<PathBuf>,
    #[command(flatten)]
    writing: Writing,
    #[command(flatten)]
    demo: ArrayDemo,
}

impl Add {
    pub fn run(&self, devices: &Chooser, reading: &Reading) -> Result<()> {
        match &self.inputs[..] {
            [] => self.time_devices(devices),
            [a, b] => self.add_files(devices, [a, b], reading),
            _ => Err(usage("add takes two arrays, or none")),
        }
    }

    fn add_files(&self, devices: &Chooser, paths: [&Path; 2], reading: &Reading) -> Result<()> {
        if paths.iter().all(|path| io::is_standard(path)) {
            return Err(usage("standard input can be only one of the two arrays"));
        }
        let destination = Destination::new(&self.writing)?;
        devices.prepare();
        let mut operands = Operand::read(&paths, reading)?;
        let (a, mut b) = (operands.remove(0), operands.remove(0));
        ensure!(
            same_shape(&a.values.shape, &b.values.shape) || same_pictures(&a, &b),
            "the shapes differ: {} is {} but {} is {}",
            a.name,
            a.values.shape_text(),
            b.name,
            b.values.shape_text()
        );
        if same_shape(&a.values.shape, &b.values.shape) {
            b.values.shape.clone_from(&a.values.shape);
        }
        let is_plain = [&a, &b].iter().all(|operand| operand.holes.is_none() && !operand.has_alpha());
        if is_plain && DType::common(&[a.dtype(), b.dtype()]) == DType::I64 {
            let sum = Array { elements: exact_sum(devices, &a, &b)?, shape: a.values.shape };
            return destination.write_from(a.document, sum, &[], Series::forget_units);
        }
        let formula: Formula = "a + b".parse()?;
        Arithmetic {
            formula: &formula,
            reduction: None,
            dtype: None,
            keeps_alpha: true,
            destination: &destination,
        }
        .run(devices, vec![a, b])
    }

    fn time_devices(&self, devices: &Chooser) -> Result<()> {
        let len = self.demo.len as usize;
        let title = format!("add of {len} f32");
        let (results, report) =
            race(devices, &title, self.demo.json, &numbers(2 * len)?, len, |device, both, out| {
                device.add(both.slice(..len)?, both.slice(len..)?, out)
            })?;
        compare(&results, |a, b| a == b)?;
        io::print(report)
    }
}

/// Equal, or a vector and a row or column of its length, which is all that text can make of one.
fn same_shape(a: &[usize], b: &[usize]) -> bool {
    a == b || matches!((a, b), ([n], [1, m] | [m, 1]) | ([1, m] | [m, 1], [n]) if n == m)
}

/// Images that are equal in shape but for alpha.
fn same_pictures(a: &Operand, b: &Operand) -> bool {
    let colours = |operand: &Operand| {
        let (channels, shape) = (operand.channels()?, &operand.values.shape);
        Some((
            shape[..shape.len() - usize::from(channels > 1)].to_vec(),
            channels - usize::from(operand.has_alpha()),
        ))
    };
    colours(a).is_some() && colours(a) == colours(b)
}

/// A formula would round 64-bit integers.
fn exact_sum(devices: &Chooser, a: &Operand, b: &Operand) -> Result<Elements> {
    let (a, b) = (a.values.elements.to::<i64>()?, b.values.elements.to::<i64>()?);
    let mut sums = zeroed::<i64>(a.len())?;
    devices.run(Cost::ONE_PASS, Backlog::SINGLE, |device| device.saturating_add(&a, &b, &mut sums))?;
    if let Some(i) = (0..sums.len()).find(|&i| a[i].wrapping_add(b[i]) != sums[i]) {
        bail!("{} + {} is beyond i64; `calc a+b --type f64` gives the nearest floats", a[i], b[i]);
    }
    Ok(Elements::I64(sums))
}
