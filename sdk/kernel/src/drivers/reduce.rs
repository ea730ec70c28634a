//! The kernel around a user's reduction. For one result, it is a grid-stride loop and then a [`GridReduction`].
//! `along.rs` has the loops for several results.
//!
//! The user gives no identity, so a thread that has met no item holds `None`.

use super::{
    along::{along, of_vector},
    vectors::{self, unrolled, zeros},
};
use crate::{
    collective::{Block, GridReduction},
    simt,
    spec::{
        custom::{PARTIAL_BYTES, ReductionArgs, ReductionMethod, ReductionTask, SLOTS_OFFSET},
        traversal::{STREAMING_BYTES, THREADS, VECTORS},
    },
};
use bytemuck::Pod;
use core::array;

/// The partial results that a CPU thread keeps side by side, so that the compiler can use vectors.
const LANES: usize = 32;

#[inline(always)]
fn join<P: Pod>(so_far: Option<P>, next: P, merge: &impl Fn(P, P) -> P) -> Option<P> {
    Some(so_far.map_or(next, |so_far| merge(so_far, next)))
}

/// A vector has `N` items, or `ACROSS` if they belong to different results. `single` makes the partial result of one item.
#[inline(always)]
pub unsafe fn reduce<const N: usize, const ACROSS: usize, T: Pod, P: Pod>(
    (input, output): (*const T, *mut P),
    args: &ReductionArgs,
    single: impl Fn(T) -> P,
    merge: impl Fn(P, P) -> P,
) {
    const {
        assert!(
            size_of::<P>() <= PARTIAL_BYTES && align_of::<P>() <= 16,
            "a partial result has up to 32 bytes"
        )
    };
    // Single words leave registers for a third block. On an H200, a sum of short rows then takes 122 us, against 163.
    if const { size_of::<T>() == 4 && size_of::<P>() == 4 } {
        simt::launch_bounds::<THREADS, 3>();
    } else {
        simt::launch_bounds::<THREADS, 2>();
    }
    if !matches!(args.method, ReductionMethod::Whole) {
        return along::<N, ACROSS, T, P>((input, output), args, &single, &merge);
    }
    let counter = args.scratch as *mut u32;
    let slots = counter.wrapping_byte_add(SLOTS_OFFSET).cast();
    let grid = GridReduction::start(Block::linear::<THREADS>(), counter, slots);
    let own = own_share::<N, T, P>(input, args.len as usize, &single, &merge);
    if let Some(total) = grid.finish_present(own, &merge) {
        output.write(total);
    }
}

/// Whole tiles of vectors go round the blocks, and the items after them to the block whose turn is next.
#[inline(always)]
unsafe fn own_share<const N: usize, T: Pod, P: Pod>(
    input: *const T,
    len: usize,
    single: &impl Fn(T) -> P,
    merge: &impl Fn(P, P) -> P,
) -> Option<P> {
    const TILE: usize = THREADS * VECTORS;
    let (thread, whole) = (simt::thread_index() as usize, input.cast::<[T; N]>());
    let (is_aligned, streams) =
        (vectors::suits::<[T; N]>(input as usize), len * size_of::<T>() >= STREAMING_BYTES);
    let (mut own, mut tile) = (None, simt::block_index()[0] as usize * TILE);
    while tile + TILE <= len / N {
        let at = |v: usize| whole.add(tile + v * THREADS + thread);
        let mut of_tile = None;
        if is_aligned {
            let mut loaded = [zeros::<T, N>(); VECTORS];
            unrolled!(v < VECTORS, loaded[v] = vectors::read_streaming(at(v), streams));
            unrolled!(v < VECTORS, of_tile = join(of_tile, of_vector(&loaded[v], single, merge), merge));
        } else {
            // The same merges in the same order.
            for v in 0..VECTORS {
                let items = (0..N).map(|i| single(at(v).cast::<T>().add(i).read()));
                of_tile = items.reduce(merge).and_then(|of_vector| join(of_tile, of_vector, merge));
            }
        }
        own = of_tile.and_then(|of_tile| join(own, of_tile, merge));
        tile += simt::grid_size() as usize * TILE;
    }
    for index in (tile * N + thread..len.min((tile + TILE) * N)).step_by(THREADS) {
        own = join(own, single(input.add(index).read()), merge);
    }
    own
}

#[inline(always)]
pub unsafe fn reduce_on_cpu<T: Pod, P: Pod>(
    (input, output): (*const T, *mut P),
    task: &ReductionTask,
    single: impl Fn(T) -> P,
    merge: impl Fn(P, P) -> P,
) {
    if task.of_partials != 0 {
        reduce_rows((input.cast::<P>(), output), task, |partial| partial, merge)
    } else {
        reduce_rows((input, output), task, single, merge)
    }
}

/// Both loops read memory in order, and can be vectorised: along the reduced axis if that is innermost, and else across it.
#[inline(always)]
unsafe fn reduce_rows<T: Pod, P: Pod>(
    (input, output): (*const T, *mut P),
    &ReductionTask { rows, len, columns, pitch, row_strides, .. }: &ReductionTask,
    single: impl Fn(T) -> P,
    merge: impl Fn(P, P) -> P,
) {
    for row in 0..rows {
        let (input, output) = (input.add(row * row_strides[0]), output.add(row * row_strides[1]));
        let partial = |index: usize| single(input.add(index).read_unaligned());
        if pitch == 1 {
            output.write_unaligned(fold(len, partial, &merge));
            continue;
        }
        for column in 0..columns {
            output.add(column).write_unaligned(partial(column));
        }
        for line in 1..len {
            for column in 0..columns {
                let so_far = output.add(column);
                so_far.write_unaligned(merge(so_far.read_unaligned(), partial(line * pitch + column)));
            }
        }
    }
}

/// Merges the partial results of `len` indices, at least one.
#[inline(always)]
fn fold<P: Pod>(len: usize, partial: impl Fn(usize) -> P, merge: impl Fn(P, P) -> P) -> P {
    let (mut total, mut done) = (partial(0), 1);
    if len >= 2 * LANES {
        let mut lanes: [P; LANES] = array::from_fn(&partial);
        for chunk in 1..len / LANES {
            for lane in 0..LANES {
                lanes[lane] = merge(lanes[lane], partial(chunk * LANES + lane));
            }
        }
        (total, done) = (lanes[1..].iter().copied().fold(lanes[0], &merge), len - len % LANES);
    }
    for index in done..len {
        total = merge(total, partial(index));
    }
    total
}
