//! A resize of `u8` on the tensor cores. Each pass reads rows of interleaved bytes from shared memory and writes such
//! rows, so either can go first.
//!
//! ```text
//! source ──stage──> a chunk ──first pass──> between ──second pass──> outputs ──write──> destination
//!            ^__________________|
//! ```

use super::{
    place::Place,
    products::{Rows, across, down},
    spec::args::{MOST_TILE_BYTES, ResizeArgs, THREADS},
    staging::{stage, unweigh_row},
};
use crate::{
    simt::{self, Global},
    tile::{own_row, write_row},
};

/// The threads that write a row.
const LANES: usize = 8;

#[inline(always)]
pub unsafe fn run<const C: usize>(table: Global<u8>, dst: Global<u8>, args: &ResizeArgs) {
    simt::launch_bounds::<THREADS, 3>();
    let Some(place) = Place::find(table, dst, args) else { return };
    let (buffers, is_down_first) = (place.item.buffers, place.item.is_down_first != 0);
    let shared = simt::dynamic_shared();
    let source = Rows { start: shared, pitch: buffers.source_pitch };
    let between = Rows { start: shared.at(buffers.between), pitch: buffers.between_pitch };
    let outputs = Rows { start: shared, pitch: buffers.output_pitch };

    let ([left, right], [top, bottom]) = (place.x.reach(), place.y.reach());
    let left = left & -16;
    let (rows, bytes) = (bottom - top, (right - left) * C as i32);
    let mut done = 0;
    while done < if is_down_first { bytes } else { rows } {
        let (skipped, size) = if is_down_first {
            ([0, done], [rows, (bytes - done).min(buffers.chunk)])
        } else {
            ([done, 0], [(rows - done).min(buffers.chunk), bytes])
        };
        stage::<C>(&place, source, [top + skipped[0], left * C as i32 + skipped[1]], size);
        simt::sync_block();
        if is_down_first {
            down(&place.y, top, source, between.at(0, done), size[1])
        } else {
            across::<C>(&place.x, left, source, between.at(done, 0), size[0])
        }
        simt::sync_block();
        done += buffers.chunk;
    }

    let (rows, bytes) = (place.y.end - place.y.first, (place.x.end - place.x.first) * C as i32);
    if is_down_first {
        across::<C>(&place.x, left, between, outputs, rows)
    } else {
        down(&place.y, top, between, outputs, bytes)
    }
    simt::sync_block();

    if C.is_multiple_of(2) && place.item.is_weighted != 0 {
        for_own_rows(rows, |row| unweigh_row::<C, LANES>(outputs.at(row, 0).start, bytes));
    }
    simt::sync_warp();
    let first = place.dst.at(place.x.first as usize * C);
    for_own_rows(rows, |row| {
        let y = place.y.first + row;
        if (y >= args.top) & (y < args.bottom) {
            write_row::<LANES>(
                outputs.at(row, 0).start,
                first.skip(i64::from(y) * args.dst_row),
                bytes,
                MOST_TILE_BYTES,
            );
        }
    });
}

#[inline(always)]
fn for_own_rows(rows: i32, each: impl Fn(i32)) {
    let mut row = own_row::<LANES>();
    while row < rows {
        each(row);
        row += (THREADS / LANES) as i32;
    }
}
