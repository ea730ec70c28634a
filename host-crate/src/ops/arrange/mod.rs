//! Arrays that are assembled from boxes of others: `concatenate`, `stack`, `pad` and `roll`.
//!
//! Each box is one of the executor's strided copies, but a GPU has kernels for where those copies would be many and small.

mod declaration;
mod join;
mod pad;
mod roll;
mod shift;
mod small_parts;
mod spec;

pub(super) use declaration::{CONCATENATE, PAD, ROLL, STACK};

use crate::{
    error::Result,
    exec,
    runtime::Device,
    tensor::{View, ViewMut},
};

/// Copies `from` to `to`, which has the same shape and any type.
fn place(device: &Device, from: View, to: ViewMut) -> Result<()> {
    if to.is_empty() {
        return Ok(());
    }
    if from.dtype == to.dtype { exec::copy(device, from, to) } else { device.expr(from).eval_into(to) }
}
