//! A square tile of pixels with its halo in shared memory, and a thread's loops over its windows.
//!
//! A thread has four outputs, one above another. With a constant radius the loops unroll, and the compiler then loads
//! each neighbour once for all four.

use super::{
    pixels,
    spec::{BilateralArgs, THREAD_ROWS, THREADS, TILE},
};
use crate::{
    simt::{self, Global},
    spec::number::Number,
};

/// The pixels that a thread loads before it stores any, so that the loads are in flight together.
const BATCH: usize = 7;

#[derive(Clone, Copy)]
pub struct PixelTile {
    pub radius: i32,
    /// The tile's width and height in pixels, with the halo. It is also the row stride.
    pub side: i32,
}

impl PixelTile {
    /// A `radius` of 0 selects the run-time radius in `args`.
    #[inline(always)]
    pub fn new(radius: i32, args: &BilateralArgs) -> Self {
        let radius = if radius == 0 { args.x.lead } else { radius };
        Self { radius, side: TILE as i32 + 2 * radius }
    }

    /// The `[row, column]` of the block's first output, and of this thread's first output within the block.
    #[inline(always)]
    fn places() -> [[i32; 2]; 2] {
        let ([across, down, _], thread) = (simt::block_index(), simt::thread_index());
        let own = [thread / TILE as u32 * THREAD_ROWS as u32, thread % TILE as u32];
        [[down, across].map(|block| (block * TILE as u32) as i32), own.map(|place| place as i32)]
    }

    /// The row and column of this thread's first output.
    #[inline(always)]
    pub fn output(&self) -> [i32; 2] {
        let [[top, left], [y, x]] = Self::places();
        [top + y, left + x]
    }

    /// The index in the tile of the pixel at the centre of that output's window.
    #[inline(always)]
    pub fn centre(&self) -> i32 {
        let [_, [y, x]] = Self::places();
        (y + self.radius) * self.side + x + self.radius
    }

    /// For each of this thread's outputs and each of its neighbours, calls `each` with the output's number, the
    /// neighbour's offset from the [`centre`](Self::centre), and their squared distance.
    #[inline(always)]
    pub fn for_each_neighbour(&self, mut each: impl FnMut(usize, i32, f32)) {
        for column in -self.radius..self.radius + 1 {
            self.for_each_in_column(column, &mut each);
        }
    }

    /// As [`for_each_neighbour`](Self::for_each_neighbour), for one column of the window.
    #[inline(always)]
    pub fn for_each_in_column(&self, column: i32, each: &mut impl FnMut(usize, i32, f32)) {
        for row in -self.radius..self.radius + 1 {
            let distance = row * row + column * column;
            if (distance > 0) & (distance <= self.radius * self.radius) {
                (0..THREAD_ROWS).for_each(|output| {
                    each(output, (row + output as i32) * self.side + column, distance as f32)
                });
            }
        }
    }

    /// Loads this thread's share of the tile, and passes each pixel to `put` with its index.
    #[inline(always)]
    pub unsafe fn stage<T: Number, const C: usize>(
        &self,
        src: Global<u8>,
        args: &BilateralArgs,
        put: impl Fn(i32, [T; C]),
    ) {
        let (side, [[top, left], _]) = (self.side, Self::places());
        let (top, left) = (args.top + top - self.radius, left - self.radius);
        let count = (side * side) as u32;
        let place = |index: u32| [index / side as u32, index % side as u32];
        let mut first = simt::thread_index();

        let is_inside = (top >= 0) & (left >= 0) & (top + side <= args.y.len) & (left + side <= args.x.len);
        if !is_inside | (args.src_row > i64::from(u32::MAX >> 8)) {
            while first < count {
                let [row, column] = place(first);
                put(first as i32, pixels::read(src, args, [top + row as i32, left + column as i32], C));
                first += THREADS as u32;
            }
            return;
        }
        let corner = pixels::find::<T>(src, args, [top, left], C);
        let turns = count.div_ceil(THREADS as u32);
        for turn in (0..turns).step_by(BATCH) {
            let index = |i: usize| first + (turn + i as u32) * THREADS as u32;
            let mut batch = [[T::ZERO; C]; BATCH];
            for i in 0..BATCH {
                if turn + (i as u32) < turns {
                    let [row, column] = place(index(i).min(count - 1));
                    let offset = row * args.src_row as u32 + column * (C * size_of::<T>()) as u32;
                    batch[i] = pixels::read_at(corner.skip(offset.into()), C);
                }
            }
            for i in 0..BATCH {
                if index(i) < count {
                    put(index(i) as i32, batch[i]);
                }
            }
        }
    }
}
