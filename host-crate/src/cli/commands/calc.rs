//! `ironwarp calc`.

use crate::{
    cli::{
        chooser::{Backlog, Chooser},
        cost::Cost,
        inputs,
        options::{Reading, Writing},
        reduction::Reduction,
        results::{Destination, blank},
        usage::{usage, usage_with_excerpt},
    },
    formats::{Document, Format, Series, array::Array, io},
};
use anyhow::{Context, Result};
use clap::Args;
use ironwarp::{DType, Device, Expr, Formula, Statistic};
use std::path::PathBuf;

pub const HELP: &str = "\
A formula has:
  inputs      a, b, c and so on, which broadcast as in NumPy
  operators   + - * / ^   < <= > >= == !=, which give 1 or 0
  functions   abs sqrt exp log round floor pow min max clamp where, and casts such as u8(a)
  reductions  sum mean var std min max argmin argmax, around all else: mean(a*b, axis=0)
It may have 4096 characters, 8 inputs and 128 operations, and nest 64 deep.

Examples:
  ironwarp calc \"sqrt(a*a + b*b)\" dx.tif dy.tif -o edges.tif
  ironwarp calc \"(a - b) / 255\" x.png y.png --type f32 -o change.npy
  ironwarp calc \"mean((a - b)^2)\" x.png y.png";

#[derive(Args)]
pub struct Calc {
    /// Such as "sqrt(a*a + b*b)"
    #[arg(allow_hyphen_values = true)]
    formula: String,
    /// The files for a, b and so on, or - for standard input
    #[arg(required = true, value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// The result's type. Integers round and saturate [default: the inputs', or f64 for text and most reductions]
    #[arg(long = "type", value_name = "TYPE")]
    dtype: Option<DType>,
    #[command(flatten)]
    writing: Writing,
}

impl Calc {
    pub fn run(&self, devices: &Chooser, reading: &Reading) -> Result<()> {
        let (formula, destination) = (self.parse()?, Destination::new(&self.writing)?);
        devices.prepare();
        let read = |path: &PathBuf| inputs::read_single(path, reading);
        let documents: Vec<Document> = self.inputs.iter().map(read).collect::<Result<_>>()?;
        devices.check()?;
        let values = |device: &Device| {
            let input = |document| Ok(device.expr(array_of(document).view()?));
            formula.expr(&documents.iter().map(input).collect::<ironwarp::Result<Vec<Expr>>>()?)
        };
        let on_cpu = values(&Device::cpu())?;
        let shape = on_cpu.shape().with_context(|| self.shapes(&documents))?.to_vec();

        let (result, reduced) = if let Some((statistic, axes)) = formula.reduction() {
            let dtype = self.dtype.unwrap_or(statistic.dtype(on_cpu.dtype()?));
            Reduction { statistic, axes, dtype }.run(devices, values)?
        } else {
            let mut result = blank(shape.clone(), self.dtype.unwrap_or(common_type(&documents)))?;
            devices.run(Cost::ONE_PASS, Backlog::SINGLE, |device| {
                values(device)?.eval_into(result.view_mut()?)
            })?;
            if self.dtype.is_none() {
                warn_of_losses(&on_cpu, &result, &destination)?;
            }
            (result, Vec::new())
        };
        drop(on_cpu);
        match documents.into_iter().find(|document| array_of(document).shape == shape) {
            Some(source) => destination.write_from(source, result, &reduced),
            None => destination.write(Document::single(Format::Npy, Series::unnamed(result))),
        }
    }

    fn parse(&self) -> Result<Formula> {
        let formula: Formula = self.formula.parse().map_err(usage_with_excerpt)?;
        let given = self.inputs.len();
        match formula.inputs() {
            0 => Err(usage("the formula names no input; the first is `a`")),
            needed if needed > given => {
                Err(usage(format!("the formula names `{}`, but no file is given for it", letter(needed - 1))))
            }
            needed if needed < given => Err(usage(format!(
                "the formula does not use `{}`, which is {}",
                letter(needed),
                io::name(&self.inputs[needed])
            ))),
            _ if self.inputs.iter().filter(|path| io::is_standard(path)).count() > 1 => {
                Err(usage("standard input can be only one of the inputs"))
            }
            _ => Ok(formula),
        }
    }

    fn shapes(&self, documents: &[Document]) -> String {
        let describe = |(input, (path, document)): (usize, (&PathBuf, &Document))| {
            format!("{} ({}) is {}", letter(input), io::name(path), array_of(document).shape_text())
        };
        self.inputs.iter().zip(documents).enumerate().map(describe).collect::<Vec<String>>().join(", ")
    }
}

fn letter(input: usize) -> char {
    char::from(b'a' + input as u8)
}

fn array_of(document: &Document) -> &Array {
    &document.series[0].array
}

/// The smallest type that holds those of all the inputs, as in NumPy. Numbers in text have no type, so they count as `f64`.
fn common_type(documents: &[Document]) -> DType {
    use DType::{F16, F32, F64, I16, I32, I64, U8, U16, U32};
    let holds = |outer: DType, inner: DType| match (outer, inner) {
        _ if outer == inner => true,
        (U8 | U16 | U32, I16 | I32 | I64) => false,
        _ => outer.size() > inner.size() && (outer.is_float() || !inner.is_float()),
    };
    let dtype_of = |document: &Document| {
        if document.format.is_text() { F64 } else { array_of(document).elements.dtype() }
    };
    let holds_all = |&dtype: &DType| documents.iter().all(|document| holds(dtype, dtype_of(document)));
    [U8, U16, I16, U32, I32, I64, F16, F32].into_iter().find(holds_all).unwrap_or(F64)
}

/// For a type that the user has not chosen. A picture's levels are expected to be rounded, but not to be cut off.
fn warn_of_losses(values: &Expr, result: &Array, destination: &Destination) -> Result<()> {
    let dtype = result.elements.dtype();
    if dtype.is_float() || result.elements.len() == 0 {
        return Ok(());
    }
    // An expression that is at its limits has no room for this check.
    let change = (values - Device::cpu().expr(result.view()?)).abs().reduce(Statistic::Max, ..);
    let Ok(change) = change.and_then(|change| change.convert(DType::F64)?.scalar::<f64>()) else {
        return Ok(());
    };
    if change > 0.5 || change.is_nan() {
        destination.warn(&format!(
            "some values are beyond {dtype}, the inputs' type, and were limited to it; see --type"
        ));
    } else if change > 0.0 && !destination.is_image() {
        destination.warn(&format!("the values were rounded to {dtype}, the inputs' type; see --type"));
    }
    Ok(())
}
