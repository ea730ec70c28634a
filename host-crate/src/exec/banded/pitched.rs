//! Operands as the executor sees them: stacks of images, each of which is rows of adjacent bytes.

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
    pub fn new(view: &View<'a>, axes_in_row: Option<usize>) -> Option<Self> {
        let (geometry, axes, size) = (&view.geometry, view.shape().len(), view.dtype.size());
        let Some(axes_in_row) = axes_in_row else {
            return view.is_contiguous().then(|| Self::line(view.span(), size));
        };
        let outer_axes = axes - axes_in_row;
        let row_axis = outer_axes.saturating_sub(1);
        let (row_len, 1) = geometry.merged(outer_axes..axes)? else { return None };
        // An axis of one index has no stride to speak of, and gets the plain one.
        let stepping = |axes: Range<usize>, plain: usize| match geometry.merged(axes)? {
            (1, _) => Some((1, plain)),
            (len, stride) => (stride >= row_len as isize).then_some((len, stride as usize)),
        };
        let (height, row_stride) = stepping(row_axis..outer_axes, row_len)?;
        let (images, image_stride) = stepping(0..row_axis, row_stride * height)?;
        Some(Self {
            region: view.span(),
            images,
            height,
            row_bytes: row_len * size,
            row_stride: row_stride * size,
            image_stride: image_stride * size,
        })
    }

    /// All of `region`, with each element of `size` bytes as a row.
    pub fn line(region: Region<'a>, size: usize) -> Self {
        Self {
            region,
            images: 1,
            height: region.bytes / size,
            row_bytes: size,
            row_stride: size,
            image_stride: region.bytes,
        }
    }

    /// The bytes of all its rows.
    pub fn bytes(&self) -> usize {
        self.images * self.height * self.row_bytes
    }

    /// Whether each row starts where the one before it ends.
    pub fn is_packed(&self) -> bool {
        self.row_stride == self.row_bytes && self.image_stride == self.height * self.row_bytes
    }

    pub fn is_same(&self, other: &Self) -> bool {
        let layout =
            |stack: &Self| (stack.region.pointer, stack.bytes(), stack.row_stride, stack.image_stride);
        layout(self) == layout(other)
    }

    /// The bitwise or of all that decides where its rows start, once they are on the GPU.
    pub fn alignment_on_gpu(&self) -> usize {
        if self.region.is_on_gpu() {
            self.region.address() as usize | self.row_stride | self.image_stride
        } else {
            self.row_bytes
        }
    }

    /// The bytes of `rows` of `images`, with neighbours joined. Rows outside the image wrap round.
    pub fn pieces(&self, images: Range<usize>, rows: Range<i64>) -> impl Iterator<Item = ByteRange> + Clone {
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
            let mut piece = runs.next()?;
            while let Some(next) = runs.next_if(|next| next.offset == piece.offset + piece.bytes) {
                piece.bytes += next.bytes;
            }
            Some(piece)
        })
    }
}

/// One call of an operation, checked.
#[derive(Clone, Copy)]
pub struct Job<'a, const N: usize> {
    /// The type and shape of the first input.
    pub form: Form,
    pub inputs: [PitchedArray<'a>; N],
    pub outputs: [PitchedArray<'a>; 1],
    /// A plan that is slow to make checks its interrupt, on either device.
    pub cpu: &'a Cpu,
}

impl<const N: usize> Job<'_, N> {
    /// Whether every operand is in device memory, so that the call only enqueues.
    pub fn is_on_gpu(&self) -> bool {
        self.inputs.iter().chain([&self.outputs[0]]).all(|stack| stack.region.is_on_gpu())
    }

    pub fn is_on_host(&self) -> bool {
        !self.inputs.iter().chain([&self.outputs[0]]).any(|stack| stack.region.is_on_gpu())
    }

    /// With the pinned operands that `is_chosen` picks as ordinary memory, once the host may use them.
    pub(super) fn settled(mut self, is_chosen: impl Fn(&PitchedArray) -> bool) -> Result<Self> {
        let inputs = self.inputs.iter_mut().map(|input| (input, Access::Read));
        for (stack, access) in inputs.chain([(&mut self.outputs[0], Access::Write)]) {
            if is_chosen(stack) {
                stack.region = stack.region.settled(access)?;
            }
        }
        Ok(self)
    }
}
