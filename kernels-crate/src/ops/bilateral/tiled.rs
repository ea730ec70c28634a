//! The blur from a tile in shared memory, which has a plane of `f32` for each channel.
//!
//! A thread has four outputs, one above another. With a constant radius the loops unroll, and the compiler then reads
//! each neighbour once for all four.

use super::{
    pixels::{self, Mean, with_sample},
    spec::{BilateralArgs, THREAD_ROWS, THREADS, TILE},
};
use crate::{
    simt::{self, Global, Shared},
    spec::number::Number,
};
use core::array::from_fn;

/// The pixels that a thread reads before it writes any, so that the reads overlap.
const BATCH: usize = 7;

/// A `RADIUS` of 0 stands for that of the arguments.
#[inline(always)]
pub unsafe fn run<const C: usize, const RADIUS: i32>(src: Global<u8>, dst: Global<u8>, args: &BilateralArgs) {
    simt::launch_bounds::<THREADS, 3>();
    let radius = if RADIUS == 0 { args.x.lead } else { RADIUS };
    let side = TILE as i32 + 2 * radius;
    let [left, top, _] = simt::block_index().map(|index| index as i32 * TILE as i32);
    let tile = simt::dynamic_shared().cast::<f32>();
    with_sample!(args.dtype, f32, T => stage::<T, C>(src, args, tile, [args.top + top - radius, left - radius], side));
    simt::sync_block();

    let thread = simt::thread_index();
    let (y, x) = ((thread / TILE as u32) as i32 * THREAD_ROWS as i32, (thread % TILE as u32) as i32);
    let own = tile.at((y + radius) * side + x + radius);
    let pixel = |row: i32, column: i32| {
        from_fn(|channel| own.at((channel as i32 * side + row) * side + column).read())
    };
    let (space, range) = (args.space as f32, args.range as f32);
    let mut means: [Mean<f32, C>; THREAD_ROWS] = from_fn(|output| Mean::new(pixel(output as i32, 0)));
    for column in -radius..radius + 1 {
        for row in -radius..radius + 1 {
            let distance = row * row + column * column;
            if (distance > 0) & (distance <= radius * radius) {
                for output in 0..THREAD_ROWS {
                    means[output].add(pixel(row + output as i32, column), space * distance as f32, range);
                }
            }
        }
    }
    let results = means.map(Mean::finish);
    with_sample!(args.dtype, f32, T => for output in 0..THREAD_ROWS {
        pixels::write::<T, f32, C>(dst, args, [top + y + output as i32, left + x], C, results[output])
    });
}

/// Fills a `tile` of `side` by `side` pixels from the row and column `corner` on.
#[inline(always)]
unsafe fn stage<T: Number, const C: usize>(
    src: Global<u8>,
    args: &BilateralArgs,
    tile: Shared<f32>,
    corner: [i32; 2],
    side: i32,
) {
    let [top, left] = corner;
    let count = (side * side) as u32;
    let place = |index: u32| [index / side as u32, index % side as u32].map(|part| part as i32);
    let put = |index: u32, pixel: [f32; C]| {
        (0..C).for_each(|channel| tile.at((channel as u32 * count + index) as i32).write(pixel[channel]))
    };
    let mut first = simt::thread_index();

    if (top < 0) | (left < 0) | (top + side > args.y.len) | (left + side > args.x.len) {
        while first < count {
            let [row, column] = place(first);
            put(first, pixels::read::<T, f32, C>(src, args, [top + row, left + column], C));
            first += THREADS as u32;
        }
        return;
    }
    let image = i64::from(simt::block_index()[2]) * args.src_image;
    let corner = src.skip(image + i64::from(top) * args.src_row).cast::<T>().at(left as usize * C);
    let turns = count.div_ceil(THREADS as u32);
    for turn in (0..turns).step_by(BATCH) {
        let index = |i: usize| first + (turn + i as u32) * THREADS as u32;
        let mut batch = [[0.0; C]; BATCH];
        for i in 0..BATCH {
            if turn + i as u32 >= turns {
                continue;
            }
            let [row, column] = place(index(i).min(count - 1));
            batch[i] = pixels::read_inside(
                corner.skip(i64::from(row) * args.src_row).at(column as u32 as usize * C),
                C,
            );
        }
        for i in 0..BATCH {
            if index(i) < count {
                put(index(i), batch[i]);
            }
        }
    }
}
