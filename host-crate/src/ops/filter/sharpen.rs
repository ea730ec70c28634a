//! The unsharp mask.

use super::{description::Filter, fit::ResultTarget, request::FilterRequest, temporaries::ROUNDING};
use crate::{
    error::{Result, ensure},
    exec::Operation,
    ops::temporaries::Temporaries,
    runtime::Device,
    spec::number::DType,
    tensor::{View, ViewMut},
};
use std::slice;

/// `a + amount (a - blur a)`. The blur is not rounded to the samples' type, since the amount would multiply that error.
pub fn run(device: &Device, src: View, mut dst: ViewMut, blur: &Filter, amount: f64) -> Result<()> {
    ensure!(amount.is_finite(), InvalidArgument, "the amount must be a finite number, not {amount}");
    FilterRequest::new(slice::from_ref(blur), src.dtype(), dst.dtype())
        .result(&[src])?
        .check_output(dst.form())?;
    if src.is_empty() {
        return Ok(());
    }
    if amount == 0.0 {
        // The blur has a weight of zero, and so reads nothing.
        return device.expr(src).eval_into(dst);
    }
    // The blur, the difference, the amount, the product and the sum are each rounded.
    let whole = ResultTarget::new(src.dtype(), dst.dtype()).tolerance;
    let in_f32 = ROUNDING * (1.0 + 5.0 * amount.abs() * (1.0 + blur.gain()));
    let suits_f32 = src.dtype().fits_f32()
        && in_f32 <= whole / 2.0
        && blur.border().fill().is_none_or(|fill| (fill as f32).is_finite());
    let (real, left) = if suits_f32 { (DType::F32, whole - in_f32) } else { (DType::F64, whole / 2.0) };

    Temporaries::with(device, |temporaries| {
        let mut blurred = temporaries.take(src.shape(), real)?;
        blur.run_within(left / amount.abs().max(1.0), device, src, blurred.view_mut())?;
        let (sharp, blurred) = (device.expr(src), device.expr(blurred.view()));
        ((sharp.clone() - blurred) * amount + sharp).eval_into(&mut dst)
    })
}
