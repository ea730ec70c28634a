//! Copies between two views, in any direction.

use super::{strided, temporary::Temporary};
use crate::{
    error::Result,
    runtime::{Access, Device},
    tensor::{View, ViewMut},
};

/// Copies `from` to `to`, which must have the same form. Transfers between the host and a GPU are contiguous, so a strided
/// view is packed or unpacked on its own side.
pub fn copy(device: &Device, mut from: View, mut to: ViewMut) -> Result<()> {
    from.form().check_output(to.form())?;
    if from.is_contiguous() && to.is_contiguous() {
        // SAFETY: they have one size, and a `ViewMut` is an exclusive borrow.
        return unsafe { device.copy_bytes(from.span(), to.alias().span()) };
    }
    from.region = device.admit(from.region, Access::Read)?;
    to.region = device.admit(to.region, Access::Write)?;
    match (from.region.is_on_gpu(), to.region.is_on_gpu()) {
        (true, true) => device.on_gpu(|gpu| strided::on_gpu(gpu, from, to)),
        (false, false) => strided::on_cpu(device.cpu_side(), from, to),
        _ => {
            let strided = if from.is_contiguous() { to.alias() } else { from };
            let mut packed = Temporary::beside(device, &strided)?;
            copy(device, from, packed.view_mut())?;
            copy(device, packed.view(), to)
        }
    }
}
