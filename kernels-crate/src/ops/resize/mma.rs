//! A resize of `u8` on the tensor cores, with both passes in one launch.
//!
//! Each pass reads rows of interleaved bytes from shared memory and writes such rows, so either pass can go first. The
//! source is staged in chunks, to bound the shared memory.
//!
//! ```text
//! source ─stage─> chunk ─first pass─> intermediate ─second pass─> outputs ─write─> destination
//!           ^_______________|
//!              next chunk
//! ```
//!
//! A vertical second pass stores straight to the destination, if that is aligned and needs no division by alpha.

use super::{
    block::ResizeBlock,
    mma_passes::{SharedRows, StagedWeights, across, down},
    spec::args::{MOST_TILE_BYTES, ResizeArgs, THREADS},
    staging::{stage, unweigh_row},
};
use crate::{
    simt::{self, Global, Shared},
    tile::{next_runs, own_lane, own_row, write_row},
};

/// The threads that share one row of the final store.
const LANES: usize = 8;

#[inline(always)]
pub unsafe fn run<const C: usize>(table: Global<u8>, dst: Global<u8>, args: &ResizeArgs) {
    simt::launch_bounds::<THREADS, 4>();
    simt::reads_unwritten();
    let Some(block) = ResizeBlock::find(table, dst, args) else { return };
    let (buffers, shared) = (block.item.buffers, simt::dynamic_shared());
    let source = SharedRows { start: shared.at(buffers.source), pitch: buffers.source_pitch };
    let intermediate = SharedRows { start: shared, pitch: buffers.intermediate_pitch };
    let outputs = SharedRows { pitch: buffers.output_pitch, ..source };

    let ([left, right], [top, bottom]) = (block.x.reach(), block.y.reach());
    let left = left & -16;
    let x = StagedWeights::request(&block.x, left, shared.at(buffers.weights[0]));
    let y = StagedWeights::request(&block.y, top, shared.at(buffers.weights[1]));
    // The size in rows and bytes of the tile's source, and of its outputs.
    let (rows, bytes) = (bottom - top, (right - left) * C as i32);
    let size = [block.y.end - block.y.first, (block.x.end - block.x.first) * C as i32];

    let mut done = 0;
    if block.item.is_down_first != 0 {
        while done < bytes {
            let chunk = (bytes - done).min(buffers.chunk);
            stage::<C>(&block, source, [top, left * C as i32 + done], [rows, chunk]);
            simt::sync_block();
            down(&y, source, chunk, |row, byte| intermediate.at(0, done).target(row, byte));
            simt::sync_block();
            done += chunk;
        }
        across::<C>(&x, intermediate, outputs, size[0])
    } else {
        while done < rows {
            let chunk = (rows - done).min(buffers.chunk);
            stage::<C>(&block, source, [top + done, left * C as i32], [chunk, bytes]);
            simt::sync_block();
            across::<C>(&x, source, intermediate.at(done, 0), chunk);
            simt::sync_block();
            done += chunk;
        }
        if args.writes_directly(&block.item) {
            return down(&y, intermediate, size[1], |row, byte| {
                destination::<C>(&block, args, size, row, byte)
            });
        }
        down(&y, intermediate, size[1], |row, byte| outputs.target(row, byte))
    }
    simt::sync_block();
    write::<C>(&block, args, outputs, size);
}

/// A `target` for [`down`] that stores straight to global memory, clipped to a tile of `rows` by `bytes`.
#[inline(always)]
unsafe fn destination<const C: usize>(
    block: &ResizeBlock,
    args: &ResizeArgs,
    [rows, bytes]: [i32; 2],
    row: i32,
    byte: i32,
) -> impl Fn(usize, i32, [u32; 2]) {
    let y = block.y.first + row;
    let first = block.dst.skip(i64::from(y) * args.dst_row).at(block.x.first as usize * C + byte as usize);
    let starts = [first, first.skip(args.dst_row)];
    let ends = [0, 1].map(|i| {
        if (y + i >= args.top) & (y + i < args.bottom) & (row + i < rows) { bytes - byte } else { 0 }
    });
    move |i, on, words| {
        if on < ends[i] {
            starts[i].at(on as u32 as usize).cast().write(words)
        }
    }
}

/// Copies the tile's `rows` by `bytes` outputs to the destination, leaving out rows that are not in this launch's band.
#[inline(always)]
unsafe fn write<const C: usize>(
    block: &ResizeBlock,
    args: &ResizeArgs,
    outputs: SharedRows,
    [rows, bytes]: [i32; 2],
) {
    let first = block.dst.at(block.x.first as usize * C).skip(i64::from(block.y.first) * args.dst_row);
    let for_own_rows = |each: &dyn Fn(Shared<u8>, Global<u8>)| {
        const AT_ONCE: i32 = (THREADS / LANES) as i32;
        let mut row = (args.top - block.y.first).max(0) + own_row::<LANES>();
        let mut to = first.skip(i64::from(row) * args.dst_row);
        while row < rows.min(args.bottom - block.y.first) {
            each(outputs.at(row, 0).start, to);
            (row, to) = (row + AT_ONCE, to.skip(i64::from(AT_ONCE) * args.dst_row));
        }
    };
    if C.is_multiple_of(2) && block.item.is_weighted != 0 {
        for_own_rows(&|row, _| unweigh_row::<C, LANES>(row, bytes));
        simt::sync_warp();
    }
    if (first.address() as i32 | args.dst_row as i32 | bytes) & 15 != 0 {
        return for_own_rows(&|row, to| write_row::<LANES>(row, to, bytes, MOST_TILE_BYTES));
    }
    let own = 16 * own_lane::<LANES>();
    for_own_rows(&|row, to| {
        let runs = (MOST_TILE_BYTES / (16 * LANES)) as i32;
        next_runs::<[u32; 4], LANES>(row.at(own), to.skip(own.into()), bytes - own, runs, |from, to| {
            to.write(from.read())
        })
    });
}
