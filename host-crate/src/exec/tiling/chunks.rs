//! Divides operands that have one shape and any strides into N-dimensional chunks, each small enough for one launch.

use super::space::AxisSet;
use crate::tensor::{MAX_AXES, View};
use std::array;

/// The most results in a chunk that later chunks add to. Each needs its partial result kept in device memory.
const MOST_CARRIED: usize = 1 << 16;

/// A regular grid of chunks over a shape. Chunks that differ only along the `ordered` axes are visited consecutively, so
/// that a reduction or a scan can carry its state from one to the next.
pub struct Chunking<'a> {
    shape: &'a [usize],
    ordered: AxisSet,
    extents: [usize; MAX_AXES],
}

/// Where a chunk lies in the whole shape.
#[derive(Clone, Copy)]
pub struct ChunkPosition {
    /// The indices of its first element.
    pub indices: [usize; MAX_AXES],
    /// Whether it is the first chunk along the ordered axes, and whether it is the last.
    pub is_first: bool,
    pub is_last: bool,
}

impl<'a> Chunking<'a> {
    /// Chunks of at most `most` elements. The axis with the greatest stride in `view` is halved first, so that contiguous
    /// runs stay long.
    pub fn new(view: &'a View, ordered: AxisSet, most: usize) -> Self {
        let shape = view.shape();
        let mut extents: [usize; MAX_AXES] = array::from_fn(|axis| shape.get(axis).copied().unwrap_or(1));
        while extents.iter().product::<usize>() > most.max(1) {
            let results: usize =
                (0..MAX_AXES).filter(|&axis| !ordered.has(axis)).map(|axis| extents[axis]).product();
            let may_halve =
                |&axis: &usize| extents[axis] > 1 && !(ordered.has(axis) && results > MOST_CARRIED);
            let outermost =
                (0..shape.len()).filter(may_halve).max_by_key(|&axis| view.strides()[axis].unsigned_abs());
            let extent = &mut extents[outermost.expect("a chunk of several elements has a long axis")];
            // On a long axis, chunks start at multiples of 64 elements, which keeps vector accesses aligned.
            *extent = extent.div_ceil(2).next_multiple_of(if *extent > 256 { 64 } else { 1 });
        }
        Self { shape, ordered, extents }
    }

    pub fn positions(&self) -> impl Iterator<Item = ChunkPosition> {
        let count = |axis: usize| self.shape[axis].div_ceil(self.extents[axis]);
        let axes = move |is_ordered: bool| {
            (0..self.shape.len()).rev().filter(move |&axis| self.ordered.has(axis) == is_ordered)
        };
        let in_group: usize = axes(true).map(count).product();
        (0..in_group * axes(false).map(count).product::<usize>()).map(move |number| {
            let (mut indices, mut rest) = ([0; MAX_AXES], number);
            for axis in axes(true).chain(axes(false)) {
                (indices[axis], rest) = (rest % count(axis) * self.extents[axis], rest / count(axis));
            }
            ChunkPosition { indices, is_first: number % in_group == 0, is_last: (number + 1) % in_group == 0 }
        })
    }

    /// The part of `view` in the chunk at `position`. An axis of length 1, such as an output's reduced axis, stays whole.
    pub fn part<'b>(&self, view: View<'b>, position: &ChunkPosition) -> View<'b> {
        let divided = (0..self.shape.len()).filter(|&axis| view.shape()[axis] > self.extents[axis]);
        divided.fold(view, |part, axis| {
            let start = position.indices[axis];
            part.slice(axis, start..self.shape[axis].min(start + self.extents[axis]))
                .expect("a chunk is inside")
        })
    }
}
