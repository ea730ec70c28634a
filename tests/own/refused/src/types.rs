//! What the type checker and the borrow checker refuse.

use core::cell::{Cell, RefCell};
use ironwarp_kernel::{
    AtomicNumber, Atomics, Block, Destination, PerThread, Row, Shared, Thread, Tile, block,
};

// A thread's value cannot reach block-uniform code.

pub fn assigns_to_a_capture(block: Block<32>) {
    let mut leak = 0;
    block.each(|thread| leak = thread.index()); //~ E0594
}

pub fn sets_a_cell(block: Block<32>) {
    let leak = Cell::new(0);
    block.each(|thread| leak.set(thread.index())); //~ `Cell<usize>` cannot be shared
}

pub fn sets_a_ref_cell(block: Block<32>, out: Tile<u32, 32>) {
    let leak = RefCell::new(0);
    block.store(out, |thread| leak.replace(thread.index() as u32)); //~ `RefCell<u32>` cannot be shared
}

pub fn leaks_from_a_reduction(block: Block<32>) {
    let leak = Cell::new(0);
    block.reduce(|thread| thread.index(), |a, _| leak.replace(a)); //~ `Cell<usize>` cannot be shared
}

pub fn reads_a_value_without_a_thread(values: PerThread<u32>) -> u32 {
    values[0] //~ E0308
}

pub fn reads_the_field(values: PerThread<u32>) -> u32 {
    values.own //~ E0616
}

pub fn compares_values(a: PerThread<u32>, b: PerThread<u32>) -> bool {
    a == b //~ E0369
}

pub fn makes_a_thread() -> Thread {
    Thread::default() //~ E0599
}

pub fn reduces_to_a_thread(block: Block<32>) -> Thread {
    block.reduce(|thread| thread, |a, _| a) //~ `Thread: bytemuck::pod::Pod`
}

pub struct Dropped(usize);

impl Drop for Dropped {
    fn drop(&mut self) {}
}

pub fn runs_a_drop_on_a_value(block: Block<32>) {
    block.each(|thread| Dropped(thread.index())); //~ `Dropped: Copy`
}

pub fn reads_an_atomic_without_a_thread(bins: Atomics<u32, 1>) -> u32 {
    bins.add([0], 0) //~ E0061
}

// A closure cannot reach a barrier.

pub fn nests_a_call(block: Block<32>) {
    block.each(|_| block.reduce(|_| 1_u32, |a, b| a + b)); //~ cannot be shared between threads
}

pub fn moves_the_block_in(block: Block<32>) {
    block.each(move |_| block.reduce(|_| 1_u32, |a, b| a + b)); //~ cannot be shared between threads
}

pub fn hides_the_block_in_a_closure(block: Block<32>) {
    let wait: &dyn Fn() -> u32 = &|| block.reduce(|_| 1, |a, b| a + b);
    block.each(|_| wait()); //~ cannot be shared between threads
}

pub fn drops_a_view_in_a_thread(block: Block<32>, list: &mut Shared<u32, 32>) {
    let view = block.share(list);
    block.each(move |_| drop(view)); //~ E0507
}

// A shared array is either written, each item by one thread, or read.

pub fn writes_through_a_view(block: Block<32>, list: &mut Shared<u32, 32>) {
    let mut view = block.share(list);
    view[0] = 1; //~ E0594
}

pub fn overwrites_what_it_reads(block: Block<32>, mut list: Shared<u32, 32>) {
    let view = block.share(&mut list);
    block.store(&mut list, |thread| view[31 - thread.index()]); //~ E0499
}

pub fn keeps_a_view_for_the_next_turn(block: Block<32>, mut list: Shared<u32, 32>) {
    let mut earlier = None;
    loop {
        block.store(&mut list, |_| 1); //~ E0499
        earlier = Some(block.share(&mut list)); //~ E0499
    }
}

pub fn keeps_a_reference_in_a_thread(block: Block<32>, mut list: Shared<u32, 32>) {
    let view = block.share(&mut list);
    let items = block.each(|thread| &view[thread.index()]);
    drop(view); //~ E0505
    block.each(|thread| *items[thread]);
}

pub fn reads_an_array_with_no_view(list: Shared<u32, 32>) -> u32 {
    list[0] //~ E0608
}

pub fn copies_an_array(list: Shared<u32, 32>) -> [Shared<u32, 32>; 2] {
    [list, list] //~ E0382
}

pub fn keeps_the_atomics_of_an_array(block: Block<32>, list: &mut Shared<u32, 32>) {
    block.scatter(list, |_, table| table); //~ E0308
}

pub fn opens_an_array_without_writing_it(array: impl Destination<u32, 32, 1>) {
    array.open(&Default::default()); //~ Default
}

// An output's items are each written once, by their own block.

pub fn stores_a_tile_twice(block: Block<32>, out: Tile<u32, 32>) {
    block.store(out, |_| 1);
    block.fill(out, |_, _| 2); //~ E0382
}

pub fn stores_through_a_reference(block: Block<32>, mut out: Tile<u32, 32>) {
    block.store(&mut out, |_| 1_u32); //~ a block cannot write
}

pub fn reads_a_row(row: Row<u32>) -> u32 {
    row[0] //~ E0608
}

#[block] //~ lifetime may not live long enough
pub fn outlives_its_call(block: Block<32>, out: Tile<'static, u32, 32>) {}

// The user's code cannot run where the link step does not look.

#[derive(Clone, Copy)]
pub struct Mine;

pub fn has_atomics_of_its_own(_: Atomics<Mine, 1>) {} //~ a GPU has no atomics of
