//! `ironwarp convolve`.

use crate::{
    cli::{
        inputs,
        named::{self, Square},
        options::{Filtering, Reading},
        recipe::{Purpose, Recipe},
        step::Step,
        usage::usage,
    },
    formats::{self, Series, array::Array, io},
};
use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use ironwarp::Filter;
use std::path::PathBuf;

#[derive(Args)]
pub struct Convolve {
    /// Rows with semicolons between them, a text or .npy file, or sobel-x, sobel-y, laplace, box:N or disk:N
    #[arg(long, value_name = "ROWS|FILE|NAME", allow_hyphen_values = true)]
    kernel: PathBuf,
    /// Scale the kernel to sum to one
    #[arg(long)]
    normalize: bool,
    /// Do not flip the kernel. A named one never is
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
        let is_file = io::is_standard(path) || path.exists();
        let wrong = |why: anyhow::Error| usage(format!("--kernel `{text}`: {why:#}"));
        if let Some(named) = named::kernel(&text).filter(|_| !is_file) {
            let recipe = |Square { side, weights }| self.recipe([side; 2], weights, true);
            return named.and_then(recipe).map_err(wrong);
        }
        let looks_like_a_name = !text.contains([' ', ';', ','])
            && text.parse::<f64>().is_err()
            && text.contains(char::is_alphabetic);
        if is_file || looks_like_a_name {
            let kernel = inputs::read(path, reading).and_then(|mut document| {
                document.series.iter_mut().try_for_each(Series::apply_palette)?;
                document.into_array()
            });
            let advice = if is_file { String::new() } else { format!(", which is not {}", named::NAMES) };
            return kernel
                .and_then(|kernel| self.recipe_of_array(kernel))
                .with_context(|| format!("the kernel {}{advice}", io::name(path)));
        }
        formats::parse_matrix(&text, reading.decimal)
            .and_then(|kernel| self.recipe_of_array(kernel))
            .map_err(wrong)
    }

    fn recipe_of_array(&self, kernel: Array) -> Result<Recipe> {
        let size = match kernel.shape[..] {
            [width] => [width, 1],
            [height, width] | [height, width, 1] => [width, height],
            _ => bail!("a kernel has two dimensions, not the shape {}", kernel.shape_text()),
        };
        self.recipe(size, kernel.elements.to()?, self.correlate)
    }

    fn recipe(&self, [width, height]: [usize; 2], mut weights: Vec<f64>, correlates: bool) -> Result<Recipe> {
        // The library names a weight that is not finite.
        if self.normalize && weights.iter().all(|weight| weight.is_finite()) {
            normalize(&mut weights)?;
        }
        let build = if correlates { Filter::correlation } else { Filter::convolution };
        let filter = build(width, height, &weights)?;
        Ok(Recipe::new(filter.clone(), Ok(filter.clone()), Purpose::of(&filter), &self.common))
    }
}

fn normalize(weights: &mut [f64]) -> Result<()> {
    // Dividing by a power of two is exact, and keeps the sums finite.
    if weights.iter().any(|weight| weight.abs() > 1e300) {
        weights.iter_mut().for_each(|weight| *weight /= f64::from(1 << 30));
    }
    let sum: f64 = weights.iter().sum();
    let magnitude: f64 = weights.iter().map(|weight| weight.abs()).sum();
    ensure!(sum.abs() > 1e-12 * magnitude, "it sums to 0, so it cannot be normalized; leave out --normalize");
    weights.iter_mut().for_each(|weight| *weight /= sum);
    Ok(())
}
