//! `ironwarp convolve`.

use crate::{
    cli::{
        batch,
        chooser::Chooser,
        inputs,
        options::{Filtering, Reading},
        recipe::Recipe,
        usage::usage,
    },
    formats::{self, Document, array::Array, io},
};
use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use ironwarp::Filter;
use std::path::PathBuf;

#[derive(Args)]
pub struct Convolve {
    /// Files, folders, or - for standard input
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,
    /// Rows with semicolons between them, or a text or .npy file
    #[arg(long, value_name = "ROWS|FILE", allow_hyphen_values = true)]
    kernel: PathBuf,
    /// Scale the kernel to sum to one
    #[arg(long)]
    normalize: bool,
    /// Do not flip the kernel
    #[arg(long)]
    correlate: bool,
    #[command(flatten)]
    common: Filtering,
}

impl Convolve {
    pub fn run(&self, devices: &Chooser, reading: &Reading) -> Result<()> {
        let filter = self.read_kernel(reading)?;
        let recipe = Recipe::new(filter.clone(), Ok(filter), &self.common);
        batch::run(devices, &self.inputs, reading, &self.common.writing, "convolve", &recipe)
    }

    fn read_kernel(&self, reading: &Reading) -> Result<Filter> {
        let (path, text) = (&self.kernel, self.kernel.to_string_lossy());
        let looks_like_a_name = !text.contains([' ', ';', ','])
            && text.parse::<f64>().is_err()
            && text.contains(char::is_alphabetic);
        if io::is_standard(path) || path.exists() || looks_like_a_name {
            let kernel = inputs::read(path, reading).and_then(Document::into_single);
            return kernel
                .and_then(|kernel| self.filter(kernel))
                .with_context(|| format!("the kernel {}", io::name(path)));
        }
        let filter = formats::parse_matrix(&text).and_then(|kernel| self.filter(kernel));
        filter.map_err(|why| usage(format!("--kernel `{text}`: {why:#}")))
    }

    fn filter(&self, kernel: Array) -> Result<Filter> {
        let [width, height, 1] = kernel.extent()? else {
            bail!("a kernel has two dimensions, not the shape {}", kernel.shape_text())
        };
        let mut weights: Vec<f64> = kernel.elements.to()?;
        if self.normalize {
            let sum: f64 = weights.iter().sum();
            let magnitude: f64 = weights.iter().map(|weight| weight.abs()).sum();
            ensure!(
                !magnitude.is_finite() || sum.abs() > 1e-12 * magnitude,
                "it sums to 0, so it cannot be normalized; leave out --normalize"
            );
            weights.iter_mut().for_each(|weight| *weight /= sum);
        }
        let build = if self.correlate { Filter::correlation } else { Filter::convolution };
        Ok(build(width, height, &weights)?)
    }
}
