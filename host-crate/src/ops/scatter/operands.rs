//! Brings a scatter's inputs to the array that it writes: to its type, to its processor, and out of its memory.

use crate::{
    error::{Result, ensure},
    exec::{self, StagedOperands, Staging, Temporary, WholeArrayCall, host_word},
    ops::gather::{DENSE, LoopNest},
    runtime::{Device, Launcher},
    spec::number::DType,
    tensor::{Form, Shape, View, ViewMut},
};
use std::slice;

/// An input, or a copy that takes its place.
pub enum Input<'a> {
    Given(View<'a>),
    Copied(Temporary),
}

impl<'a> Input<'a> {
    /// `view` as the nearest values of `dtype`, in memory that does not overlap `out`. So every input is read before any element is
    /// written, as in NumPy.
    pub fn new(device: &Device, view: View<'a>, dtype: DType, out: &View) -> Result<Self> {
        let [own, written] =
            [view.span(), out.span()].map(|span| span.address()..span.address() + span.bytes as u64);
        let overlaps = view.region.is_on_gpu() == out.region.is_on_gpu()
            && own.start < written.end
            && written.start < own.end;
        if view.dtype == dtype && !overlaps {
            return Ok(Self::Given(view));
        }
        let mut copy = Temporary::near(device, out, Form { dtype, ..view.form() })?;
        match view.dtype == dtype {
            true => exec::copy(device, view, copy.view_mut())?,
            false => device.expr(view).eval_into(copy.view_mut())?,
        }
        Ok(Self::Copied(copy))
    }

    pub fn view(&self) -> View<'_> {
        match self {
            Self::Given(view) => *view,
            Self::Copied(copy) => copy.view(),
        }
    }
}

pub enum Values<'a> {
    /// One element from ordinary host memory, repeated to fill the word. It travels in a kernel's arguments, and needs no upload.
    Constant(u64),
    Array(Input<'a>),
}

impl<'a> Values<'a> {
    pub fn new(device: &Device, values: View<'a>, out: &View) -> Result<Self> {
        let Some(word) = host_word(&values, out.dtype)? else {
            return Input::new(device, values, out.dtype, out).map(Self::Array);
        };
        let ones = u64::MAX >> (u64::BITS as usize - 8 * out.dtype.size());
        Ok(Self::Constant((word & ones) * (u64::MAX / ones)))
    }

    pub fn view(&self) -> Option<View<'_>> {
        match self {
            Self::Constant(_) => None,
            Self::Array(input) => Some(input.view()),
        }
    }

    /// It is 0 for an array.
    pub fn constant(&self) -> u64 {
        if let Self::Constant(word) = self { *word } else { 0 }
    }

    /// Makes it the dense operand of `nest`, whose loops are still the axes to which it broadcasts. `staged` ends with its view.
    pub fn attach(&self, nest: &mut LoopNest, staged: &[View], gpu: Option<Launcher>) {
        match (self, staged.last()) {
            (Self::Array(_), Some(view)) => nest.attach(DENSE, view, nest.loops.len() - view.shape().len()),
            (Self::Constant(word), _) if gpu.is_none() => nest.addresses[DENSE] = &raw const *word as u64,
            _ => {}
        }
    }
}

/// The shape of `values` without the first axes of length 1 that it has beyond `axes`, which NumPy's assignment ignores.
pub fn trimmed(values: &[usize], axes: usize) -> &[usize] {
    let spare = values.iter().take(values.len().saturating_sub(axes)).take_while(|&&len| len == 1).count();
    &values[spare..]
}

pub fn check_broadcast(values: &[usize], selection: Shape) -> Result<()> {
    ensure!(
        Shape::new(trimmed(values, selection.len()))?
            .broadcast(&selection)
            .is_ok_and(|both| both == selection),
        Mismatch,
        "values of the shape {values:?} do not broadcast to the selected elements, of the shape {selection:?}"
    );
    Ok(())
}

/// Gives `work` the operands on the processor whose memory holds `out`, which is never copied. `work` gets a launcher on a GPU.
pub fn beside_output(
    device: &Device,
    inputs: &[View],
    mut out: ViewMut,
    work: impl FnOnce(Option<Launcher>, StagedOperands) -> Result<()>,
) -> Result<()> {
    let is_on_gpu = out.region.is_on_gpu();
    let mut call =
        WholeArrayCall::new(device, inputs, slice::from_mut(&mut out))?.with_staging([Staging::Strided; 2]);
    match is_on_gpu {
        true => call.on_gpu(0, |gpu, operands| work(Some(gpu), operands)),
        false => call.on_cpu(|operands| work(None, operands)),
    }
}
