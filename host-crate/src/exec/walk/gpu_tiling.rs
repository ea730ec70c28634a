//! Lays a GPU's threads and their patches over a space. `spec::walk` has the picture.
//!
//! The figures are from an H100 80GB HBM3.

use super::space::{IterationSpace, OperandId};
use crate::{
    runtime::Dims,
    spec::walk::{Digit, OUTER_AXES, Operand, Reach, TILE_AXES, TileAxis, Walk},
    tensor::MAX_AXES,
};
use std::array;

const _: () = assert!(TILE_AXES + OUTER_AXES == MAX_AXES);

const WARP: usize = 32;
/// A long reduction down columns takes this much of each row. Narrow tiles are many, and so need few parts.
const LINE_BYTES: usize = 256;
/// A layout that scores this much is taken without a look at the others.
const GOOD_ENOUGH: f64 = 0.85;
/// The threads of a transposition's tile along the output's rows, where those have no vectors and where they have.
/// With 8, an odd shape takes 2.1 times as long as a copy, and not 1.3.
const CROSSING_THREADS: [usize; 2] = [32, 16];
/// A thread of a reduction takes at least this many tiles, if there is other work for the rest of its block.
const TURNS: usize = 8;
/// A thread writes its columns' results one after another, so in a shorter reduction they must not be neighbours.
const SHORTEST_FOR_VECTORS: usize = 8;

#[derive(Clone, Copy)]
pub struct PatchSize {
    pub rows: usize,
    pub columns: usize,
}

/// How the threads of a block cover a tile.
#[derive(Clone, Copy)]
struct Layout {
    patch: PatchSize,
    threads: [usize; TILE_AXES],
    /// The tile axes along which the rows of a patch follow each other, and its columns.
    row_axis: usize,
    column_axis: usize,
    /// Whether those are neighbours. If not, the same element of the other threads' patches comes between them.
    rows_touch: bool,
    columns_touch: bool,
}

impl Layout {
    /// How many indices of `axis` a patch has.
    fn share(&self, axis: usize) -> usize {
        let along = |own: usize, count: usize| if own == axis { count } else { 1 };
        along(self.row_axis, self.patch.rows) * along(self.column_axis, self.patch.columns)
    }

    fn extent(&self, axis: usize) -> usize {
        if axis < TILE_AXES { self.threads[axis] * self.share(axis) } else { 1 }
    }

    fn thread_count(&self) -> usize {
        self.threads.iter().product()
    }

    /// Gives each axis in turn as many threads as it can use, up to `wanted(axis, usable)`. Then it gives out the rest.
    fn with_threads(
        mut self,
        space: &IterationSpace,
        most: usize,
        wanted: impl Fn(usize, usize) -> usize,
    ) -> Self {
        let usable: [usize; TILE_AXES] =
            array::from_fn(|axis| space.axes[axis].len.div_ceil(self.share(axis)));
        self.threads = [1; TILE_AXES];
        for (axis, usable) in usable.into_iter().enumerate() {
            self.threads[axis] = usable.min(wanted(axis, usable)).min(most / self.thread_count());
        }
        for axis in (0..TILE_AXES).rev() {
            self.threads[axis] = usable[axis].min(self.threads[axis] * (most / self.thread_count()));
        }
        self
    }

    /// The share of the patches' elements that are inside, less something where a warp's accesses are scattered.
    fn score(&self, space: &IterationSpace) -> f64 {
        let fullness = |len: usize, step: usize| len as f64 / len.next_multiple_of(step) as f64;
        let inside: f64 =
            (0..TILE_AXES).map(|axis| fullness(space.axes[axis].len, self.extent(axis))).product();
        let adjacent = self.threads[0] * if self.columns_touch { self.patch.columns } else { 1 };
        let coalescing = (adjacent as f64 / space.axes[0].len.min(WARP) as f64).clamp(0.5, 1.0);
        inside * fullness(self.thread_count(), WARP) * coalescing
    }

    fn tile_axis(&self, axis: usize, len: usize, (place, base): (usize, usize)) -> TileAxis {
        let (has_rows, has_columns) = (axis == self.row_axis, axis == self.column_axis);
        let threads = self.threads[axis];
        let thread_step = match () {
            () if has_columns && self.columns_touch => self.patch.columns,
            () if has_rows && self.rows_touch => self.patch.rows,
            () => 1,
        };
        TileAxis {
            len: len as u32,
            tile: Digit::new(place, base),
            tile_step: self.extent(axis) as u32,
            thread: Digit::new(self.threads[..axis].iter().product(), threads),
            thread_step: thread_step as u32,
        }
    }
}

/// The best layout whose rows follow one of `row_axes`. It has vectors along the innermost axis if `has_vectors` and
/// they serve.
fn search(
    space: &IterationSpace,
    (patch, most_threads): (PatchSize, usize),
    has_vectors: bool,
    row_axes: impl Iterator<Item = usize> + Clone,
    wanted: impl Fn(usize, usize) -> usize,
) -> Layout {
    let is_used = |&axis: &usize| axis == 0 || space.axes[axis].len > 1;
    let vectors = has_vectors.then_some((0, true));
    let mut best: Option<(f64, Layout)> = None;
    for (column_axis, columns_touch) in
        vectors.into_iter().chain((0..TILE_AXES).filter(is_used).map(|axis| (axis, false)))
    {
        let handicap = if has_vectors && !columns_touch { 0.6 } else { 1.0 };
        // A long axis that a wide tile would overshoot may suit a narrower one.
        for narrowing in [0, 2, 4] {
            for row_axis in row_axes.clone() {
                let bare = Layout {
                    patch,
                    threads: [1; TILE_AXES],
                    row_axis,
                    column_axis,
                    rows_touch: false,
                    columns_touch,
                };
                let layout = bare.with_threads(space, most_threads, |axis, usable| {
                    let wanted = wanted(axis, usable).min(most_threads);
                    if axis == 0 && usable > wanted { (wanted >> narrowing).max(1) } else { wanted }
                });
                let score = layout.score(space) * handicap;
                let is_one_tile = (0..TILE_AXES).all(|axis| layout.extent(axis) >= space.axes[axis].len);
                if score >= GOOD_ENOUGH || is_one_tile {
                    return layout;
                }
                best = best.filter(|(best, _)| *best >= score).or(Some((score, layout)));
            }
        }
    }
    best.expect("the rows have some axis").1
}

/// Whether `operand` lies in vectors of `count` elements along `axis`, provided that its first element starts one.
fn has_vectors(space: &IterationSpace, operand: OperandId, axis: usize, count: usize) -> bool {
    let size = space.dtypes[operand].size() as isize;
    let suits = |other: usize| match space.axes[other].strides[operand] {
        stride if other == axis => stride == size,
        stride => stride % (size * count as isize) == 0,
    };
    (0..MAX_AXES).all(suits)
}

fn is_aligned(space: &IterationSpace, operand: OperandId, count: usize) -> bool {
    space.addresses[operand].is_multiple_of((count * space.dtypes[operand].size()) as u64)
}

/// A space, ready for a kernel.
pub struct GpuTiling {
    pub space: IterationSpace,
    pub walk: Walk,
    /// The tiles that have the same results, and how many such groups there are. With no reduction, each is a group.
    pub tiles_in_group: usize,
    pub groups: usize,
    layout: Layout,
}

impl GpuTiling {
    /// For a kernel that writes `out` at each index. The space has at most `MOST_ELEMENTS`, and is simplified for `out`.
    pub fn for_storing(
        mut space: IterationSpace,
        out: OperandId,
        patch: PatchSize,
        most_threads: usize,
    ) -> Self {
        let in_vectors = |space: &IterationSpace, operand: OperandId, axis: usize| {
            has_vectors(space, operand, axis, patch.columns) && is_aligned(space, operand, patch.columns)
        };
        let fills = |space: &IterationSpace, axis: usize, count: usize| {
            space.axes[axis].len >= [16, 6][axis] || space.axes[axis].len.is_multiple_of(count)
        };
        let crossing = space.crossing_axis();
        space.bring(crossing.unwrap_or(1), 1);
        let columns_touch = in_vectors(&space, out, 0);
        let layout = if crossing.is_some() && fills(&space, 0, patch.columns) && fills(&space, 1, patch.rows)
        {
            let rows_touch = (0..space.inputs).any(|input| in_vectors(&space, input, 1));
            Layout { patch, threads: [1; TILE_AXES], row_axis: 1, column_axis: 0, rows_touch, columns_touch }
                .with_threads(&space, most_threads, |axis, all| {
                    if axis == 0 { CROSSING_THREADS[usize::from(columns_touch)] } else { all }
                })
        } else {
            fill_tile(&mut space);
            search(&space, (patch, most_threads), columns_touch, 0..TILE_AXES, |_, all| all)
        };
        Self::new(space, layout)
    }

    /// For a kernel that reduces. The space has at most `MOST_ELEMENTS`, and is simplified for `leader`.
    ///
    /// The layout decides the order of additions, so it depends on no address.
    pub fn for_reducing(
        mut space: IterationSpace,
        leader: OperandId,
        patch: PatchSize,
        most_threads: usize,
    ) -> Self {
        fill_tile(&mut space);
        let kept = space.axes.iter().position(|axis| !axis.is_reduced && axis.len > 1);
        for axis in [Some(space.reduced_axis()), kept].into_iter().flatten().filter(|&axis| axis >= TILE_AXES)
        {
            space.bring(axis, TILE_AXES - 1);
        }
        let reduced_len = space.product(|axis| axis.is_reduced);
        let has_vectors =
            has_vectors(&space, leader, 0, patch.columns) && reduced_len >= SHORTEST_FOR_VECTORS;
        let wanted = |axis: usize, usable: usize| match (axis, space.axes[axis].is_reduced) {
            (0, true) => (usable / TURNS).next_power_of_two().max(2),
            (_, true) => (usable / TURNS).max(1),
            (0, false) if reduced_len >= 256 => {
                if has_vectors {
                    LINE_BYTES / (patch.columns * space.dtypes[leader].size())
                } else {
                    WARP
                }
            }
            (_, false) => usable,
        };
        let row_axes = (0..TILE_AXES).filter(|&axis| space.axes[axis].is_reduced);
        Self::new(space, search(&space, (patch, most_threads), has_vectors, row_axes, wanted))
    }

    fn new(space: IterationSpace, layout: Layout) -> Self {
        let extents: [usize; MAX_AXES] = array::from_fn(|axis| layout.extent(axis));
        let digits =
            space.digits(&extents, space.axes[layout.row_axis].is_reduced.then_some(layout.row_axis));
        let Layout { row_axis, column_axis, .. } = layout;
        let row_step = if layout.rows_touch { 1 } else { extents[row_axis] / layout.patch.rows } as u32;
        let column_step = if layout.columns_touch { 1 } else { layout.threads[column_axis] } as u32;
        let walk = Walk {
            tile_axes: array::from_fn(|axis| layout.tile_axis(axis, space.axes[axis].len, digits[axis])),
            outer_axes: array::from_fn(|axis| {
                Digit::new(digits[TILE_AXES + axis].0, digits[TILE_AXES + axis].1)
            }),
            has_outer_axes: space.axes[TILE_AXES..].iter().any(|axis| axis.len > 1).into(),
            row_axis: row_axis as u32,
            row_step,
            column_axis: column_axis as u32,
            column_step,
            slant: if row_axis == column_axis { column_step } else { 0 },
            threads: layout.thread_count() as u32,
            keeps_rows_whole: space.axes[0].len.is_multiple_of(layout.patch.columns).into(),
        };
        let (tiles_in_group, groups) = space.tile_counts(&extents);
        Self { space, walk, tiles_in_group, groups, layout }
    }

    pub fn operand(&self, id: OperandId) -> Operand {
        let (space, Layout { patch, row_axis, column_axis, rows_touch, columns_touch, .. }) =
            (&self.space, self.layout);
        let stride = |axis: usize| space.axes[axis].strides[id] as i64;
        let in_vectors =
            |axis: usize| has_vectors(space, id, axis, patch.columns) && is_aligned(space, id, patch.columns);
        let reach = match () {
            () if stride(row_axis) == 0 && stride(column_axis) == 0 => Reach::Same,
            () if columns_touch && in_vectors(column_axis) => Reach::Rows,
            () if rows_touch && in_vectors(row_axis) => Reach::Columns,
            () => Reach::OneByOne,
        };
        Operand {
            address: space.addresses[id],
            row_stride: stride(row_axis) * i64::from(self.walk.row_step),
            column_stride: stride(column_axis) * i64::from(self.walk.column_step),
            next_input: 0,
            dtype: space.dtypes[id],
            reach,
            tile_strides: array::from_fn(stride),
            outer_strides: array::from_fn(|axis| stride(TILE_AXES + axis)),
        }
    }

    /// A block for each of `parts` parts of each group.
    pub fn dims(&self, parts: usize) -> Dims {
        Dims::new([self.groups, parts, 1], self.layout.thread_count().next_multiple_of(WARP))
    }

    /// The threads along each tile axis.
    pub fn threads(&self) -> [usize; TILE_AXES] {
        self.layout.threads
    }

    /// Whether the columns of a patch differ only along an axis that is reduced.
    pub fn reduces_columns(&self) -> bool {
        self.space.axes[self.layout.column_axis].is_reduced
    }
}

/// If the innermost axes are too short to fill a tile, makes the longest a tile axis.
fn fill_tile(space: &mut IterationSpace) {
    let longest = (0..MAX_AXES).rev().max_by_key(|&axis| space.axes[axis].len).unwrap_or(0);
    if longest >= TILE_AXES && space.axes[..TILE_AXES].iter().map(|axis| axis.len).product::<usize>() < 2048 {
        space.bring(longest, TILE_AXES - 1)
    }
}
