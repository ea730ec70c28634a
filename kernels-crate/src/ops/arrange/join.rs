//! Copies many arrays to their places in one result, in a single launch.

use super::spec::{JoinArgs, JoinedPart, THREADS};
use crate::simt::{self, Global, ParamPtr};
use core::{array, mem::offset_of};

/// The kernel, whose unit is `T`.
///
/// # Safety
///
/// No part is empty, and `out` has as many rows as each part.
#[inline(always)]
pub unsafe fn join<T: Copy, const BATCH: usize>(out: Global<u8>, args: ParamPtr<JoinArgs>) {
    simt::launch_bounds::<THREADS, 4>();
    let [block, part, _] = simt::block_index();
    let part = args.field::<JoinedPart>(offset_of!(JoinArgs, parts)).at(part).read();
    let out_width = args.field::<u64>(offset_of!(JoinArgs, out_width)).read();
    let index = |i: usize| (block * BATCH as u32 + i as u32) * THREADS as u32 + simt::thread_index();
    if index(0) >= part.len {
        return;
    }
    // Loads past the end repeat the last unit, so that none needs a branch.
    let from = Global::new(part.address as *const T);
    let units: [T; BATCH] = array::from_fn(|i| from.at(index(i).min(part.len - 1) as usize).read());
    for i in 0..BATCH {
        if index(i) < part.len {
            let row = part.by_width.divide(index(i));
            let column = part.first_column + u64::from(index(i) - row * part.width);
            out.cast::<T>().at((u64::from(row) * out_width + column) as usize).write(units[i]);
        }
    }
}
