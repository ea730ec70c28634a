//! Runs one filter. The executor does that, but for weighted alpha in a volume, which takes several passes.

use super::{description::Filter, fit::ResultTarget, request::FilterRequest};
use crate::{
    error::Result,
    exec::{self, Operation},
    ops::image::Alpha,
    ops::temporaries::Temporaries,
    runtime::Device,
    spec::number::{AnyNumber, DType, Number, with_type},
    tensor::{IntoViewMut, View, ViewMut},
};

impl Filter {
    /// Not generic, so that the executor is compiled here and not in every crate that filters.
    pub(super) fn run(&self, device: &Device, src: View, dst: ViewMut) -> Result<()> {
        let tolerance = ResultTarget::new(src.dtype(), dst.dtype()).tolerance;
        self.run_within(tolerance, device, src, dst)
    }

    /// The same with a [`tolerance`](Target::tolerance) of the caller's.
    pub(super) fn run_within(&self, tolerance: f64, device: &Device, src: View, dst: ViewMut) -> Result<()> {
        let request = FilterRequest::with_target(self, ResultTarget { dtype: dst.dtype(), tolerance });
        let weighs_a_volume = self.alpha() == Alpha::Weighted
            && self.depth().is_some_and(|depth| (self.size(), depth) != ((1, 1), 1))
            && matches!(src.shape(), [.., _, _, _, 2 | 4]);
        if !weighs_a_volume || src.is_empty() {
            return exec::run(device, &request, [src], dst);
        }
        request.result(&[src])?.check_output(dst.form())?;
        self.clone().with_alpha(Alpha::Independent).weigh_volume(tolerance, device, src, dst)
    }

    /// Multiplies the colours by alpha, filters both, and divides. Beyond a constant border they differ, and so go apart.
    fn weigh_volume(&self, tolerance: f64, device: &Device, src: View, mut dst: ViewMut) -> Result<()> {
        let axis = src.shape().len() - 1;
        let last = src.shape()[axis] - 1;
        let (colours, alpha) = (src.slice(axis, ..last)?, src.slice(axis, last..)?);
        // Only the products of bytes are exact in `f32`.
        let real =
            if src.dtype() == DType::U8 && dst.dtype() != DType::F64 { DType::F32 } else { DType::F64 };
        let border = self.border();
        let for_colours = self.clone().with_border(border.scaled(border.fill().unwrap_or(1.0)));

        Temporaries::with(device, |temporaries| {
            let mut products = temporaries.take(colours.shape(), real)?;
            let weight = device.expr(alpha);
            weight.clone().choose(device.expr(colours) * weight, 0.0).eval_into(products.view_mut())?;
            let mut weighted = temporaries.take(colours.shape(), real)?;
            for_colours.run_within(tolerance, device, products.view(), weighted.view_mut())?;
            drop(products);
            let mut opacity = temporaries.take(alpha.shape(), real)?;
            self.run_within(tolerance, device, alpha, opacity.view_mut())?;

            // As `unweigh` does: the colour that gives the weighted one beside alpha as it is stored.
            let alpha = device.expr(opacity.view());
            let stored = match greatest_level(dst.dtype()) {
                Some(top) => alpha.clone().clamp(0.0, top),
                None => alpha.clone(),
            };
            let colours = stored.clone().choose(device.expr(weighted.view()) / stored, 0.0);
            colours.eval_into((&mut dst).into_view_mut()?.slice(axis, ..last)?)?;
            alpha.eval_into((&mut dst).into_view_mut()?.slice(axis, last..)?)
        })
    }
}

/// `None` for floats.
fn greatest_level(dtype: DType) -> Option<f64> {
    let nearest =
        with_type!(dtype, T => T::from_value(AnyNumber::Double(f64::MAX), true).to_value().to_f64());
    (!dtype.is_float()).then_some(nearest)
}
