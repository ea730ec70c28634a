//! A function of the window around each item of an image.
//!
//! A block brings its tile into shared memory. Each thread then walks down a few columns with their windows in
//! registers, so that a step reads only each window's new row.

use super::{
    tile::Tile,
    vectors::{self, unrolled, zeros},
};
use crate::{
    simt,
    spec::custom::{STENCIL_ITEM_BYTES, STENCIL_SIDE, STENCIL_THREADS, StencilArgs, StencilTile},
};
use bytemuck::Pod;

#[inline(always)]
pub unsafe fn stencil<T: Pod, U: Pod, const W: usize, const H: usize>(
    source: *const u8,
    output: *mut u8,
    args: &StencilArgs,
    function: impl Fn([[T; W]; H]) -> U,
) {
    const {
        assert!(
            W >= 1 && H >= 1 && W <= STENCIL_SIDE && H <= STENCIL_SIDE,
            "a window's sides are from 1 to 15"
        );
        assert!(size_of::<T>() <= STENCIL_ITEM_BYTES, "a stencil's pixel has up to 32 bytes");
    }
    simt::launch_bounds::<STENCIL_THREADS, 1>();
    let tile =
        Tile::<T>::new(const { StencilTile::new([W, H], size_of::<T>(), size_of::<U>()) }, source, args);
    tile.fill();
    simt::sync_block();
    match const { StencilTile::new([W, H], size_of::<T>(), size_of::<U>()).columns } {
        1 => walk::<T, U, W, H, 1>(&tile, output, args, function),
        2 => walk::<T, U, W, H, 2>(&tile, output, args, function),
        _ => walk::<T, U, W, H, 4>(&tile, output, args, function),
    }
}

#[inline(always)]
unsafe fn walk<T: Pod, U: Pod, const W: usize, const H: usize, const COLUMNS: usize>(
    tile: &Tile<T>,
    output: *mut u8,
    args: &StencilArgs,
    function: impl Fn([[T; W]; H]) -> U,
) {
    let (thread, shape) = (simt::thread_index() as usize, tile.shape);
    let column = (thread % shape.threads_across * COLUMNS) as i32;
    let first_row = (thread / shape.threads_across * shape.rows_each()) as i32;
    let rows = (tile.rows - first_row).min(shape.rows_each() as i32);
    let left = tile.row_len() - tile.x - column;
    if left <= 0 || rows <= 0 {
        return;
    }
    // A column past the image repeats the last, since the user's function must see only what the image has.
    let corner = first_row * shape.pitch() as i32 + shape.margin as i32 + column - (W / 2) as i32 * args.step;
    let corners: [i32; COLUMNS] = core::array::from_fn(|c| corner + (c as i32).min(left - 1));
    let read_row = |c: usize, row: i32| -> [T; W] {
        let start = corners[c] + row * shape.pitch() as i32;
        core::array::from_fn(|x| tile.cells.offset((start + x as i32 * args.step) as isize).read())
    };
    let mut windows = [[zeros::<T, W>(); H]; COLUMNS];
    unrolled!(c < COLUMNS, unrolled!(y < H - 1, windows[c][y + 1] = read_row(c, y as i32)));

    let image = output.add(simt::block_index()[2] as usize * args.output.image as usize);
    let row_stride = args.output.row as usize;
    let mut output =
        image.add((tile.y + first_row) as usize * row_stride).cast::<U>().add((tile.x + column) as usize);
    let is_whole = left >= COLUMNS as i32 && vectors::suits::<[U; COLUMNS]>(image as usize | row_stride);
    for row in 0..rows {
        let mut results = zeros::<U, COLUMNS>();
        unrolled!(c < COLUMNS, {
            windows[c] =
                core::array::from_fn(
                    |y| if y < H - 1 { windows[c][y + 1] } else { read_row(c, row + y as i32) },
                );
            results[c] = function(windows[c]);
        });
        if is_whole {
            vectors::write(output.cast(), results);
        } else {
            unrolled!(
                c < COLUMNS,
                if (c as i32) < left {
                    output.add(c).write(results[c])
                }
            );
        }
        output = output.wrapping_byte_add(row_stride);
    }
}
