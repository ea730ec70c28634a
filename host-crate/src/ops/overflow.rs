//! Makes an integer overflow on a GPU the error of the call that caused it.

use crate::{
    error::Result,
    exec::{self, Temporary},
    runtime::{Device, overflow},
    spec::number::DType,
    tensor::{Slice, ViewMut},
};

/// Whether a sum of `len` terms could be too large for an `i64`, if each is a product of `factors` elements of `dtype`.
pub fn is_possible(dtype: DType, factors: usize, len: usize) -> bool {
    !dtype.is_float() && factors * 8 * dtype.size() + len.next_power_of_two().ilog2() as usize > 63
}

/// Has `work` write `out`, and waits for it. It is given the address of a `u32` that a kernel sets on an overflow.
pub fn watching(device: &Device, out: ViewMut, work: impl FnOnce(ViewMut, u64) -> Result<()>) -> Result<()> {
    device.refuse_capture("waits for the GPU to learn whether an integer sum has overflowed")?;
    let flag = device.zeros::<u32>(1)?;
    work(out, Slice::from(&flag).region.address())?;
    if flag.to_vec()? == [0] { Ok(()) } else { Err(overflow()) }
}

/// Has `work` write a temporary, so that `out` stays as it was if that fails.
pub fn sparing(device: &Device, out: ViewMut, work: impl FnOnce(ViewMut) -> Result<()>) -> Result<()> {
    let mut result = Temporary::beside(device, &out.alias())?;
    work(result.view_mut())?;
    exec::copy(device, result.view(), out)
}
