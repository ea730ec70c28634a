//! How the blocks of a GPU cover a stencil's positions. Every array here is along the batch, z, y and x.

use crate::{ops::custom::spec::FIELD_THREADS, runtime::GRID_LIMIT};
use std::array;

/// A block's threads along x. Fewer would load more of the halo from L2, and more would idle at the end of a ragged row.
const ACROSS: usize = 64;
/// Runs go along y if this share more of the positions would be in short runs along z, as in a volume of a few planes.
const SHORT_RUNS: f64 = 0.02;

pub struct Tiling {
    /// Of a block. They are powers of two.
    pub threads: [usize; 4],
    /// The positions of a thread.
    pub each: [usize; 4],
}

impl Tiling {
    /// For windows of this many `axes`, and runs of `run` positions.
    pub fn new(extent: [usize; 4], axes: usize, run: usize) -> Self {
        let in_short_runs = |axis: usize| (extent[axis] % run) as f64 / extent[axis] as f64;
        let (along, other) =
            if axes == 3 && in_short_runs(1) <= in_short_runs(2) + SHORT_RUNS { (1, 2) } else { (2, 1) };
        let each = array::from_fn(|axis| if axis == along { run } else { 1 });

        // The threads that a short axis cannot use go to the next.
        let (mut threads, mut left) = ([1; 4], FIELD_THREADS);
        for (axis, most) in [(3, ACROSS), (other, left), (along, left), (3, left)] {
            let needed = extent[axis].div_ceil(each[axis]).next_power_of_two();
            let more = (needed / threads[axis]).min(most).min(left);
            (threads[axis], left) = (threads[axis] * more, left / more);
        }
        threads[0] = left;
        Self { threads, each }
    }

    /// The blocks that cover `extent`.
    pub fn blocks(&self, extent: [usize; 4]) -> [usize; 4] {
        array::from_fn(|axis| extent[axis].div_ceil(self.threads[axis] * self.each[axis]))
    }

    /// Shrinks `extent` to what one grid can cover. The grid's z axis counts the blocks of both the batch and z.
    pub fn fit_grid(&self, extent: &mut [usize; 4]) {
        for axis in [1, 2] {
            extent[axis] = extent[axis].min(GRID_LIMIT * self.threads[axis] * self.each[axis]);
        }
        extent[0] = extent[0].min(GRID_LIMIT / self.blocks(*extent)[1] * self.threads[0]);
    }
}
