//! Operands as a banded operation sees them: pitched arrays, as in `cudaMalloc3D`. Each is images, of rows, of contiguous
//! bytes, perhaps with padding between rows and between images.

use crate::{
    error::Result,
    runtime::{Access, ByteRange, Cpu, Region},
    tensor::{Form, View},
};
use std::{iter, ops::Range};

/// An operand that is not empty. Rows do not overlap, and strides are in bytes.
#[derive(Clone, Copy)]
pub struct PitchedArray<'a> {
    /// From the first row to the end of the last.
    pub region: Region<'a>,
    pub images: usize,
    pub height: usize,
    pub row_bytes: usize,
    pub row_stride: usize,
    pub image_stride: usize,
}

impl<'a> PitchedArray<'a> {
    /// `view` with its last `axes_in_row` axes as a row, unless its strides do not allow that.
    pub fn new(view: &View<'a>, axes_in_row: usize) -> Option<Self> {
        let (geometry, axes, size) = (&view.geometry, view.shape().len(), view.dtype.size());
        let outer_axes = axes - axes_in_row;
        let row_axis = outer_axes.saturating_sub(1);
        let (row_len, 1) = geometry.merged(outer_axes..axes)? else { return None };
        // The stride of an axis of length 1 means nothing, so that axis gets the stride that it would have if packed.
        let len_and_stride = |axes: Range<usize>, packed: usize| match geometry.merged(axes)? {
            (1, _) => Some((1, packed)),
            (len, stride) => (stride >= row_len as isize).then_some((len, stride as usize)),
        };
        let (height, row_stride) = len_and_stride(row_axis..outer_axes, row_len)?;
        let (images, image_stride) = len_and_stride(0..row_axis, row_stride * height)?;
        Some(Self {
            region: view.span(),
            images,
            height,
            row_bytes: row_len * size,
            row_stride: row_stride * size,
            image_stride: image_stride * size,
        })
    }

    /// All of `region` as one image, with a row for each element of `size` bytes.
    pub fn flat(region: Region<'a>, size: usize) -> Self {
        Self {
            region,
            images: 1,
            height: region.bytes / size,
            row_bytes: size,
            row_stride: size,
            image_stride: region.bytes,
        }
    }

    /// Its size without padding.
    pub fn bytes(&self) -> usize {
        self.images * self.height * self.row_bytes
    }

    /// Whether it has no padding.
    pub fn is_packed(&self) -> bool {
        self.row_stride == self.row_bytes && self.image_stride == self.height * self.row_bytes
    }

    pub fn is_same(&self, other: &Self) -> bool {
        let layout = |operand: &Self| {
            (operand.region.pointer, operand.bytes(), operand.row_stride, operand.image_stride)
        };
        layout(self) == layout(other)
    }

    /// A number whose lowest set bit is the alignment of every row on the GPU, whether in place or staged.
    pub fn alignment_on_gpu(&self) -> usize {
        if self.region.is_on_gpu() {
            self.region.address() as usize | self.row_stride | self.image_stride
        } else {
            self.row_bytes
        }
    }

    /// The byte ranges that hold `rows` of `images`, with adjacent ranges merged. Rows outside the image wrap round.
    pub fn byte_ranges(
        &self,
        images: Range<usize>,
        rows: Range<i64>,
    ) -> impl Iterator<Item = ByteRange> + Clone {
        let Self { height, row_bytes, row_stride, image_stride, .. } = *self;
        let runs_of = move |image: usize| {
            let mut y = rows.start;
            let end = rows.end;
            iter::from_fn(move || {
                let row = y.rem_euclid(height as i64) as usize;
                let adjacent = if row_stride == row_bytes { height - row } else { 1 };
                let count = (adjacent as i64).min(end - y);
                y += count;
                (count > 0).then(|| ByteRange {
                    offset: image * image_stride + row * row_stride,
                    bytes: count as usize * row_bytes,
                })
            })
        };
        let mut runs = images.flat_map(runs_of).peekable();
        iter::from_fn(move || {
            let mut range = runs.next()?;
            while let Some(next) = runs.next_if(|next| next.offset == range.offset + range.bytes) {
                range.bytes += next.bytes;
            }
            Some(range)
        })
    }
}

/// One call of a banded operation, with its operands checked.
#[derive(Clone, Copy)]
pub struct Job<'a, const N: usize, const M: usize = 1> {
    /// The type and shape of the first input or, if there is none, of the first output.
    pub form: Form,
    /// Each has as many images as the job, or one image that serves them all. Their heights may differ.
    pub inputs: [PitchedArray<'a>; N],
    pub outputs: [PitchedArray<'a>; M],
    /// A plan that is slow to make checks this for an interrupt, on either device.
    pub cpu: &'a Cpu,
}

impl<const N: usize, const M: usize> Job<'_, N, M> {
    /// Whether every operand is in device memory, so that the call only enqueues.
    pub fn is_on_gpu(&self) -> bool {
        self.inputs.iter().chain(&self.outputs).all(|operand| operand.region.is_on_gpu())
    }

    pub fn is_on_host(&self) -> bool {
        !self.inputs.iter().chain(&self.outputs).any(|operand| operand.region.is_on_gpu())
    }

    /// Waits until the host may use the pinned operands that `is_chosen` picks, and treats those as pageable memory.
    pub(super) fn settled(mut self, is_chosen: impl Fn(&PitchedArray) -> bool) -> Result<Self> {
        let inputs = self.inputs.iter_mut().map(|input| (input, Access::Read));
        let outputs = self.outputs.iter_mut().map(|output| (output, Access::Write));
        for (operand, access) in inputs.chain(outputs) {
            if is_chosen(operand) {
                operand.region = operand.region.settled(access)?;
            }
        }
        Ok(self)
    }
}
