//! A box of positions along the batch, z, y and x.

use std::{array, ops::Range};

#[derive(Clone, Copy)]
pub struct Cuboid {
    pub start: [usize; 4],
    pub extent: [usize; 4],
}

impl Cuboid {
    pub fn len(&self) -> usize {
        self.extent.iter().product()
    }

    pub fn range(&self, axis: usize) -> Range<usize> {
        self.start[axis]..self.start[axis] + self.extent[axis]
    }

    /// The extent of a part that has at most `most` positions. The outermost axes are cut first, so that rows stay long.
    pub fn extent_for(&self, most: usize) -> [usize; 4] {
        let inner = |axis: usize| self.extent[axis + 1..].iter().product::<usize>();
        array::from_fn(|axis| (most / inner(axis)).clamp(1, self.extent[axis]))
    }

    /// Its parts of at most this `extent`, in row-major order. The first is as large as any.
    pub fn parts(self, extent: [usize; 4]) -> Vec<Self> {
        let counts: [usize; 4] = array::from_fn(|axis| self.extent[axis].div_ceil(extent[axis]));
        let part = |mut number: usize| {
            let mut part = self;
            for axis in (0..4).rev() {
                let offset = number % counts[axis] * extent[axis];
                part.start[axis] += offset;
                part.extent[axis] = extent[axis].min(self.extent[axis] - offset);
                number /= counts[axis];
            }
            part
        };
        (0..counts.iter().product()).map(part).collect()
    }
}
