//! `ironwarp bilateral`.

use crate::cli::{
    cost::Cost,
    options::PlainAlpha,
    region::Region,
    step::{Origin, Pass, Step, Subject, likely_size},
    usage::usage,
};
use anyhow::{Result, ensure};
use clap::Args;
use ironwarp::{Bilateral, Border};

#[derive(Args)]
pub struct Smooth {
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
    /// [default: independent, but the invisible pixels of an image count as black]
    #[arg(long)]
    alpha: Option<PlainAlpha>,
    #[command(flatten)]
    region: Region,
}

impl Smooth {
    pub fn step(&self) -> Result<Box<dyn Step>> {
        let blur =
            Bilateral::new(self.radius, self.sigma, self.range).map_err(usage)?.with_border(self.border);
        Ok(self.region.confine(Smoothing { blur, radius: self.radius, alpha: self.alpha }))
    }
}

struct Smoothing {
    blur: Bilateral,
    radius: usize,
    alpha: Option<PlainAlpha>,
}

impl Step for Smoothing {
    fn guess_cost(&self, pixels: u64) -> Cost {
        Cost::of_bilateral(self.radius, likely_size(pixels))
    }

    fn plan(&self, subject: &mut Subject) -> Result<Pass<'_>> {
        let size = subject.series.size()?;
        ensure!(
            size.channels <= 4,
            "a bilateral blur compares pixels of up to 4 channels, not {}",
            size.channels
        );
        let (cost, missing) = (Cost::of_bilateral(self.radius, size), subject.missing);
        let pass = Pass::new(subject, cost, move |space, from, to| {
            Ok(space.device.bilateral_valid(from, to, &self.blur, missing)?)
        });
        Ok(Pass {
            keeps_alpha: self.alpha == Some(PlainAlpha::Keep),
            hides_invisible: self.alpha.is_none() && subject.has_straight_alpha(),
            reach: [self.radius; 2],
            ..pass
        })
    }

    fn origin(&self) -> Origin {
        Origin::Rounded
    }
}
