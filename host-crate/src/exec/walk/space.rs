//! The indices that an operation visits, and where each operand has its element for them.

use crate::{
    spec::{number::DType, program::MOST_INPUTS},
    tensor::{MAX_AXES, View},
};
use std::array;

/// An expression's inputs, an output, and the two more that a reduction has.
const MOST_OPERANDS: usize = MOST_INPUTS + 3;

/// Operands are numbered from 0, in the order in which they are added.
pub type OperandId = usize;

/// Some of a tensor's axes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AxisSet(u8);

impl AxisSet {
    pub const NONE: Self = Self(0);

    pub fn with(self, axis: usize) -> Self {
        Self(self.0 | 1 << axis)
    }

    pub fn has(self, axis: usize) -> bool {
        self.0 >> axis & 1 != 0
    }
}

#[derive(Clone, Copy)]
pub struct Axis {
    pub len: usize,
    pub is_reduced: bool,
    /// Of each operand, in bytes.
    pub strides: [isize; MOST_OPERANDS],
}

impl Axis {
    const UNUSED: Self = Self { len: 1, is_reduced: false, strides: [0; MOST_OPERANDS] };

    /// Whether `outer` goes on where this axis ends, in every operand.
    fn leads_into(&self, outer: &Self) -> bool {
        let mut pairs = self.strides.iter().zip(&outer.strides);
        self.is_reduced == outer.is_reduced
            && pairs.all(|(own, next)| own.wrapping_mul(self.len as isize) == *next)
    }
}

#[derive(Clone, Copy)]
pub struct IterationSpace {
    /// The innermost first. Those that are not used have one index.
    pub axes: [Axis; MAX_AXES],
    /// Of each operand's element at the first index.
    pub addresses: [u64; MOST_OPERANDS],
    pub dtypes: [DType; MOST_OPERANDS],
    /// The first so many operands are the inputs.
    pub inputs: usize,
    operands: usize,
    /// How many axes the shape had.
    rank: usize,
}

impl IterationSpace {
    /// The indices of `inputs`, which have one shape and are not empty.
    pub fn new(inputs: &[View], reduced: AxisSet) -> Self {
        let shape = inputs[0].shape();
        let mut axes = [Axis::UNUSED; MAX_AXES];
        for (axis, (number, &len)) in axes.iter_mut().zip(shape.iter().enumerate().rev()) {
            (axis.len, axis.is_reduced) = (len, reduced.has(number));
        }
        let (addresses, dtypes) = ([0; MOST_OPERANDS], [DType::U8; MOST_OPERANDS]);
        let mut space =
            Self { axes, addresses, dtypes, inputs: inputs.len(), operands: 0, rank: shape.len() };
        inputs.iter().for_each(|input| _ = space.add_view(input));
        space
    }

    /// `view` has as many axes as the inputs, each as long as theirs or of one index.
    pub fn add_view(&mut self, view: &View) -> OperandId {
        let size = view.dtype.size() as isize;
        let stride = |axis: usize| if view.shape()[axis] > 1 { view.strides()[axis] * size } else { 0 };
        self.add(view.origin() as u64, view.dtype, stride)
    }

    /// `stride` gives the bytes along each of the inputs' axes.
    pub fn add(&mut self, address: u64, dtype: DType, stride: impl Fn(usize) -> isize) -> OperandId {
        let id = self.operands;
        for (axis, number) in self.axes.iter_mut().zip((0..self.rank).rev()) {
            axis.strides[id] = stride(number);
        }
        (self.addresses[id], self.dtypes[id], self.operands) = (address, dtype, id + 1);
        id
    }

    /// The same axes, with these operands alone, of which the first so many are `inputs`.
    pub fn with_only<const N: usize>(&self, operands: [OperandId; N], inputs: usize) -> Self {
        let mut space = Self { inputs, operands: N, ..*self };
        for (id, old) in operands.into_iter().enumerate() {
            (space.addresses[id], space.dtypes[id]) = (self.addresses[old], self.dtypes[old]);
            space.axes.iter_mut().zip(&self.axes).for_each(|(axis, own)| axis.strides[id] = own.strides[old]);
        }
        space
    }

    /// The input that has most bytes of its own, or the first such.
    pub fn largest_input(&self) -> OperandId {
        (0..self.inputs).rev().max_by_key(|&input| self.bytes(input)).unwrap_or(0)
    }

    /// Not counting those that are repeated.
    pub fn bytes(&self, operand: OperandId) -> usize {
        self.product(|axis| axis.strides[operand] != 0) * self.dtypes[operand].size()
    }

    /// Of the lengths of the axes that `counts`.
    pub fn product(&self, counts: impl Fn(&Axis) -> bool) -> usize {
        self.axes.iter().filter(|axis| counts(axis)).map(|axis| axis.len).product()
    }

    /// Puts the axes in the order of `leader`'s strides, and merges all that can be. No operand is added afterwards.
    pub fn simplify(&mut self, leader: OperandId) {
        let mut order: [usize; MAX_AXES] = array::from_fn(|axis| axis);
        order.sort_unstable_by_key(|&axis| {
            (self.axes[axis].strides[leader].unsigned_abs().wrapping_sub(1), axis)
        });
        let mut merged = [Axis::UNUSED; MAX_AXES];
        let mut used = 0;
        for axis in order.iter().map(|&axis| &self.axes[axis]).filter(|axis| axis.len > 1) {
            if used > 0 && merged[used - 1].leads_into(axis) {
                merged[used - 1].len *= axis.len;
            } else {
                merged[used] = *axis;
                used += 1;
            }
        }
        self.axes = merged;
    }

    /// Moves the axis at `from` inwards to `to`.
    pub fn bring(&mut self, from: usize, to: usize) {
        self.axes[to..=from].rotate_right(1)
    }

    /// The innermost axis that is reduced. If none is, one of a single index is made so.
    pub fn reduced_axis(&mut self) -> usize {
        let found = self.axes.iter().position(|axis| axis.is_reduced);
        let axis =
            found.or_else(|| self.axes.iter().position(|axis| axis.len == 1)).expect("some axis was reduced");
        self.axes[axis].is_reduced = true;
        axis
    }

    /// The axis, other than the innermost, along which the elements of some large input lie closest.
    pub fn crossing_axis(&self) -> Option<usize> {
        let elements = self.product(|_| true);
        let closest = |input: OperandId| {
            let moving = (0..MAX_AXES).filter(|&axis| self.axes[axis].strides[input] != 0);
            moving.min_by_key(|&axis| self.axes[axis].strides[input].unsigned_abs())
        };
        let is_large =
            |&input: &OperandId| self.axes[0].strides[input] != 0 && self.bytes(input) >= elements / 16;
        (0..self.inputs).filter(is_large).filter_map(closest).find(|&axis| axis != 0)
    }

    /// For tiles that have `extents`, the place and base of the digit of a tile's number that counts along each axis.
    ///
    /// Reduced axes have the lowest digits, from `first` on. Next come those along which some input moves least, so that tiles which
    /// share lines of the cache are close in time.
    pub fn digits(&self, extents: &[usize; MAX_AXES], first: Option<usize>) -> [(usize, usize); MAX_AXES] {
        let key = |number: usize| {
            let Axis { is_reduced, strides, .. } = &self.axes[number];
            let least = strides[..self.inputs]
                .iter()
                .map(|stride| stride.unsigned_abs())
                .filter(|&stride| stride != 0);
            let distance = least.min().unwrap_or(0).saturating_mul(extents[number]);
            (!is_reduced, if first == Some(number) { 0 } else { distance.max(1) }, number)
        };
        let mut order: [_; MAX_AXES] = array::from_fn(key);
        order.sort_unstable();
        let mut digits = [(1, 1); MAX_AXES];
        let mut place = 1;
        for (_, _, axis) in order.into_iter().filter(|&(_, _, axis)| self.axes[axis].len > extents[axis]) {
            digits[axis] = (place, self.axes[axis].len.div_ceil(extents[axis]));
            place *= digits[axis].1;
        }
        digits
    }

    /// How many tiles of `extents` lie along the axes that are reduced, and along the others.
    pub fn tile_counts(&self, extents: &[usize; MAX_AXES]) -> (usize, usize) {
        let along = |is_reduced: bool| {
            let axes = self
                .axes
                .iter()
                .zip(extents)
                .filter(|(axis, _)| axis.is_reduced == is_reduced && axis.len > 1);
            axes.map(|(axis, &extent)| axis.len.div_ceil(extent)).product()
        };
        (along(true), along(false))
    }
}
