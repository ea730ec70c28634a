//! `ironwarp bilateral`.

use crate::{
    cli::{
        batch,
        chooser::Chooser,
        cost::Cost,
        options::{Files, PlainAlpha, Reading},
        step::{Step, Work, as_samples, keep_alpha, likely_size},
        usage::usage,
    },
    formats::Series,
};
use anyhow::{Result, ensure};
use clap::Args;
use ironwarp::{Bilateral, Border};
use std::path::PathBuf;

#[derive(Args)]
pub struct Smooth {
    /// Files, folders, or - for standard input
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,
    /// Of the disk of neighbours, in pixels, up to 50
    #[arg(long, value_name = "R", allow_hyphen_values = true)]
    radius: usize,
    /// The standard deviation of the distance, in pixels
    #[arg(long, value_name = "S", allow_hyphen_values = true)]
    sigma: f64,
    /// That of the difference from the centre, in the samples' own levels, summed over the channels
    #[arg(long, value_name = "C", allow_hyphen_values = true)]
    range: f64,
    /// replicate, symmetric, reflect101, wrap, constant or constant=V
    #[arg(long, value_name = "MODE", default_value = "reflect101")]
    border: Border,
    #[arg(long, default_value = "independent")]
    alpha: PlainAlpha,
    #[command(flatten)]
    files: Files,
}

impl Smooth {
    pub fn run(&self, devices: &Chooser, reading: &Reading) -> Result<()> {
        self.blur().map_err(usage)?;
        batch::run(devices, &self.inputs, reading, &self.files, "bilateral", self)
    }

    fn blur(&self) -> ironwarp::Result<Bilateral> {
        Ok(Bilateral::new(self.radius, self.sigma, self.range)?.with_border(self.border))
    }
}

impl Step for Smooth {
    fn guess_cost(&self, pixels: u64) -> Cost {
        Cost::of_bilateral(self.radius, likely_size(pixels), size_of::<u8>())
    }

    fn apply(&self, work: &mut Work, series: &mut Series) -> Result<()> {
        let (size, blur, elements) = (series.size()?, self.blur()?, &series.array.elements);
        ensure!(
            size.channels <= 4,
            "a bilateral blur compares pixels of up to 4 channels, not {}",
            size.channels
        );
        let mut result = as_samples(elements, |samples| {
            let cost = Cost::of_bilateral(self.radius, size, samples.size());
            work.frames(samples, [size; 2], cost, |device, from, to| device.bilateral(from, to, &blur))
        })?;
        if self.alpha == PlainAlpha::Keep {
            keep_alpha(elements, &mut result, size.channels);
        }
        series.array.elements = result;
        Ok(())
    }
}
