//! Merges all the items of an array, in one launch.
//!
//! Each block takes a ticket as it starts, and posts its result in its own mailboxes. The block with the last ticket
//! knows that all others are running or done, so it can wait for them. Which thread merges what depends only on the
//! length and the grid, so the result is the same each time.
//!
//! The user gives no neutral value, so a thread that has met no item holds `None`.

use super::vectors::{self, get, unrolled, zeros};
use crate::{
    mailbox::Mailbox,
    simt::{self, Global, WARP},
    spec::{
        custom::{MAILBOXES_OFFSET, PARTIAL_BYTES, ReductionArgs},
        traversal::{STREAMING_BYTES, THREADS, VECTORS},
    },
    warp,
};
use bytemuck::Pod;

type Words = [u64; PARTIAL_BYTES / 8];

#[inline(always)]
fn join<P: Pod>(so_far: Option<P>, next: P, merge: &impl Fn(P, P) -> P) -> Option<P> {
    Some(so_far.map_or(next, |so_far| merge(so_far, next)))
}

/// A vector has `N` items. `single` makes the partial result of one.
#[inline(always)]
pub unsafe fn reduce<const N: usize, T: Pod, P: Pod>(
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
    simt::launch_bounds::<THREADS, 2>();
    let (thread, block, blocks) =
        (simt::thread_index() as usize, simt::block_index()[0] as usize, simt::grid_size() as usize);
    let scratch = Global::new(args.scratch as *const u32);
    let ticket = if thread == 0 && blocks > 1 { scratch.take_ticket(blocks as u32 - 1) } else { 0 };

    let own = own_share::<N, T, P>(input, args.len as usize, &single, &merge);
    let is_last = simt::shared![u32; 1];
    if thread == 0 {
        is_last.write((ticket == blocks as u32 - 1).into());
    }
    let mut total = merge_block(own, &merge);
    if blocks > 1 {
        let first = scratch.skip(MAILBOXES_OFFSET as i64).cast::<u64>();
        let mailbox = |block: usize, word: usize| Mailbox::new(first.at(2 * word * blocks + block), blocks);
        let used_words = 0..size_of::<P>().div_ceil(8);
        if thread == 0 {
            let mut words = Words::default();
            words.as_mut_ptr().cast::<P>().write_unaligned(total);
            used_words.clone().for_each(|word| mailbox(block, word).post(words[word]));
        }
        if is_last.read() == 0 {
            return;
        }
        simt::sync_block();
        let mut own = None;
        for other in (thread..blocks).step_by(THREADS) {
            let mut words = Words::default();
            for word in used_words.clone() {
                words[word] = loop {
                    if let (value, true) = mailbox(other, word).look() {
                        break value;
                    }
                };
                mailbox(other, word).clear();
            }
            own = join(own, words.as_ptr().cast::<P>().read_unaligned(), &merge);
        }
        total = merge_block(own, &merge);
    }
    if thread == 0 {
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
            unrolled!(v < VECTORS, {
                let mut of_vector = single(get(&loaded[v][0]));
                unrolled!(i < N - 1, of_vector = merge(of_vector, single(get(&loaded[v][i + 1]))));
                of_tile = join(of_tile, of_vector, merge);
            });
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

/// The threads that have a value are the block's first, and there is at least one. Thread 0 gets the result.
#[inline(always)]
unsafe fn merge_block<P: Pod>(own: Option<P>, merge: &impl Fn(P, P) -> P) -> P {
    let (lane, warp) = (simt::thread_index() as usize % WARP, simt::thread_index() as usize / WARP);
    let (totals, are_there) = (totals().cast::<P>(), simt::shared![u32; THREADS / WARP]);
    let of_warp = merge_warp(own, merge);
    if lane == 0 {
        totals.add(warp).write(of_warp.unwrap_or(P::zeroed()));
        are_there.at(warp as i32).write(of_warp.is_some().into());
    }
    simt::sync_block();
    let is_there = lane < THREADS / WARP && are_there.at(lane as i32).read() != 0;
    if warp == 0 { merge_warp(is_there.then(|| totals.add(lane).read()), merge) } else { None }
        .unwrap_or(P::zeroed())
}

#[inline(always)]
fn totals() -> *mut u128 {
    simt::shared_array![u128; THREADS / WARP * PARTIAL_BYTES / 16]
}

/// The same for a warp, which may have no value at all.
#[inline(always)]
unsafe fn merge_warp<P: Pod>(own: Option<P>, merge: &impl Fn(P, P) -> P) -> Option<P> {
    let (lane, count) = (simt::thread_index() % WARP as u32, simt::ballot(own.is_some()).count_ones());
    let mut value = own.unwrap_or(P::zeroed());
    for step in 0..WARP.ilog2() {
        let other = warp::shuffle(value, lane ^ 1 << step);
        // Only merges that count are made, since the user's function may panic on others.
        if lane.is_multiple_of(2 << step) && lane + (1 << step) < count {
            value = merge(value, other);
        }
    }
    own.map(|_| value)
}
