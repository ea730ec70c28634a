//! Brings the part of an image that a stencil's block needs into shared memory, with its borders.
//!
//! ```text
//! |                        rows of a constant border                     |
//! | border |  the inside, as vectors where rows are aligned  | its rest, |
//! |        |  and many loads at a time                       |  border   |
//! |                        rows of a constant border                     |
//! ```
//!
//! The frame around the inside moves item by item, and most tiles have none.

use super::vectors::{self, unrolled, zeros};
use crate::{
    simt::{self, Global},
    spec::custom::{STENCIL_CHANNELS, STENCIL_ROWS, STENCIL_THREADS, StencilArgs, StencilTile},
};
use bytemuck::Pod;
use core::{num::NonZeroU32, ops::Range};

type Vector = [u32; 4];

/// The loads that a thread has in flight.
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

    /// The row of the image at which the tile's `row` lies. It may be outside.
    #[inline(always)]
    fn image_row(&self, row: i32) -> i32 {
        self.args.first_row + self.y + row - self.args.y.lead
    }

    #[inline(always)]
    fn row_start(&self, y: i32) -> Global<u8> {
        self.image.skip((u64::from(y as u32) * self.args.source.row) as i64)
    }

    /// For windows that are `width` wide. Every thread of the block calls this, and then a barrier.
    #[inline(always)]
    pub unsafe fn fill(&self, width: usize) {
        let StencilArgs { x: across, y: down, step, source, .. } = *self.args;
        // Threads read whole groups of columns.
        let whole = |items: i32| (items + self.shape.columns as i32 - 1) & -(self.shape.columns as i32);
        let end = whole(self.row_len().min(self.x + self.shape.width() as i32));
        let items = self.x - whole(across.lead * step)..end + whole(across.trail() * step);
        let rows = 0..self.rows + (self.shape.height - STENCIL_ROWS) as i32;

        let is_aligned = (self.image.address() as u64 | source.row).is_multiple_of(16);
        let inside_end = items.end.min(if is_aligned { self.row_len() & -16 } else { self.row_len() });
        let inside_items = items.start.max(0)..inside_end.max(self.x);
        let top = self.image_row(0);
        let inside_rows = if down.len <= down.lead {
            // A row may be more than one reflection away.
            0..0
        } else if self.args.is_constant != 0 {
            (-top).max(0)..rows.end.min(down.len - top)
        } else {
            rows.clone()
        };
        if is_aligned {
            self.copy_inside::<Vector, true>(&inside_items, &inside_rows, width);
        } else {
            self.copy_inside::<T, false>(&inside_items, &inside_rows, width);
        }
        if inside_items == items && inside_rows == rows {
            return;
        }
        for side in 0..simt::opaque(4) {
            let (items, rows) = match side {
                0 => (items.clone(), 0..inside_rows.start),
                1 => (items.clone(), inside_rows.end..rows.end),
                2 => (items.start..inside_items.start, inside_rows.clone()),
                _ => (inside_items.end..items.end, inside_rows.clone()),
            };
            self.copy_frame(items, rows);
        }
    }

    /// Copies the units, which are vectors or items, that hold any of `items`.
    #[inline(always)]
    unsafe fn copy_inside<Unit: Pod, const IS_VECTOR: bool>(
        &self,
        items: &Range<i32>,
        rows: &Range<i32>,
        width: usize,
    ) {
        let units = |items: usize| (items * size_of::<T>()).div_ceil(size_of::<Unit>()) as i32;
        // Units count from the first that any tile of this shape can need.
        let reach = units(width / 2 * STENCIL_CHANNELS);
        let in_row = (units(self.shape.width()) + 2 * reach) as u32;
        let wanted =
            reach - units((self.x - items.start) as usize)..reach + units((items.end - self.x) as usize);
        let image_start = (self.x as usize * size_of::<T>() / size_of::<Unit>()) as isize - reach as isize;
        let cells = self.cells.add(self.shape.margin).cast::<Unit>().offset(-reach as isize);

        let is_within =
            |range: &Range<i32>, at: i32| ((at - range.start) as u32) < (range.end - range.start) as u32;
        // Opaque to LLVM, which would otherwise compute these in 16 bits, which takes more instructions.
        let thread = simt::opaque(simt::thread_index() as i32) as u32;
        let (first_row, first_column) = (thread / in_row, thread % in_row);
        let (down, most) = (self.args.y, self.shape.height * in_row as usize);
        for batch in 0..most.div_ceil(BATCH * STENCIL_THREADS) {
            let place = |n: usize| {
                let ahead = ((batch * BATCH + n) * STENCIL_THREADS) as u32;
                let (row, column) = (first_row + ahead / in_row, first_column + ahead % in_row);
                let (row, column) = if column >= in_row { (row + 1, column - in_row) } else { (row, column) };
                (is_within(rows, row as i32) & is_within(&wanted, column as i32), row as i32, column as i32)
            };
            let mut loaded = zeros::<Unit, BATCH>();
            unrolled!(
                n < BATCH,
                if let (true, row, column) = place(n) {
                    let start = self.row_start(down.source(self.image_row(row))).cast::<Unit>().pointer();
                    let from = start.offset(image_start + column as isize);
                    loaded[n] = if IS_VECTOR { vectors::read(from) } else { from.read() };
                }
            );
            unrolled!(
                n < BATCH,
                if let (true, row, column) = place(n) {
                    let to = cells.offset((row * units(self.shape.pitch()) + column) as isize);
                    if IS_VECTOR { vectors::write(to, loaded[n]) } else { to.write(loaded[n]) }
                }
            );
        }
    }

    #[inline(always)]
    unsafe fn copy_frame(&self, items: Range<i32>, rows: Range<i32>) {
        let StencilArgs { x: across, y: down, step, .. } = *self.args;
        let Some(len) = NonZeroU32::new((items.end - items.start) as u32) else { return };
        // Opaque to LLVM, which would otherwise select between the addresses of this and of an item.
        let words = self.args.fill.map(|word| simt::opaque_wide(word as i64));
        let fill = words.as_ptr().cast::<T>().read();
        let mut index = simt::thread_index();
        while index < len.get() * (rows.end - rows.start) as u32 {
            let (row, position) = (rows.start + (index / len) as i32, items.start + (index % len) as i32);
            let (y, pixel) = (self.image_row(row), floor_divide(position, step));
            let item = if self.args.is_constant != 0 && !(across.contains(pixel) && down.contains(y)) {
                fill
            } else {
                let source = position + (across.far_source(pixel) - pixel) * step;
                self.row_start(down.far_source(y)).cast::<T>().at(source as usize).pointer().read()
            };
            self.cells
                .offset((row * self.shape.pitch() as i32 + position - self.origin()) as isize)
                .write(item);
            index += STENCIL_THREADS as u32;
        }
    }
}

/// `step` is from 1 to 4.
#[inline(always)]
fn floor_divide(position: i32, step: i32) -> i32 {
    if step == 3 { position.div_euclid(3) } else { position >> (step / 2) }
}
