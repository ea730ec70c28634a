//! `ironwarp sharpen`.

use crate::{
    cli::{
        cost::Cost,
        options::PlainAlpha,
        recipe::filter_channels,
        region::Region,
        step::{Pass, Step, Subject, likely_size},
        usage::usage,
        workspace::Workspace,
    },
    formats::Alpha,
};
use anyhow::Result;
use clap::Args;
use ironwarp::{Border, DType, Filter, View, ViewMut};

#[derive(Args)]
pub struct Sharpen {
    /// The standard deviation, in pixels, of the blur that is taken away
    #[arg(long, value_name = "S", default_value_t = 1.0, allow_hyphen_values = true)]
    sigma: f64,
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
        let blur = Filter::gaussian(self.sigma).map_err(usage)?.with_border(self.border);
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
        // The blur is not rounded to the samples' type, since the amount would multiply that error.
        let works_in = if subject.sample_type() == DType::F64 { DType::F64 } else { DType::F32 };
        let work = |space: &Workspace, from: View, to: ViewMut| {
            let mut blurred = space.room(from.shape(), from.dtype())?;
            filter_channels(space.device, from, blurred.view_mut()?, &self.blur)?;
            let (sharp, blurred) = (space.device.expr(from), space.device.expr(blurred.view()?));
            Ok(((sharp.clone() - blurred) * self.amount + sharp).eval_into(to)?)
        };
        let has_opacity = subject.is_image && subject.series.alpha != Alpha::Not;
        let cost = Cost::of_filter(&self.blur, subject.series.size()?, works_in.size());
        Ok(Pass {
            works_in,
            gives: subject.filtered_type(),
            keeps_alpha: self.alpha.map_or(has_opacity, |alpha| alpha == PlainAlpha::Keep),
            reach: self.blur.size().into(),
            ..Pass::new(subject, cost, work)
        })
    }
}
