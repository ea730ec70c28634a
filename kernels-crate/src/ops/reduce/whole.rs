//! Any reduction, in one launch.
//!
//! Each block takes a ticket as it starts, and publishes its state in its own slot of the scratch. The block
//! with the last ticket knows that all others are running or done, so it can wait for their slots. The slots are
//! merged in index order, so the result does not depend on which block does it.

use super::{
    merge::merge_block,
    spec::{
        Reduction, ResultKind, State,
        kernels::{ReduceArgs, STATES_OFFSET},
    },
};
use crate::{
    flat::{Mailbox, for_each_element},
    simt::{self, Global, WARP, shared},
    spec::{
        number::Number,
        traversal::{THREADS, VECTORS},
    },
};

/// `N` elements fill 16 bytes.
///
/// # Safety
///
/// The inputs hold `args.len` elements, at least one. The scratch is zero, has a slot for each block, and serves no other
/// launch meanwhile. `out` has room for what is asked.
#[inline(always)]
pub unsafe fn reduce<T: Number, R: Reduction<T>, const N: usize>(
    a: Global<u8>,
    b: Global<u8>,
    out: Global<u8>,
    args: &ReduceArgs,
) {
    simt::launch_bounds::<THREADS, 2>();
    let (warps, is_last) = (shared![u64; 4 * THREADS / WARP], shared![u32; 1]);
    let (thread, block, blocks) =
        (simt::thread_index() as usize, simt::block_index()[0] as usize, simt::grid_size() as usize);
    let (a, len) = (a.cast::<T>(), args.len as usize);

    let scratch = Global::new(args.scratch as *const u32);
    let ticket = if thread == 0 && blocks > 1 { scratch.take_ticket(blocks as u32 - 1) } else { 0 };

    let mut thread_state = R::open(a.at(((block * THREADS * VECTORS + thread) * N).min(len - 1)).read());
    for_each_element::<T, R::ThreadState, N>(
        (a, R::PAIRED.then_some(b.cast())),
        len,
        &mut thread_state,
        |thread_state, a, b, index| R::push(thread_state, a, b, index as u64),
        |thread_state, a, b, index| R::push(thread_state, &[a], &[b], index as u64),
    );
    if thread == 0 {
        is_last.write((ticket == blocks as u32 - 1).into());
    }
    let mut state = merge_block::<T, R, THREADS>(R::close(thread_state), warps);

    if blocks > 1 {
        let slots = scratch.skip(STATES_OFFSET as i64).cast::<u64>();
        let slot = |block: usize, word: usize| Mailbox::new(slots.at(2 * word * blocks + block), blocks);
        if thread == 0 {
            (0..R::WORDS).for_each(|word| slot(block, word).post(state[word]));
        }
        if is_last.read() == 0 {
            return;
        }
        simt::sync_block();
        state = R::EMPTY;
        let mut other = thread;
        while other < blocks {
            let (mut theirs, mut is_ready) = (R::EMPTY, false);
            while !is_ready {
                is_ready = true;
                for word in 0..R::WORDS {
                    let (value, has_come) = slot(other, word).look();
                    (theirs[word], is_ready) = (value, is_ready & has_come);
                }
            }
            (0..R::WORDS).for_each(|word| slot(other, word).clear());
            state = R::merge(state, theirs);
            other += THREADS;
        }
        state = merge_block::<T, R, THREADS>(state, warps);
    }
    if thread == 0 {
        deliver::<T, R>(R::resolve_index(state, args.first, |i| a.at(i as usize).read()), out, args);
    }
}

/// # Safety
///
/// One thread calls this, and `out` has room for what is asked.
#[inline(always)]
unsafe fn deliver<T: Number, R: Reduction<T>>(state: State, out: Global<u8>, args: &ReduceArgs) {
    if args.kind == ResultKind::State {
        for word in 0..state.len() {
            out.cast::<u64>().at(word).write(state[word]);
        }
        return;
    }
    match R::answer(state, args.kind, args.len) {
        Some(bits) if args.kind == ResultKind::Element => out.cast::<T>().write(T::from_word(bits)),
        Some(bits) => out.cast::<u64>().write(bits),
        None => Global::new(args.overflow as *const u32).write(1),
    }
}
