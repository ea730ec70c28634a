//! Raw kernels that are built from the collective primitives.

use crate::raw::compose;
use cuda_std::{shared_array, thread};
use ironwarp_kernel::{
    collective::{Block, FlaggedWord, GridReduction, Segments, Warp, atomic},
    kernel,
};

/// The block size of the kernels that use [`Block::linear`].
pub const THREADS: usize = 64;

/// Warp primitives in full warps, and a block's vote. A segment of the scan starts at every multiple of `segment_len` threads.
#[kernel]
pub unsafe fn in_warps(values: &[[u32; 2]], segment_len: u32, out: *mut [[u32; 2]; 6]) {
    let (warp, index) = (Warp::full(), thread::index_1d());
    let own = values[index as usize];
    let sum = |a: [u32; 2], b: [u32; 2]| [a[0].wrapping_add(b[0]), a[1].wrapping_add(b[1])];
    *out.add(index as usize) = [
        warp.segmented_inclusive_scan(own, index % segment_len, compose),
        warp.exclusive_scan(own, [3, 4], compose),
        warp.reduce_commutative(own, 8, sum),
        warp.shuffle_up(own, 33),
        [warp.any(index == 40).into(), warp.all(index != 70).into()],
        [Block::current().any(index == 100).into(), 0],
    ];
}

/// Scans and sums down the columns of a matrix that has one element for each thread of the one block.
#[kernel]
pub unsafe fn down_columns(
    values: &[[u32; 2]],
    columns: u32,
    scans: *mut [[u32; 2]; 2],
    sums: *mut [u32; 2],
) {
    let (slot, scratch) = (thread::thread_idx_x(), shared_array![u64; 2 * 256]);
    let segments = Segments { count: columns, len: thread::block_dim_x() / columns, slot };
    let own = values[slot as usize];
    *scans.add(slot as usize) = segments.exclusive_scan(own, [1, 0], scratch, compose).into();
    thread::sync_threads();
    let totals = segments.reduce(own, scratch, u32::wrapping_add);
    if segments.is_leader() {
        *sums.add(slot as usize) = totals;
    }
}

/// Keeps the odd values, in order, in one pass. Each tile gets the count of all earlier tiles from the tile before it.
/// `handed_on` has two zero words for each tile, and `total` is zero.
#[kernel]
pub unsafe fn keep_odd(
    values: &[u32],
    tickets: *mut u32,
    handed_on: *mut u64,
    kept: *mut u32,
    total: *mut u64,
) {
    let (block, start) = (Block::linear::<THREADS>(), shared_array![u64; 1]);
    let tile = block.take_ticket(tickets) as usize;
    let value = values.get(tile * THREADS + block.thread() as usize).copied().unwrap_or(0);
    let through = block.inclusive_scan(value % 2, |a, b| a + b);
    if block.thread() == block.threads() - 1 {
        let of_tile = |tile: usize| FlaggedWord::new(handed_on.add(2 * tile), 1);
        let (mut before, mut is_ready) = (0, tile == 0);
        while !is_ready {
            (before, is_ready) = of_tile(tile - 1).poll();
        }
        of_tile(tile).publish(before + u64::from(through));
        atomic::add_global(total, through.into());
        *start = before;
    }
    thread::sync_threads();
    if value % 2 == 1 {
        *kept.add(*start as usize + through as usize - 1) = value;
    }
}

/// The count, the sum and the greatest of `values`. `slots` has four zero words for each block.
#[kernel]
pub unsafe fn summarise(values: &[u32], counter: *mut u32, slots: *mut u64, out: *mut [u32; 3]) {
    let grid = GridReduction::start(Block::linear::<THREADS>(), counter, slots);
    let own = values.get(thread::index_1d() as usize).map_or([0; 3], |&value| [1, value, value]);
    let combine = |a: [u32; 3], b: [u32; 3]| [a[0] + b[0], a[1].wrapping_add(b[1]), a[2].max(b[2])];
    if let Some(total) = grid.finish(own, [0; 3], combine) {
        *out = total;
    }
}
