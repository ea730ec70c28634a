//! Cuts operands that have one shape and any strides into boxes, each small enough for a launch.

use super::walk::AxisSet;
use crate::tensor::{MAX_AXES, View};
use std::array;

/// The most results in a box, if more boxes are to add to them. Each then needs a state on the GPU.
const MOST_CARRIED: usize = 1 << 16;

/// All the boxes of a shape. Those that differ only along the `ordered` axes follow each other.
pub struct Chunking<'a> {
    shape: &'a [usize],
    ordered: AxisSet,
    extents: [usize; MAX_AXES],
}

/// Where a box lies.
#[derive(Clone, Copy)]
pub struct ChunkPosition {
    pub indices: [usize; MAX_AXES],
    /// Along the ordered axes.
    pub is_first: bool,
    pub is_last: bool,
}

impl<'a> Chunking<'a> {
    /// Chunking of at most `most` elements, whose rows in `leader` stay long.
    pub fn new(leader: &'a View, ordered: AxisSet, most: usize) -> Self {
        let shape = leader.shape();
        let mut extents: [usize; MAX_AXES] = array::from_fn(|axis| shape.get(axis).copied().unwrap_or(1));
        while extents.iter().product::<usize>() > most.max(1) {
            let results: usize =
                (0..MAX_AXES).filter(|&axis| !ordered.has(axis)).map(|axis| extents[axis]).product();
            let may_cut = |&axis: &usize| extents[axis] > 1 && !(ordered.has(axis) && results > MOST_CARRIED);
            let outermost =
                (0..shape.len()).filter(may_cut).max_by_key(|&axis| leader.strides()[axis].unsigned_abs());
            let extent = &mut extents[outermost.expect("a box of several elements has a long axis")];
            // Chunking still start at well-aligned addresses.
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

    /// What `view` has of the box at `position`. An axis of one index stays whole.
    pub fn part<'b>(&self, view: View<'b>, position: &ChunkPosition) -> View<'b> {
        let cut = (0..self.shape.len()).filter(|&axis| view.shape()[axis] > self.extents[axis]);
        cut.fold(view, |part, axis| {
            let start = position.indices[axis];
            part.slice(axis, start..self.shape[axis].min(start + self.extents[axis]))
                .expect("a box is inside")
        })
    }
}
