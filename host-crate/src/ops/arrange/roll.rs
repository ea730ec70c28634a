//! Cyclic shifts. Each shifted axis is cut in two, so `n` of them make `2^n` boxes.

use super::{place, shift::Shift};
use crate::{
    error::{Result, ensure},
    exec,
    ops::border::Border,
    runtime::Device,
    tensor::{IntoView, IntoViewMut, Tensor, View, ViewMut},
};

/// Shifts the axes from `axis` on.
fn roll_from(device: &Device, x: View, shifts: &[isize], axis: usize, mut out: ViewMut) -> Result<()> {
    if axis == shifts.len() || x.is_empty() {
        return place(device, x, out);
    }
    let len = x.shape()[axis];
    let shift = shifts[axis].rem_euclid(len as isize) as usize;
    for (from, to) in [(0..len - shift, shift..len), (len - shift..len, 0..shift)] {
        roll_from(device, x.slice(axis, from)?, shifts, axis + 1, out.reborrow().slice(axis, to)?)?;
    }
    Ok(())
}

pub fn run(device: &Device, x: View, shifts: &[isize], out: ViewMut) -> Result<()> {
    let (axes, given) = (x.shape().len(), shifts.len());
    ensure!(axes == given, Mismatch, "an array of {axes} axes needs as many shifts, not {given}");
    x.form().check_output(out.form())?;
    exec::check_apart(&x, &out.alias(), false)?;
    let before = |axis: usize| shifts[axis].rem_euclid(x.shape()[axis] as isize) as usize;
    match Shift::of(device, &x, before, &out.alias()) {
        Some(shift) => shift.run(device, x, Border::Wrap, 0, out),
        None => roll_from(device, x, shifts, 0, out),
    }
}

/// # Shifts
impl Tensor {
    /// The elements moved by one of `shifts` along each axis. Those that pass an end come back at the other.
    ///
    /// ```
    /// let row = ironwarp::Device::auto()?.tensor(&[1_u8, 2, 3, 4])?;
    /// assert_eq!(row.roll([1])?.to_vec::<u8>()?, [4, 1, 2, 3]);
    /// # Ok::<(), ironwarp::Error>(())
    /// ```
    pub fn roll(&self, shifts: impl AsRef<[isize]>) -> Result<Self> {
        let mut result = Self::unfilled(self.device(), self.view().form())?;
        self.device().roll_into(self, shifts, &mut result).map(|()| result)
    }
}

/// # Shifts
impl Device {
    /// As [`Tensor::roll`], into `out`.
    pub fn roll_into<'a, 'b>(
        &self,
        x: impl IntoView<'a>,
        shifts: impl AsRef<[isize]>,
        out: impl IntoViewMut<'b>,
    ) -> Result<()> {
        run(self, x.into_view()?, shifts.as_ref(), out.into_view_mut()?)
    }
}
