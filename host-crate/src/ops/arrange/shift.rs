//! Pads or rolls an array on a GPU in one launch, where copies of boxes would be bound by their launches or by short rows.

use super::spec::{SHIFT, SHIFT_BATCH, SHIFTED_AXES, ShiftArgs, ShiftCall, ShiftedAxis, THREADS};
use crate::{
    error::Result,
    exec::WholeArrayCall,
    ops::border::Border,
    runtime::{Device, Dims},
    spec::{number::DType, walk::Divisor},
    tensor::{View, ViewMut},
};
use smallvec::SmallVec;
use std::slice;

/// Up to here, the further launches of copies take longer than this kernel's index arithmetic.
const FEW_ELEMENTS: usize = 1 << 21;
/// Each narrow piece of a border is a write to a part of a sector, which costs about as much as filling this many bytes.
pub const SHORT_ROW_BYTES: usize = 1024;
/// Indices then stay below 2^31, even with a period added.
const MOST_ELEMENTS: usize = 1 << 29;

/// Along one axis, the result's index `i` has the input's `i - before`.
#[derive(Clone, Copy)]
struct AxisShift {
    len: usize,
    out_len: usize,
    before: usize,
}

impl AxisShift {
    fn is_identity(self) -> bool {
        self.before == 0 && self.len == self.out_len
    }

    fn described(self, border: Border, stride: usize) -> ShiftedAxis {
        let [len, out_len, before] = [self.len, self.out_len, self.before].map(|number| number as u32);
        let (period, mirror) = match border {
            Border::Replicate | Border::Constant(_) => (0, 0),
            Border::Wrap => (len, 0),
            Border::Symmetric => (2 * len, 2 * len - 1),
            Border::Reflect101 => (2 * len - 2, 2 * len - 2),
        };
        ShiftedAxis {
            out_len,
            by_out_len: Divisor::new(out_len),
            len,
            stride: stride as u32,
            before,
            period,
            by_period: Divisor::new(period.max(1)),
            whole_periods: before.next_multiple_of(period.max(1)),
            mirror,
        }
    }
}

pub struct Shift {
    /// The innermost first, with adjacent identities merged.
    axes: SmallVec<[AxisShift; SHIFTED_AXES]>,
}

impl Shift {
    /// `None` if copies of boxes are needed, or are faster. `before` has an item for each axis.
    pub fn of(device: &Device, x: &View, before: impl Fn(usize) -> usize, out: &View) -> Option<Self> {
        let is_plain = |view: &View| view.region.is_on_gpu() && view.is_contiguous() && !view.is_empty();
        if device.gpu_side().is_none() || !is_plain(x) || !is_plain(out) || out.len() > MOST_ELEMENTS {
            return None;
        }
        let mut axes = SmallVec::<[AxisShift; SHIFTED_AXES]>::new();
        for axis in (0..x.shape().len()).rev() {
            let own = AxisShift { len: x.shape()[axis], out_len: out.shape()[axis], before: before(axis) };
            match axes.last_mut().filter(|inner| inner.is_identity() && own.is_identity()) {
                Some(inner) => (inner.len, inner.out_len) = (inner.len * own.len, inner.len * own.len),
                None => axes.push(own),
            }
        }
        let innermost = axes.iter().position(|axis| !axis.is_identity())?;
        let row_bytes =
            axes[..=innermost].iter().map(|axis| axis.out_len).product::<usize>() * x.dtype.size();
        let gains = out.len() <= FEW_ELEMENTS || row_bytes < SHORT_ROW_BYTES;
        (gains && axes.len() <= SHIFTED_AXES).then_some(Self { axes })
    }

    /// The operands are those of [`of`](Self::of). `constant` has the bits of a constant `border`.
    pub fn run(
        &self,
        device: &Device,
        x: View,
        border: Border,
        constant: u64,
        mut out: ViewMut,
    ) -> Result<()> {
        let (mut axes, mut stride) = ([self.axes[0].described(border, 1); SHIFTED_AXES], 1);
        for (slot, axis) in axes.iter_mut().zip(&self.axes) {
            (*slot, stride) = (axis.described(border, stride), stride * axis.len);
        }
        let (len, axis_count, is_constant) =
            (out.len(), self.axes.len() as u32, border.fill().is_some().into());
        let args = ShiftArgs { constant, axes, axis_count, is_constant, len: len as u32 };
        let call = ShiftCall { x: x.origin() as u64, out: out.alias().origin() as u64, args };
        let dims = Dims::new([len.div_ceil(THREADS * SHIFT_BATCH), 1, 1], THREADS);
        WholeArrayCall::new(device, &[x], slice::from_mut(&mut out))?.on_gpu(0, |gpu, _| {
            // SAFETY: the operands are contiguous device memory, so the executor has claimed them where they lie.
            unsafe { gpu.launch(SHIFT.get(DType::integer_of(x.dtype.size())), dims, &call) }
        })
    }
}
