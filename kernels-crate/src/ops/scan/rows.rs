//! Running sums along rows of any length, in one pass.
//!
//! The rows are taken as one flat array, cut into tiles, then warps' stretches, then vectors. The sum before a vector
//! is made of those of the earlier vectors, stretches and tiles. Each of those is of its last row alone, and counts
//! only if it reaches into the vector's first row. An element's *depth*, its index in its row, says how far back that is.
//!
//! ```text
//! a warp's stretch:   lane 0 1 2 .. 31   0 1 2 .. 31   ..
//!                     vector 0           vector 1
//! ```

use super::{
    spec::{RowsArgs, Running, Summand, THREADS, VECTORS},
    sums::{plus_if, shuffle},
    tree::{Leaf, exchange},
};
use crate::{
    simt::{self, Global, WARP, shared},
    spec::number::Number,
};

const WARPS: usize = THREADS / WARP;

/// `N` results fill 16 bytes.
///
/// # Safety
///
/// Both arrays have `args.elements`, and there is a block for each tile. The output is apart from the input, or is it.
#[inline(always)]
pub unsafe fn scan<T: Summand, const N: usize>(x: Global<u8>, out: Global<u8>, tree: Global<u8>, args: &RowsArgs) {
    simt::launch_bounds::<THREADS, 5>();
    let (x, out) = (x.cast::<T>(), out.cast::<T::Stored>());
    let (warp, lane) = (simt::thread_index() / WARP as u32, simt::thread_index() % WARP as u32);
    let stretch = (WARP * VECTORS * N) as u32;
    let stretch_start = (simt::block_index()[0] * WARPS as u32 + warp) * stretch;
    let offset = |vector: usize| (vector * WARP * N) as u32 + lane * N as u32;
    let start = |vector: usize| stretch_start + offset(vector);
    let is_whole = x.address().is_multiple_of(size_of::<[T; N]>())
        & out.address().is_multiple_of(16)
        & (stretch_start + stretch <= args.elements);

    let mut vectors = [[T::ZERO; N]; VECTORS];
    if is_whole {
        (0..VECTORS).for_each(|v| vectors[v] = x.at(start(v) as usize).cast::<[T; N]>().read());
    } else {
        for v in 0..VECTORS {
            for i in 0..N {
                if start(v) + (i as u32) < args.elements {
                    vectors[v][i] = x.at(start(v) as usize + i).read();
                }
            }
        }
    }

    // The elements wait in shared memory, so that many blocks fit on a multiprocessor while each waits for others.
    let waiting = shared![[u32; 4]; THREADS * VECTORS].cast::<[T; N]>().at(simt::thread_index() as i32);
    let waiting = |vector: usize| waiting.at((vector * THREADS) as i32);
    (0..VECTORS).for_each(|v| waiting(v).write(vectors[v]));
    let (mut befores, mut total) = ([T::Sum::ZERO; VECTORS], T::Sum::ZERO);
    for v in 0..VECTORS {
        (befores[v], total) = across_warp(&vectors[v], depth_of(start(v), args), total, args.len);
    }
    let before_stretch = across_tiles::<T::Sum>(total, stretch, tree.cast(), args);

    // Hidden from the compiler, which would otherwise keep every depth from above in a register.
    let stretch_start = simt::opaque(stretch_start as i32) as u32;
    let start = |vector: usize| stretch_start + offset(vector);
    for v in 0..VECTORS {
        let before = plus_if(depth_of(start(v), args) > offset(v), befores[v], before_stretch);
        let results = finish(&waiting(v).read(), before, start(v), args);
        if is_whole {
            out.at(start(v) as usize).cast().write(results);
        } else {
            for i in 0..N {
                if start(v) + (i as u32) < args.elements {
                    out.at(start(v) as usize + i).write(results[i]);
                }
            }
        }
    }
}

#[inline(always)]
fn depth_of(index: u32, args: &RowsArgs) -> u32 {
    index - args.by_len.divide(index) * args.len
}

#[inline(always)]
fn next_depth(depth: u32, len: u32) -> u32 {
    if depth + 1 == len { 0 } else { depth + 1 }
}

/// Takes in a vector from each lane, after earlier ones of the stretch that came to `total`. Returns the stretch's sum
/// just before this lane's vector, and its new total.
///
/// # Safety
///
/// The whole warp calls this together.
#[inline(always)]
unsafe fn across_warp<T: Summand, const N: usize>(
    vector: &[T; N],
    mut depth: u32,
    total: T::Sum,
    len: u32,
) -> (T::Sum, T::Sum) {
    let lane = simt::thread_index() % WARP as u32;
    let mut sum = vector[0].to_sum();
    for i in 1..N {
        depth = next_depth(depth, len);
        sum = plus_if(depth > 0, vector[i].to_sum(), sum);
    }
    // How many lanes back the row of this one's last element reaches.
    let reach = depth / N as u32;
    for level in 0..WARP.ilog2() {
        let distance = 1 << level;
        sum = plus_if(distance <= reach.min(lane), sum, shuffle(sum, lane.wrapping_sub(distance)));
    }
    sum = plus_if(reach > lane, sum, total);
    let previous = shuffle(sum, lane.wrapping_sub(1));
    (if lane == 0 { total } else { previous }, shuffle(sum, WARP as u32 - 1))
}

/// Given the `total` of this warp's stretch, returns the sum of all that comes before it in its first row.
///
/// # Safety
///
/// The whole block calls this together.
#[inline(always)]
unsafe fn across_tiles<S: Running>(total: S, stretch: u32, tree: Global<u64>, args: &RowsArgs) -> S {
    let (totals, before_tile) = (shared![u64; WARPS].cast::<S>(), shared![u64; 1].cast::<S>());
    let (thread, tile) = (simt::thread_index(), simt::block_index()[0]);
    let warp = thread / WARP as u32;
    let depth_at = |warp: u32| depth_of((tile * WARPS as u32 + warp) * stretch, args);
    let within_tile = |warp: u32| {
        let (depth, mut sum) = (depth_at(warp), S::ZERO);
        for other in 0..WARPS as u32 {
            sum = plus_if(other < warp && depth > (warp - 1 - other) * stretch, sum, totals.at(other as i32).read());
        }
        sum
    };
    if thread.is_multiple_of(WARP as u32) {
        totals.at(warp as i32).write(total);
    }
    simt::sync_block();
    if warp == 0 {
        let tile_len = WARPS as u32 * stretch;
        let leaf = Leaf {
            tile,
            reach: depth_at(0).div_ceil(tile_len),
            total: within_tile(WARPS as u32),
            has_one_row: depth_at(WARPS as u32) > tile_len,
        };
        let sum = exchange(tree, leaf, args);
        if thread == 0 {
            before_tile.write(sum);
        }
    }
    let sum = within_tile(warp);
    simt::sync_block();
    plus_if(depth_at(warp) > warp * stretch, sum, before_tile.read())
}

/// The results for the vector at `start`, given the sum just before it.
#[inline(always)]
unsafe fn finish<T: Summand, const N: usize>(
    vector: &[T; N],
    mut sum: T::Sum,
    start: u32,
    args: &RowsArgs,
) -> [T::Stored; N] {
    let carries = &args.carries;
    let mut results = [T::Stored::ZERO; N];
    let mut depth = depth_of(start, args);
    let mut has_wrapped = false;
    for i in 0..N {
        let index = start + i as u32;
        let is_carried = (carries.before | carries.after != 0) & (index < args.elements);
        sum = if depth == 0 { T::Sum::ZERO } else { sum };
        if is_carried && (i == 0 || depth == 0) {
            sum = sum.plus(carries.before(args.by_len.divide(index))).0;
        }
        let wraps;
        (sum, wraps) = sum.plus(vector[i].to_sum());
        (results[i], has_wrapped) = (T::stored(sum), has_wrapped | wraps);
        depth = next_depth(depth, args.len);
        if is_carried && depth == 0 {
            carries.set_after(args.by_len.divide(index), sum);
        }
    }
    carries.note(has_wrapped);
    results
}
