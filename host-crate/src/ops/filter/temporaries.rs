//! One pass of a filter that takes several.

use super::request::FilterRequest;
use crate::{
    error::Result,
    exec::{self, Temporary},
    runtime::Device,
    tensor::{View, ViewMut},
};

/// The relative error of one rounding to `f32`.
pub const ROUNDING: f64 = f32::EPSILON as f64 / 2.0;

/// Runs `request` on `src` and `dst` as if they had this `shape`. One whose strides cannot give it is packed.
pub fn run_reshaped(
    device: &Device,
    request: &FilterRequest,
    shape: &[usize],
    src: View,
    dst: ViewMut,
) -> Result<()> {
    let Some(from) = src.geometry.try_reshape(shape)? else {
        let mut packed = Temporary::beside(device, &src)?;
        exec::copy(device, src, packed.view_mut())?;
        return run_reshaped(device, request, shape, packed.view(), dst);
    };
    let Some(to) = dst.geometry.try_reshape(shape)? else {
        let mut packed = Temporary::beside(device, &dst.alias())?;
        run_reshaped(device, request, shape, src, packed.view_mut())?;
        return exec::copy(device, packed.view(), dst);
    };
    exec::run(device, request, [View { geometry: from, ..src }], ViewMut { geometry: to, ..dst })
}
