//! Cuts strips into bands, so that the grid fills whole waves of the GPU.

use crate::runtime::Facts;

/// The shared memory that the driver reserves for each thread block.
const RESERVED_SHARED_BYTES: usize = 1024;
/// With more waves than this, the last one's idle slots cost less than the bands' extra halos.
const MOST_WAVES: usize = 8;

/// The thread blocks that the whole GPU holds at once, if registers allow `resident` on a multiprocessor and each takes
/// `shared_bytes`.
pub fn resident_blocks(facts: &Facts, resident: usize, shared_bytes: usize) -> usize {
    let by_shared_memory = facts.shared_per_multiprocessor / (shared_bytes + RESERVED_SHARED_BYTES);
    facts.multiprocessors * resident.min(by_shared_memory).max(1)
}

/// How many of a strip's `steps` one worker, a thread block or a warp, should take.
///
/// There are `strips` strips, and `slots` workers run at once. Each worker spends `overhead` further steps on its halo and
/// prologue. The result minimises the number of waves times the steps of one worker.
pub fn steps_per_worker(steps: usize, strips: usize, slots: usize, overhead: usize) -> usize {
    let choices = (1..=MOST_WAVES).map(|waves| steps.div_ceil((waves * slots / strips).max(1)));
    let time = |each: &usize| (strips * steps.div_ceil(*each)).div_ceil(slots) * (each + overhead);
    choices.min_by_key(time).unwrap_or(steps)
}
