//! A kernel for each fault that the simulator finds. The comment on the faulty line has the kernel's name.
//!
//! Each runs as two blocks of 64 threads, on 64 words that have been written and 64 that have not.

use core::sync::atomic::{AtomicU32, Ordering};
use cuda_std::{shared_array, thread, warp::sync_warp};
use ironwarp_kernel::kernel;

fn own() -> usize {
    thread::thread_idx_x() as usize
}

#[kernel]
pub unsafe fn reads_too_far(written: *mut u32, fresh: *mut u32) {
    let next = *written.add(own() + 1); // reads_too_far
    *fresh.add(own()) = next;
}

#[kernel]
pub unsafe fn writes_too_soon(_: *mut u32, fresh: *mut u32) {
    *fresh.add(own()).wrapping_sub(1) = 1; // writes_too_soon
}

#[kernel]
pub unsafe fn misaligns(written: *mut u32, _: *mut u32) {
    *written.add(own()).cast::<u64>() = 1; // misaligns
}

#[kernel]
pub unsafe fn reads_unwritten(written: *mut u32, fresh: *mut u32) {
    let junk = *fresh.add(own()); // reads_unwritten
    *written.add(own()) = junk;
}

#[kernel]
pub unsafe fn overruns_shared(written: *mut u32, _: *mut u32) {
    let shared = shared_array![u32; 64];
    *shared.add(own() + 1) = 1; // overruns_shared
    thread::sync_threads();
    *written.add(own()) = *shared.add(own());
}

#[kernel]
pub unsafe fn reads_unwritten_shared(written: *mut u32, _: *mut u32) {
    let shared = shared_array![u32; 128];
    *shared.add(own()) = *written.add(own());
    thread::sync_threads();
    let junk = *shared.add(own() + 9); // reads_unwritten_shared
    *written.add(own()) = junk;
}

#[kernel]
pub unsafe fn writes_together(written: *mut u32, _: *mut u32) {
    let shared = shared_array![u32; 64];
    *shared.add(own() / 2) = *written.add(own()); // writes_together
    thread::sync_threads();
    *written.add(own()) = *shared.add(own() / 2);
}

#[kernel]
pub unsafe fn waits_for_its_warp_alone(written: *mut u32, _: *mut u32) {
    let shared = shared_array![u32; 64];
    *shared.add(own()) = *written.add(own());
    sync_warp(u32::MAX);
    let theirs = *shared.add(own() % 32); // waits_for_its_warp_alone
    *written.add(own()) = theirs;
}

#[kernel]
pub unsafe fn overwrites_what_others_read(written: *mut u32, _: *mut u32) {
    let shared = shared_array![u32; 64];
    *shared.add(own()) = *written.add(own());
    thread::sync_threads();
    let theirs = *shared.add(own() ^ 1);
    *shared.add(own()) = theirs; // overwrites_what_others_read
    thread::sync_threads();
    *written.add(own()) = *shared.add(own() ^ 2);
}

#[kernel]
pub unsafe fn counts_together(written: *mut u32, _: *mut u32) {
    *written += 1; // counts_together
}

#[kernel]
pub unsafe fn shifts_in_place(written: *mut u32, _: *mut u32) {
    let next = *written.add((own() + 32) % 64); // shifts_in_place
    *written.add(own()) = next;
}

#[kernel]
pub unsafe fn mixes_atomic_and_plain(written: *mut u32, fresh: *mut u32) {
    AtomicU32::from_ptr(written).fetch_add(1, Ordering::Relaxed);
    let count = *written; // mixes_atomic_and_plain
    *fresh.add(own()) = count;
}

#[inline(never)]
fn descend(levels: u32) -> u32 {
    let frame = core::hint::black_box([levels; 8]);
    if levels == 0 { 0 } else { descend(levels - 1) ^ frame[levels as usize % 8] } // recurses_too_deep
}

#[kernel]
pub unsafe fn recurses_too_deep(written: *mut u32, _: *mut u32) {
    *written.add(own()) = descend(*written.add(own()) + 40);
}

#[kernel]
pub unsafe fn has_no_fence(written: *mut u32, fresh: *mut u32) {
    if thread::block_idx_x() == 0 {
        *fresh.add(own()) = 1;
        return;
    }
    let theirs = *fresh.add(own()); // has_no_fence
    *written.add(own()) = theirs;
}

#[kernel]
pub unsafe fn skips_a_barrier(_: *mut u32, _: *mut u32) {
    if own() < 32 {
        thread::sync_threads(); // skips_a_barrier
    }
}

#[kernel]
pub unsafe fn skips_a_shuffle(written: *mut u32, _: *mut u32) {
    if own() != 5 {
        #[cfg(target_arch = "nvptx64")]
        core::arch::asm!("shfl.sync.idx.b32 {0}, {0}, 5, 31, -1;", inout(reg32) * written); // skips_a_shuffle
        *written.add(own()) = 1;
    }
}

#[kernel]
pub unsafe fn waits_for_ever(written: *mut u32, _: *mut u32) {
    while AtomicU32::from_ptr(written).load(Ordering::Relaxed) == 0 {} // waits_for_ever
}
