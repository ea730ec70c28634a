//! What the operations on images with missing samples share: the shortcut for data with none, the float copies, and alpha.

use super::marker::Missing;
use crate::{
    error::Result,
    ops::temporaries::Temporaries,
    runtime::Device,
    spec::number::DType,
    tensor::{Form, IntoViewMut, View, ViewMut},
};

/// An operation from one image to another.
pub trait ImageOperation {
    /// Refuses operands that the ordinary operation would refuse, and returns the result's form.
    fn result(&self, src: View, dst: DType) -> Result<Form>;

    /// The ordinary operation.
    fn plain(&self, device: &Device, src: View, dst: ViewMut) -> Result<()>;

    /// The operation on floats of one type, in which NaN is missing.
    fn on_floats(&self, scratch: &Scratch, src: View, dst: ViewMut) -> Result<()>;
}

/// A device and its temporary memory.
pub struct Scratch<'a> {
    pub device: &'a Device,
    pub temporaries: &'a Temporaries<'a>,
}

pub fn run(
    operation: &dyn ImageOperation,
    device: &Device,
    src: View,
    mut dst: ViewMut,
    missing: Option<Missing>,
) -> Result<()> {
    let Some(missing) = missing else { return operation.plain(device, src, dst) };
    operation.result(src, dst.dtype())?.check_output(dst.form())?;
    missing.marker_for(dst.dtype())?;
    if !missing.occurs_in(device, src)? {
        operation.plain(device, src, (&mut dst).into_view_mut()?)?;
        return missing.avoid(device, dst);
    }
    let real = if dst.dtype().fits_f32() { Missing::float_for(src.dtype()) } else { DType::F64 };
    let needs_copy = |dtype: DType| dtype != real || !missing.value().is_nan();
    Temporaries::with(device, |temporaries| {
        let mut decoded = needs_copy(src.dtype()).then(|| temporaries.take(src.shape(), real)).transpose()?;
        if let Some(decoded) = &mut decoded {
            missing.decode(device, src).eval_into(decoded.view_mut())?;
        }
        let (src, scratch) =
            (decoded.as_ref().map_or(src, |copy| copy.view()), Scratch { device, temporaries });
        if !needs_copy(dst.dtype()) {
            return operation.on_floats(&scratch, src, (&mut dst).into_view_mut()?);
        }
        let mut result = temporaries.take(dst.shape(), real)?;
        operation.on_floats(&scratch, src, result.view_mut())?;
        missing.encode(device.expr(result.view()), &mut dst)
    })
}

impl Scratch<'_> {
    /// Weighted alpha, the last channel: `on_alpha` gets alpha, and `on_colours` gets the colours premultiplied by alpha.
    pub fn premultiplied(
        &self,
        src: View,
        mut dst: ViewMut,
        on_colours: impl Fn(View, ViewMut) -> Result<()>,
        on_alpha: impl Fn(View, ViewMut) -> Result<()>,
    ) -> Result<()> {
        let axis = src.shape().len() - 1;
        let last = src.shape()[axis] - 1;
        let (colours, alpha) = (src.slice(axis, ..last)?, src.slice(axis, last..)?);
        let mut products = self.temporaries.take(colours.shape(), src.dtype())?;
        (self.device.expr(colours) * self.device.expr(alpha)).eval_into(products.view_mut())?;
        let mut weighted = self.temporaries.take(dst.alias().slice(axis, ..last)?.shape(), src.dtype())?;
        on_colours(products.view(), weighted.view_mut())?;
        drop(products);
        let mut opacity = self.temporaries.take(dst.alias().slice(axis, last..)?.shape(), src.dtype())?;
        on_alpha(alpha, opacity.view_mut())?;

        let (weighted, opacity) = (self.device.expr(weighted.view()), self.device.expr(opacity.view()));
        // An invisible pixel's colour is 0, and multiplying keeps a NaN.
        let colours = opacity.clone().gt(0.0).choose(&weighted / &opacity, &weighted * 0.0);
        colours.eval_into((&mut dst).into_view_mut()?.slice(axis, ..last)?)?;
        opacity.eval_into(dst.slice(axis, last..)?)
    }
}
