//! Where a tensor's elements lie in its memory.
//!
//! Element `[i, j, ..]` is at `offset + i * strides[0] + j * strides[1] + ..`, counted in elements. Each method that
//! derives a geometry reaches only elements that the old one reached, so bounds are checked once, at the start.

use super::shape::{MAX_AXES, Shape, within};
use crate::error::{Result, ensure, error};
use std::ops::{Range, RangeBounds};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Geometry {
    pub shape: Shape,
    strides: [isize; MAX_AXES],
    pub offset: usize,
}

impl Geometry {
    /// Row by row with no gaps, as in C.
    pub fn contiguous(shape: Shape) -> Self {
        let mut strides = [0; MAX_AXES];
        let mut inner: isize = 1;
        for (stride, &len) in strides.iter_mut().zip(shape.iter()).rev() {
            *stride = inner;
            inner = inner.wrapping_mul(len as isize);
        }
        Self { shape, strides, offset: 0 }
    }

    /// With any strides, and the element that lies lowest at 0.
    pub fn strided(shape: Shape, strides: &[isize]) -> Result<Self> {
        ensure!(
            strides.len() == shape.len(),
            Mismatch,
            "the shape {shape:?} cannot have the strides {strides:?}"
        );
        if shape.elements() == 0 {
            return Ok(Self::contiguous(shape));
        }
        let mut geometry = Self { shape, strides: [0; MAX_AXES], offset: 0 };
        let mut extent: usize = 0;
        for (axis, (&len, &stride)) in shape.iter().zip(strides).enumerate().filter(|(_, (len, _))| **len > 1)
        {
            let reach = stride.unsigned_abs().saturating_mul(len - 1);
            extent = extent.saturating_add(reach);
            ensure!(extent < isize::MAX as usize, TooLarge, "no memory holds the strides {strides:?}");
            geometry.strides[axis] = stride;
            geometry.offset += if stride < 0 { reach } else { 0 };
        }
        Ok(geometry)
    }

    pub fn strides(&self) -> &[isize] {
        &self.strides[..self.shape.len()]
    }

    /// The same memory, counted in `parts` pieces of each element. The pieces are a further, last axis.
    pub fn split_elements(&self, parts: usize) -> Result<Self> {
        let shape = Shape::new(&[&self.shape[..], &[parts]].concat())?;
        let mut strides = self.strides.map(|stride| stride * parts as isize);
        strides[self.shape.len()] = 1;
        Ok(Self { shape, strides, offset: self.offset * parts })
    }

    /// The length and stride of each axis that is stepped along, the innermost first.
    fn moving_axes(&self) -> impl Iterator<Item = (usize, isize)> {
        self.shape.iter().copied().zip(self.strides().iter().copied()).rev().filter(|&(len, _)| len > 1)
    }

    /// From the element that lies lowest to just past the one that lies highest.
    pub fn span(&self) -> Range<usize> {
        if self.shape.elements() == 0 {
            return 0..0;
        }
        let mut span = self.offset..self.offset + 1;
        for (&len, &stride) in self.shape.iter().zip(&self.strides) {
            let reach = (len - 1) * stride.unsigned_abs();
            if stride < 0 { span.start -= reach } else { span.end += reach }
        }
        span
    }

    /// The length and stride of one axis that visits the same elements as `axes` do, if there is one.
    pub fn merged(&self, axes: Range<usize>) -> Option<(usize, isize)> {
        let (mut len, mut stride): (usize, isize) = (1, 1);
        for axis in axes.rev().filter(|&axis| self.shape[axis] != 1) {
            if len == 1 {
                stride = self.strides[axis];
            } else if self.strides[axis] != stride.wrapping_mul(len as isize) {
                return None;
            }
            len = len.saturating_mul(self.shape[axis]);
        }
        Some((len, stride))
    }

    pub fn is_contiguous(&self) -> bool {
        self.shape.elements() == 0 || matches!(self.merged(0..self.shape.len()), Some((_, 1)))
    }

    /// Whether each index surely has an element of its own: every stride clears all that the smaller ones reach.
    pub fn is_one_to_one(&self) -> bool {
        let axes = || self.moving_axes().map(|(len, stride)| (len, stride.unsigned_abs())).enumerate();
        let clears_the_smaller = |(axis, (_, stride)): (usize, (usize, usize))| {
            let smaller = axes().filter(|&(other, (_, own))| other != axis && own <= stride);
            stride > smaller.map(|(_, (len, own))| (len - 1) * own).sum()
        };
        self.shape.elements() == 0 || axes().all(clears_the_smaller)
    }

    /// The same axes, starting `steps` along `axis`.
    fn advanced(mut self, axis: usize, steps: usize) -> Self {
        self.offset = self.offset.wrapping_add_signed(self.strides[axis].wrapping_mul(steps as isize));
        self
    }

    pub fn slice(&self, axis: usize, range: impl RangeBounds<usize>) -> Result<Self> {
        let range = within(range, self.shape.length(axis)?)?;
        Ok(Self { shape: self.shape.with_length(axis, range.len()), ..self.advanced(axis, range.start) })
    }

    pub fn step_by(&self, axis: usize, step: usize) -> Result<Self> {
        ensure!(step > 0, InvalidArgument, "a step must be at least 1");
        let len = self.shape.length(axis)?.div_ceil(step);
        let mut stepped = Self { shape: self.shape.with_length(axis, len), ..*self };
        if len > 1 {
            stepped.strides[axis] = self.strides[axis].wrapping_mul(step as isize);
        }
        Ok(stepped)
    }

    pub fn flip(&self, axis: usize) -> Result<Self> {
        let last = self.shape.length(axis)?.saturating_sub(1);
        let mut flipped = self.advanced(axis, last);
        flipped.strides[axis] = self.strides[axis].wrapping_neg();
        Ok(flipped)
    }

    pub fn select(&self, axis: usize, index: usize) -> Result<Self> {
        let len = self.shape.length(axis)?;
        ensure!(
            index < len,
            InvalidArgument,
            "the index {index} is not within the {len} elements of axis {axis}"
        );
        let others: Vec<usize> = (0..self.shape.len()).filter(|&other| other != axis).collect();
        self.advanced(axis, index).with_axes(&others)
    }

    pub fn permute(&self, axes: &[usize]) -> Result<Self> {
        let count = self.shape.len();
        ensure!(
            axes.len() == count && (0..count).all(|axis| axes.contains(&axis)),
            InvalidArgument,
            "{axes:?} does not name each axis of a tensor of shape {:?} once",
            self.shape
        );
        self.with_axes(axes)
    }

    /// The axes, from the outermost in memory to the innermost. The numbers of the axes that it lacks follow.
    pub fn memory_order(&self) -> [usize; MAX_AXES] {
        let mut order = std::array::from_fn(|axis| axis);
        order[..self.shape.len()].sort_by_key(|&axis| std::cmp::Reverse(self.strides[axis].unsigned_abs()));
        order
    }

    /// These axes alone, in this order.
    fn with_axes(&self, axes: &[usize]) -> Result<Self> {
        let (mut lengths, mut strides) = ([0; MAX_AXES], [0; MAX_AXES]);
        for (place, &axis) in axes.iter().enumerate() {
            (lengths[place], strides[place]) = (self.shape[axis], self.strides[axis]);
        }
        Ok(Self { shape: Shape::new(&lengths[..axes.len()])?, strides, offset: self.offset })
    }

    /// Any axes from the element at `start` on. The caller has checked that they reach only elements that these axes do.
    pub fn rearranged(&self, start: &[usize], shape: Shape, strides: impl Iterator<Item = isize>) -> Self {
        let moved = start.iter().enumerate().fold(*self, |moved, (axis, &index)| moved.advanced(axis, index));
        let mut rearranged = Self { shape, strides: [0; MAX_AXES], offset: moved.offset };
        rearranged.strides.iter_mut().zip(strides).for_each(|(own, stride)| *own = stride);
        if shape.elements() == 0 { Self::contiguous(shape) } else { rearranged }
    }

    pub fn broadcast(&self, lengths: &[usize]) -> Result<Self> {
        let shape = Shape::new(lengths)?;
        ensure!(
            self.shape.broadcast(&shape).is_ok_and(|both| both == shape),
            Mismatch,
            "the shape {:?} does not broadcast to {shape:?}",
            self.shape
        );
        let mut strides = [0; MAX_AXES];
        let added = shape.len() - self.shape.len();
        for axis in (0..self.shape.len()).filter(|&axis| self.shape[axis] != 1) {
            strides[added + axis] = self.strides[axis];
        }
        Ok(Self { shape, strides, offset: self.offset })
    }

    /// The same elements in the same order. It fails where no strides can give that.
    pub fn reshape(&self, lengths: &[usize]) -> Result<Self> {
        self.try_reshape(lengths)?.ok_or_else(|| {
            let (shape, strides) = (self.shape, self.strides());
            error!(
                InvalidArgument,
                "the shape {shape:?} with strides {strides:?} cannot become {lengths:?} without a copy"
            )
        })
    }

    /// `None` where that needs a copy.
    ///
    /// From the inside out, each new axis is carved from a run of equally spaced elements. A run grows by the next old
    /// axis whenever the new one does not divide it, which works only if that axis goes on where the run ends.
    pub fn try_reshape(&self, lengths: &[usize]) -> Result<Option<Self>> {
        let shape = Shape::new(lengths)?;
        let (old, new) = (self.shape.elements(), shape.elements());
        ensure!(
            old == new,
            Mismatch,
            "the shape {shape:?} has {new} elements, but {:?} has {old}",
            self.shape
        );
        let mut reshaped = Self { offset: self.offset, ..Self::contiguous(shape) };
        if self.is_contiguous() {
            return Ok(Some(reshaped));
        }
        let mut old_axes = self.moving_axes();
        let (mut run, mut spacing): (usize, isize) = (1, 1);
        for (axis, &len) in lengths.iter().enumerate().rev() {
            while !run.is_multiple_of(len) {
                match old_axes.next() {
                    Some(next) if run == 1 => (run, spacing) = next,
                    Some((more, stride)) if stride == spacing * run as isize => run *= more,
                    _ => return Ok(None),
                }
            }
            reshaped.strides[axis] = spacing;
            run /= len;
            spacing *= len as isize;
        }
        Ok(Some(reshaped))
    }
}
