//! `ironwarp add`.

use crate::{
    cli::{
        chooser::{Backlog, Chooser},
        cost::Cost,
        inputs,
        options::{ArrayDemo, Reading, Writing},
        race::{compare, numbers, race},
        results::Destination,
        usage::usage,
    },
    formats::{
        array::{Array, Elements, Stored, typed, zeroed},
        io,
    },
};
use anyhow::{Context, Result, ensure};
use clap::Args;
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
        let (mut document, mut other) =
            (inputs::read_single(paths[0], reading)?, inputs::read_single(paths[1], reading)?);
        let (a, b): (&mut Array, &mut Array) = (&mut document.series[0].array, &mut other.series[0].array);
        let [a_name, b_name] = paths.map(io::name);
        ensure!(
            same_shape(&a.shape, &b.shape),
            "the shapes differ: {a_name} is {} but {b_name} is {}",
            a.shape_text(),
            b.shape_text()
        );
        a.elements.widen_i16()?;
        b.elements.widen_i16()?;
        if a.elements.dtype() != b.elements.dtype() {
            let common = if a.elements.is_float() || b.elements.is_float() {
                Elements::F64(Vec::new())
            } else {
                Elements::I64(Vec::new())
            };
            (a.elements, b.elements) = (a.elements.to_type_of(&common)?, b.elements.to_type_of(&common)?);
        }
        a.elements = typed!(&a.elements, values => sum(devices, values, &b.elements))?;
        drop(other);
        destination.write(document)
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

fn sum<T: Stored>(devices: &Chooser, a: &[T], b: &Elements) -> Result<Elements> {
    let (b, mut out) = (T::peek(b).context("the types differ")?, zeroed::<T>(a.len())?);
    devices.run(Cost::ONE_PASS, Backlog::SINGLE, |device| device.add(a, b, &mut out))?;
    Ok(T::wrap(out))
}
