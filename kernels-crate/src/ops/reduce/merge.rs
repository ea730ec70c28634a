//! Merges the states of a block's threads.

use super::spec::{Reduction, State};
use crate::{
    simt::{self, Shared, WARP},
    spec::number::Number,
};

/// Merges the states of the first `lanes` lanes of the warp into lane 0.
///
/// # Safety
///
/// The whole warp calls this together.
#[inline(always)]
unsafe fn merge_warp<T: Number, R: Reduction<T>>(mut state: State, lanes: usize) -> State {
    let lane = simt::thread_index() % WARP as u32;
    for level in 0..5 {
        let distance: u32 = 16 >> level;
        if distance < lanes as u32 {
            let mut other = R::EMPTY;
            for word in 0..R::WORDS {
                other[word] = simt::shuffle_u64(state[word], lane ^ distance);
            }
            state = R::merge(state, other);
        }
    }
    state
}

/// Merges the states of a block of `THREADS` into thread 0.
///
/// # Safety
///
/// The whole block calls this together. `scratch` has a state for each warp, and is in use until the next barrier.
#[inline(always)]
pub unsafe fn merge_block<T: Number, R: Reduction<T>, const THREADS: usize>(
    state: State,
    scratch: Shared<u64>,
) -> State {
    let (thread, warps) = (simt::thread_index() as usize, THREADS / WARP);
    let mut state = merge_warp::<T, R>(state, WARP);
    if thread.is_multiple_of(WARP) {
        for word in 0..R::WORDS {
            scratch.at((word * warps + thread / WARP) as i32).write(state[word]);
        }
    }
    simt::sync_block();
    if thread < WARP {
        for word in 0..R::WORDS {
            state[word] = scratch.at((word * warps + thread % warps) as i32).read();
        }
        state = merge_warp::<T, R>(state, warps);
    }
    state
}
