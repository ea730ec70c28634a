//! Brings the part of an image that a stencil's block needs into shared memory, with its borders.
//!
//! Where rows are aligned, all that lies in the image moves as vectors. The rest moves item by item:
//!
//! ```text
//! |<- items ->|<------------- vectors ------------->|<------ items ------>|
//! |  border   | the image, up to its last whole 16 items | its rest, border |
//! ```

use crate::{
    simt::{self, Global, Shared},
    spec::custom::{STENCIL_ROWS, STENCIL_THREADS, StencilArgs, StencilTile},
};
use bytemuck::Pod;
use core::ops::Range;

type Vector = [u32; 4];

/// The vectors that a thread has in flight.
const BATCH: usize = 5;

/// A block's tile. Positions along a row count items.
pub struct Tile<'a, T> {
    pub shape: StencilTile,
    pub cells: *mut T,
    args: &'a StencilArgs,
    image: Global<u8>,
    /// The position of its first output.
    pub x: i32,
    /// Its first output's row, and how many rows of output it has.
    pub y: i32,
    pub rows: i32,
}

impl<'a, T: Pod> Tile<'a, T> {
    #[inline(always)]
    pub fn new(shape: StencilTile, source: *const u8, args: &'a StencilArgs) -> Self {
        let [x, y, image] = simt::block_index();
        let y = y as i32 * STENCIL_ROWS as i32;
        Self {
            shape,
            cells: cuda_std::shared::dynamic_shared_mem(),
            args,
            image: Global::new(source).skip((u64::from(image) * args.source.image) as i64),
            x: x as i32 * shape.width() as i32,
            y,
            rows: (args.rows - y).min(STENCIL_ROWS as i32),
        }
    }

    #[inline(always)]
    pub fn row_len(&self) -> i32 {
        self.args.x.len * self.args.step
    }

    /// The position with which a row of the tile starts.
    #[inline(always)]
    fn origin(&self) -> i32 {
        self.x - self.shape.margin as i32
    }

    /// How many of the tile's rows its outputs need.
    #[inline(always)]
    fn needed_rows(&self) -> i32 {
        self.rows + (self.shape.height - STENCIL_ROWS) as i32
    }

    /// The image's row for the tile's `row`, unless that is a constant.
    #[inline(always)]
    fn source_row(&self, row: i32) -> Option<Global<u8>> {
        let StencilArgs { y: axis, source, .. } = self.args;
        let y = self.args.first_row + self.y + row - axis.lead;
        let is_real = axis.contains(y) || self.args.is_constant == 0;
        is_real.then(|| self.image.skip(i64::from(axis.far_source(y)) * source.row as i64))
    }

    /// Every thread of the block calls this, and then a barrier.
    #[inline(always)]
    pub unsafe fn fill(&self) {
        let StencilArgs { x: axis, step, source, .. } = *self.args;
        let end = self.row_len().min(self.x + self.shape.width() as i32);
        let needed = self.x - axis.lead * step..end + axis.trail() * step;
        let top = self.args.first_row + self.y - self.args.y.lead;
        let has_constant_rows =
            self.args.is_constant != 0 && (top < 0 || top + self.needed_rows() > self.args.y.len);
        if !(self.image.address() as u64 | source.row).is_multiple_of(16) || has_constant_rows {
            return self.copy_items(needed);
        }
        let inside = needed.start.max(0)..needed.end.min(self.row_len() & -16);
        self.copy_vectors(inside.clone());
        self.copy_items(needed.start..inside.start);
        self.copy_items(inside.end.max(inside.start)..needed.end);
    }

    /// Copies the vectors that hold any of `items`.
    #[inline(always)]
    unsafe fn copy_vectors(&self, items: Range<i32>) {
        let in_row = (self.shape.pitch() * size_of::<T>() / 16) as i32;
        let offset = |position: i32| (position - self.origin()) * size_of::<T>() as i32;
        let wanted = offset(items.start) / 16..(offset(items.end) + 15) / 16;
        let (cells, count) = (Shared::new(self.cells.cast::<Vector>()), self.needed_rows() * in_row);
        let mut first = simt::thread_index() as i32;
        while first < count {
            let mut loaded = [None; BATCH];
            for n in 0..BATCH {
                let index = first + (n * STENCIL_THREADS) as i32;
                let (row, column) =
                    ((index as u32 / in_row as u32) as i32, (index as u32 % in_row as u32) as i32);
                if index < count && wanted.contains(&column) {
                    let start = i64::from(self.origin()) * size_of::<T>() as i64 + i64::from(16 * column);
                    loaded[n] = self.source_row(row).map(|row| row.skip(start).cast::<Vector>().read());
                }
            }
            for n in 0..BATCH {
                if let Some(vector) = loaded[n] {
                    cells.at(first + (n * STENCIL_THREADS) as i32).write(vector);
                }
            }
            first += (BATCH * STENCIL_THREADS) as i32;
        }
    }

    #[inline(always)]
    unsafe fn copy_items(&self, items: Range<i32>) {
        if items.is_empty() {
            return;
        }
        let StencilArgs { x: axis, step, .. } = *self.args;
        let fill = self.args.fill.as_ptr().cast::<T>().read_unaligned();
        let len = (items.end - items.start) as u32;
        for index in (simt::thread_index()..len * self.needed_rows() as u32).step_by(STENCIL_THREADS) {
            let (row, position) = ((index / len) as i32, items.start + (index % len) as i32);
            let source = if (0..self.row_len()).contains(&position) {
                Some(position)
            } else {
                let (pixel, channel) = (position.div_euclid(step), position.rem_euclid(step));
                (self.args.is_constant == 0).then(|| axis.far_source(pixel) * step + channel)
            };
            let place = source.zip(self.source_row(row));
            let item =
                place.map_or(fill, |(source, row)| row.cast::<T>().at(source as usize).pointer().read());
            self.cells
                .offset((row * self.shape.pitch() as i32 + position - self.origin()) as isize)
                .write(item);
        }
    }
}
