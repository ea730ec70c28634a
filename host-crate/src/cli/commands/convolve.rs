//! `ironwarp convolve`.

use crate::{
    cli::{
        inputs,
        options::{AlphaMode, Filtering, Reading},
        recipe::Recipe,
        step::Step,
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
    pub fn step(&self, reading: &Reading) -> Result<Box<dyn Step>> {
        Ok(self.common.region.confine(self.read_kernel(reading)?))
    }

    fn read_kernel(&self, reading: &Reading) -> Result<Recipe> {
        let (path, text) = (&self.kernel, self.kernel.to_string_lossy());
        let looks_like_a_name = !text.contains([' ', ';', ','])
            && text.parse::<f64>().is_err()
            && text.contains(char::is_alphabetic);
        if io::is_standard(path) || path.exists() || looks_like_a_name {
            let kernel = inputs::read(path, reading).and_then(Document::into_array);
            return kernel
                .and_then(|kernel| self.recipe(kernel))
                .with_context(|| format!("the kernel {}", io::name(path)));
        }
        let recipe = formats::parse_matrix(&text, reading.decimal).and_then(|kernel| self.recipe(kernel));
        recipe.map_err(|why| usage(format!("--kernel `{text}`: {why:#}")))
    }

    fn recipe(&self, kernel: Array) -> Result<Recipe> {
        let (height, width) = match kernel.shape[..] {
            [width] => (1, width),
            [height, width] | [height, width, 1] => (height, width),
            _ => bail!("a kernel has two dimensions, not the shape {}", kernel.shape_text()),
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
        let filter = build(width, height, &weights)?;
        // Any other kernel would change the opacity of a picture that has none to lose: an edge filter, to nothing.
        let is_blur =
            weights.iter().all(|&weight| weight >= 0.0) && (weights.iter().sum::<f64>() - 1.0).abs() < 1e-6;
        let alpha = if is_blur { AlphaMode::Weighted } else { AlphaMode::Keep };
        Ok(Recipe::new(filter.clone(), Ok(filter), alpha, &self.common))
    }
}
