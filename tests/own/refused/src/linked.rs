//! What the link step refuses. Its errors name the kernel.

use alloc::boxed::Box;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use ironwarp_kernel::{AtomicF32, Atomics, Block, Coordinate, Tile, block, cuda_std::thread};

extern crate alloc;

/// Has a barrier or none, as `choice` says.
fn branch(block: Block<64>, choice: usize, out: Tile<u32, 64>) {
    let total = if choice % 32 == 0 { block.reduce(|_| 1, |a, b| a + b) } else { 0 };
    block.store(out, |_| total);
}

#[block] //~ `leaks_through_a_local_atomic` uses an atomic
pub fn leaks_through_a_local_atomic(block: Block<64>, out: Tile<u32, 64>) {
    let leak = AtomicUsize::new(0);
    block.each(|thread| leak.store(thread.index(), Relaxed));
    branch(block, leak.into_inner(), out);
}

#[block] //~ `leaks_through_an_atomic_float` uses an atomic
pub fn leaks_through_an_atomic_float(block: Block<64>, out: Tile<u32, 64>) {
    let leak = AtomicF32::new(0.0);
    block.each(|thread| leak.fetch_add(thread.index() as f32));
    block.store(out, |_| 0);
}

static TICKETS: AtomicUsize = AtomicUsize::new(0);

#[block] //~ `reads_a_static` uses an atomic
pub fn reads_a_static(block: Block<64>, out: Tile<u32, 64>) {
    branch(block, TICKETS.load(Relaxed), out);
}

#[block] //~ `branches_on_an_address` uses the heap
pub fn branches_on_an_address(block: Block<64>, out: Tile<u32, 64>) {
    branch(block, (&raw const *Box::new(0_u8)).addr(), out);
}

/// Every thread folds the warps' totals, and must get the same result.
#[block] //~ `combines_with_an_address` uses the heap
pub fn combines_with_an_address(block: Block<64>, out: Tile<u32, 64>) {
    branch(block, block.reduce(|_| 0, |_, _| (&raw const *Box::new(0_u8)).addr()), out);
}

#[block] //~ `branches_on_the_thread` uses a thread's or block's index
pub fn branches_on_the_thread(block: Block<64>, out: Tile<u32, 64>) {
    branch(block, thread::thread_idx_x() as usize, out);
}

#[block] //~ `waits_in_one_thread` uses a barrier
pub fn waits_in_one_thread(block: Block<64>, out: Tile<u32, 64>) {
    let wait: fn() = thread::sync_threads;
    block.store(out, |thread| (thread.index() == 0).then(wait).map_or(0, |()| 1));
}

struct Waits;

impl Drop for Waits {
    fn drop(&mut self) {
        thread::sync_threads();
    }
}

#[block] //~ `waits_in_a_drop` uses a barrier
pub fn waits_in_a_drop(block: Block<64>, out: Tile<u32, 64>) {
    block.store(out, |thread| (thread.index() == 0).then(|| Waits).map_or(0, |_| 1));
}

#[derive(Clone, Copy)]
struct Ticket;

impl Coordinate for Ticket {
    fn to_usize(self) -> usize {
        TICKETS.fetch_add(1, Relaxed)
    }
}

#[block] //~ `hides_in_a_coordinate` uses an atomic
pub fn hides_in_a_coordinate(block: Block<64>, bins: Atomics<u32, 1>) {
    block.each(|thread| bins.add(thread, [Ticket], 1));
}

#[block] //~ `hides_in_an_update` uses an atomic
pub fn hides_in_an_update(block: Block<64>, bins: Atomics<u64, 1>) {
    block.each(|thread| bins.update(thread, [0], |old| TICKETS.swap(old as usize, Relaxed) as u64));
}

/// A thread may allocate, and block-uniform code may panic with a message.
#[block]
pub fn is_accepted(block: Block<64>, out: Tile<u32, 64>) {
    assert!(block.index()[0] < 9, "block {:?} of {}", block.index(), 9.0);
    block.store(out, |thread| alloc::vec![1_u32; thread.index()].iter().sum());
}

#[block] //~ `branches_a_warp_on_an_address` uses the heap
pub fn branches_a_warp_on_an_address(block: Block<32>, out: Tile<u32, 32>) {
    block.each_warp(|_| (&raw const *Box::new(0_u8)).addr());
    block.store(out, |_| 0);
}

#[block] //~ `leaks_a_sum_through_an_atomic` uses an atomic
pub fn leaks_a_sum_through_an_atomic(block: Block<32>, out: Tile<u32, 32>) {
    let leak = AtomicF32::new(0.0);
    block.each_warp(|warp| warp.zeros::<16, 16>().map(warp, |_, sum| leak.fetch_add(sum)));
    block.store(out, |_| 0);
}
