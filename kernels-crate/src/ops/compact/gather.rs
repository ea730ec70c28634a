//! Copies wide rows by a list of indices whose length is on the device.

use super::spec::{BATCH, GatherRowsArgs, THREADS};
use crate::{
    simt::{self, Global, WARP},
    spec::number::Number,
};

/// The units that a warp copies at a time.
const PIECE: u64 = (WARP * BATCH) as u64;

/// The kernel, whose unit is `T`. Warps take the pieces of all the rows in a grid-stride loop.
///
/// # Safety
///
/// The lesser of the count and the capacity is a number of `indices` that name rows of `x`, and of rows that `out` has.
#[inline(always)]
pub unsafe fn rows<T: Number>(
    indices: Global<u8>,
    count: Global<u8>,
    x: Global<u8>,
    out: Global<u8>,
    args: &GatherRowsArgs,
) {
    simt::launch_bounds::<THREADS, 4>();
    let thread = simt::block_index()[0] * THREADS as u32 + simt::thread_index();
    let (rows, pieces_in_row) =
        (count.cast::<u64>().read().min(args.capacity), args.width.div_ceil(PIECE).max(1));
    let mut piece = u64::from(thread / WARP as u32);
    while piece < rows * pieces_in_row {
        let (row, first) =
            (piece / pieces_in_row, piece % pieces_in_row * PIECE + u64::from(thread % WARP as u32));
        let source = indices.cast::<u64>().at(row as usize).read();
        let from = x.cast::<T>().at((source * args.width + first) as usize);
        let to = out.cast::<T>().at((row * args.width + first) as usize);
        let (mut batch, is_inside) = ([T::ZERO; BATCH], |i: usize| first + ((i * WARP) as u64) < args.width);
        for i in 0..BATCH {
            if is_inside(i) {
                batch[i] = from.at(i * WARP).read();
            }
        }
        for i in 0..BATCH {
            if is_inside(i) {
                to.at(i * WARP).write(batch[i]);
            }
        }
        piece += u64::from(simt::grid_size()) * (THREADS / WARP) as u64;
    }
}
