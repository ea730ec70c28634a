//! Linear filters of data with missing samples.

use super::description::Filter;
use crate::{
    error::{Result, ensure},
    ops::{
        border::Border,
        image::Alpha,
        missing::{self, ImageOperation, Missing, Scratch, is_number, zero_filled},
    },
    runtime::Device,
    spec::number::DType,
    tensor::{Form, IntoView, IntoViewMut, Tensor, View, ViewMut},
};

/// The least share of a blur's weights that must lie on valid samples, if the blur gives its centre no weight.
const LEAST_COVERAGE: f64 = 1e-6;

/// # Missing samples
impl Device {
    /// [`filter_view`](Self::filter_view) of data with [`Missing`] samples, which stay missing.
    ///
    /// A [blur](Filter::is_blur) gives the weighted mean of the valid samples in each window. Under any other kernel, a
    /// result is missing if a weight other than 0 lies on a missing sample. A constant border is valid.
    pub fn filter_valid<'a, 'b>(
        &self,
        src: impl IntoView<'a>,
        dst: impl IntoViewMut<'b>,
        filter: &Filter,
        missing: impl Into<Option<Missing>>,
    ) -> Result<()> {
        missing::run(filter, self, src.into_view()?, dst.into_view_mut()?, missing.into())
    }

    /// [`sharpen`](Self::sharpen) of data with [`Missing`] samples, whose blur is that of [`filter_valid`](Self::filter_valid).
    pub fn sharpen_valid<'a, 'b>(
        &self,
        src: impl IntoView<'a>,
        dst: impl IntoViewMut<'b>,
        blur: &Filter,
        amount: f64,
        missing: impl Into<Option<Missing>>,
    ) -> Result<()> {
        missing::run(
            &MaskedSharpening { blur, amount },
            self,
            src.into_view()?,
            dst.into_view_mut()?,
            missing.into(),
        )
    }
}

/// # Missing samples
impl Tensor {
    /// [`Device::filter_valid`], into a new tensor.
    pub fn filter_valid(&self, filter: &Filter, missing: impl Into<Option<Missing>>) -> Result<Self> {
        let mut result = Self::unfilled(self.device(), self.view().form())?;
        self.device().filter_valid(self, &mut result, filter, missing).map(|()| result)
    }
}

impl ImageOperation for Filter {
    fn result(&self, src: View, dst: DType) -> Result<Form> {
        self.result_form(src, dst)
    }

    fn plain(&self, device: &Device, src: View, dst: ViewMut) -> Result<()> {
        device.filter_view(src, dst, self)
    }

    fn on_floats(&self, scratch: &Scratch, src: View, dst: ViewMut) -> Result<()> {
        let filter = self.clone().with_alpha(Alpha::Independent);
        let has_alpha = src.shape().len() >= 3 + usize::from(self.depth().is_some())
            && matches!(src.shape(), [.., 2 | 4])
            && (self.size(), self.depth().unwrap_or(1)) != ((1, 1), 1);
        if self.alpha() != Alpha::Weighted || !has_alpha {
            return filter_channels(scratch, &filter, src, dst);
        }
        let border = self.border();
        let for_colours = filter.clone().with_border(border.scaled(border.fill().unwrap_or(1.0)));
        scratch.premultiplied(
            src,
            dst,
            |src, dst| filter_channels(scratch, &for_colours, src, dst),
            |src, dst| filter_channels(scratch, &filter, src, dst),
        )
    }
}

fn filter_channels(scratch: &Scratch, filter: &Filter, src: View, mut dst: ViewMut) -> Result<()> {
    let Scratch { device, temporaries } = *scratch;
    let (samples, real) = (device.expr(src), src.dtype());
    let with_constant = |filter: Filter, fill: f64| match filter.border() {
        Border::Constant(_) => filter.with_border(Border::Constant(fill)),
        _ => filter,
    };
    // Dividing by the coverage amplifies rounding. A valid sample has at least the coverage of its own weight.
    let own_weight = Some(filter.anchor_weight()).filter(|&weight| weight > 0.0);
    let least = if filter.is_blur() { own_weight.unwrap_or(LEAST_COVERAGE) / 2.0 } else { 1.0 };

    let mut filled = temporaries.take(src.shape(), real)?;
    zero_filled(&samples).eval_into(filled.view_mut())?;
    filter.run_tighter(least, device, filled.view(), (&mut dst).into_view_mut()?)?;
    drop(filled);
    let sums = device.expr(dst.alias());

    let mut mask = temporaries.take(src.shape(), DType::U8)?;
    if filter.is_blur() {
        is_number(&samples).eval_into(mask.view_mut())?;
        let mut coverage = temporaries.take(src.shape(), real)?;
        with_constant(filter.clone(), 1.0).run_tighter(least, device, mask.view(), coverage.view_mut())?;
        let coverage = device.expr(coverage.view());
        let is_valid = is_number(&samples) * coverage.clone().gt(least);
        is_valid.choose(sums / coverage * filter.sum(), f64::NAN).eval_into(dst)
    } else {
        samples.clone().ne(&samples).eval_into(mask.view_mut())?;
        let mut holes = temporaries.take(src.shape(), DType::U8)?;
        device.filter_view(mask.view(), holes.view_mut(), &with_constant(filter.support(), 0.0))?;
        (device.expr(holes.view()) + device.expr(mask.view())).choose(f64::NAN, sums).eval_into(dst)
    }
}

struct MaskedSharpening<'a> {
    blur: &'a Filter,
    amount: f64,
}

impl ImageOperation for MaskedSharpening<'_> {
    fn result(&self, src: View, dst: DType) -> Result<Form> {
        let amount = self.amount;
        ensure!(amount.is_finite(), InvalidArgument, "the amount must be a finite number, not {amount}");
        self.blur.result_form(src, dst)
    }

    fn plain(&self, device: &Device, src: View, dst: ViewMut) -> Result<()> {
        device.sharpen(src, dst, self.blur, self.amount)
    }

    fn on_floats(&self, scratch: &Scratch, src: View, mut dst: ViewMut) -> Result<()> {
        self.blur.on_floats(scratch, src, (&mut dst).into_view_mut()?)?;
        let (sharp, blurred) = (scratch.device.expr(src), scratch.device.expr(dst.alias()));
        ((&sharp - blurred) * self.amount + sharp).eval_into(dst)
    }
}
