//! A function of the [`Window`](crate::Window)s around each position of several fields.
//!
//! Naively, a thread computes one position, and loads each neighbour from global memory. The L1 cache serves the loads that
//! adjacent threads share, so there is no shared memory, and no need for aligned rows.
//!
//! 1. A thread takes a *run* of positions along z or y. They share its index arithmetic, and the border rule along the other
//!    axes. A neighbour that several of them need is loaded once.
//! 2. Along the run, only the neighbours beyond its two ends can need the border rule.
//! 3. Each half of the run is computed before any of its results is stored, so all its loads can be in flight together.

use super::{
    cursor::{Cursor, REACH},
    vectors::unrolled,
};
use crate::{
    simt,
    spec::custom::{FIELD_THREADS, FieldArgs},
};

/// The windows have `AXES` axes, and `RESIDENT` blocks fit a multiprocessor. `compute` gives the results at a position,
/// which `store` writes.
#[inline(always)]
pub unsafe fn fields<const AXES: usize, const RUN: usize, const RESIDENT: usize, R: Copy>(
    args: &FieldArgs,
    compute: impl Fn(&Cursor) -> R,
    store: impl Fn(&Cursor, R),
) {
    simt::launch_bounds::<FIELD_THREADS, RESIDENT>();
    let [block_x, block_y, block_z] = simt::block_index();
    let blocks = match AXES {
        3 if block_z < args.blocks_deep => [0, block_z, block_y, block_x],
        3 => [block_z / args.blocks_deep.max(1), block_z % args.blocks_deep.max(1), block_y, block_x],
        _ => [block_z, 0, block_y, block_x],
    };
    let (mut thread, mut position, mut is_inside) = (simt::thread_index(), [0; 4], true);
    for axis in (0..4).rev() {
        if axis == 0 || axis >= 4 - AXES {
            let bits = args.threads_log2[axis];
            let number = (blocks[axis] << bits | thread & ((1 << bits) - 1)) as i32;
            position[axis] = args.start[axis] + number * args.each[axis];
            is_inside &= position[axis] < args.end[axis];
            thread >>= bits;
        }
    }
    match is_inside {
        false => {}
        true if AXES == 3 && args.each[2] == 1 => walk::<1, RUN, R>(args, position, &compute, &store),
        true => walk::<2, RUN, R>(args, position, &compute, &store),
    }
}

/// Does a thread's run, from `position` on along the axis `ALONG`.
#[inline(always)]
unsafe fn walk<const ALONG: usize, const RUN: usize, R: Copy>(
    args: &FieldArgs,
    mut position: [i32; 4],
    compute: &impl Fn(&Cursor) -> R,
    store: &impl Fn(&Cursor, R),
) {
    let end = args.end[ALONG];
    if RUN > 1 && position[ALONG] + RUN as i32 <= end {
        unrolled!(half < 2, {
            let at = |step: usize| Cursor::in_run(args, position, ALONG - 1, [half * RUN / 2 + step, RUN]);
            let mut results = [compute(&at(0)); RUN];
            unrolled!(step < (RUN / 2).saturating_sub(1), results[step + 1] = compute(&at(step + 1)));
            unrolled!(step < RUN / 2, store(&at(step), results[step]));
        });
        return;
    }
    // A run that the end of the axis cuts short. The user's function must see no position that the call does not have.
    loop {
        let cursor = Cursor::in_run(args, position, ALONG - 1, [0, 1]);
        store(&cursor, compute(&cursor));
        // Opaque to LLVM, which would otherwise unroll the loop, or keep a pointer for each load and raise register pressure.
        position[ALONG] = simt::opaque(position[ALONG] + 1);
        if RUN == 1 || position[ALONG] >= end {
            return;
        }
    }
}

/// Does all the positions of `args`. No window reaches further than `reach` along x. The positions that are at least as
/// far from both ends of a dense row have a loop of their own, which the compiler can vectorise.
#[inline(always)]
pub unsafe fn fields_on_cpu<R>(
    args: &FieldArgs,
    reach: usize,
    compute: impl Fn(&Cursor) -> R,
    store: impl Fn(&Cursor, R),
) {
    let (FieldArgs { start, end, edges, .. }, reach) = (*args, reach as i32);
    let middle_end = if args.is_dense != 0 { end[3].min(edges[2].len - reach) } else { 0 };
    for batch in start[0]..end[0] {
        for z in start[1]..end[1] {
            for y in start[2]..end[2] {
                let mut x = start[3];
                while x < end[3] {
                    if (reach..middle_end).contains(&x) {
                        for x in x..middle_end {
                            let mut cursor = Cursor::new(args, [batch, z, y, x]);
                            (cursor.lines[2].inside, cursor.is_dense) = ([-REACH, REACH], true);
                            store(&cursor, compute(&cursor));
                        }
                        x = middle_end;
                    } else {
                        let cursor = Cursor::new(args, [batch, z, y, x]);
                        store(&cursor, compute(&cursor));
                        x += 1;
                    }
                }
            }
        }
    }
}
