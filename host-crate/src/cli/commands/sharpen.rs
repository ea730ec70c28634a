//! `ironwarp sharpen`.

use crate::{
    cli::{
        cost::Cost,
        options::{Pair, PerAxis, PlainAlpha},
        region::Region,
        step::{Origin, Pass, Step, Subject, likely_size},
        usage::usage,
        workspace::Workspace,
    },
    formats::AlphaKind,
};
use anyhow::Result;
use clap::Args;
use ironwarp::{Border, Filter, Gaussian, View, ViewMut};

#[derive(Args)]
pub struct Sharpen {
    /// The standard deviation, in pixels, of the blur that is taken away. A third sharpens a stack as a volume
    #[arg(long, value_name = "S|SX,SY|SX,SY,SZ", default_value = "1", allow_hyphen_values = true)]
    sigma: PerAxis<f64>,
    /// The result is a + A (a - blur a)
    #[arg(long, value_name = "A", default_value_t = 1.0, allow_hyphen_values = true)]
    amount: f64,
    /// replicate, symmetric, reflect101, wrap, constant or constant=V
    #[arg(long, value_name = "MODE", default_value = "replicate")]
    border: Border,
    /// [default: keep for images, and independent for arrays]
    #[arg(long)]
    alpha: Option<PlainAlpha>,
    #[command(flatten)]
    region: Region,
}

impl Sharpen {
    pub fn step(&self) -> Result<Box<dyn Step>> {
        if !(self.amount as f32).is_finite() {
            return Err(usage(format!("--amount must be a finite number, not {}", self.amount)));
        }
        let Pair(x, y) = self.sigma.in_plane();
        let gaussian = match self.sigma {
            PerAxis::Three(.., z) => Gaussian::volume(x, y, z),
            _ => Gaussian::per_axis(x, y),
        };
        let blur = gaussian.build::<f32>().map_err(usage)?.with_border(self.border);
        Ok(self.region.confine(UnsharpMask { blur, amount: self.amount, alpha: self.alpha }))
    }
}

struct UnsharpMask {
    blur: Filter,
    amount: f64,
    alpha: Option<PlainAlpha>,
}

impl Step for UnsharpMask {
    fn guess_cost(&self, pixels: u64) -> Cost {
        Cost::of_filter(&self.blur, likely_size(pixels), size_of::<f32>())
    }

    fn plan(&self, subject: &mut Subject) -> Result<Pass<'_>> {
        let depth_axis = self.blur.depth().map(|_| subject.series.find_depth()).transpose()?;
        let missing = subject.missing;
        let work = move |space: &Workspace, from: View, to: ViewMut| {
            Ok(space.device.sharpen_valid(from, to, &self.blur, self.amount, missing)?)
        };
        let has_opacity = subject.is_image && subject.series.alpha != AlphaKind::Not;
        let cost = Cost::of_filter(
            &self.blur,
            subject.series.size()?,
            subject.filtered_bytes().max(size_of::<f32>()),
        );
        Ok(Pass {
            keeps_alpha: self.alpha.map_or(has_opacity, |alpha| alpha == PlainAlpha::Keep),
            depth_axis,
            reach: self.blur.size().into(),
            ..Pass::linear(subject, cost, work)
        })
    }

    fn origin(&self) -> Origin {
        Origin::Computed
    }
}
