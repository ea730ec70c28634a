//! What the type checker and the borrow checker refuse on the tensor cores.

use core::cell::Cell;
use ironwarp_kernel::{
    Array, Block, PerThread, Tile, f16,
    mma::{Accumulator, FragmentA, FragmentB, PerWarp, Stages, Warp},
};

type Sums = Accumulator<16, 16>;
type Ring<'a> = Stages<'a, f16, 16, 16, 2>;

// A warp cannot diverge.

pub fn multiplies_for_one_item(warp: Warp, sums: Sums, a: FragmentA<f16, 16>, b: FragmentB<f16, 16>) {
    sums.map(warp, |_, sum| (sum > 0.0).then(|| { sums }.multiply_add(warp, a, b)).map_or(sum, |()| 0.0)); //~ `*const ()` cannot be shared
}

pub fn loads_in_one_thread(block: Block<32>, warp: Warp, a: Array<f16, 2>) {
    block.each(|thread| warp.load_a::<f16, 16, _>(&a, [thread.index(), 0])); //~ `*const ()` cannot be shared
}

pub fn keeps_a_warp(block: Block<32>) {
    block.each_warp(|warp| warp); //~ `*const ()` cannot be sent
}

pub fn makes_a_warp() -> Warp {
    Warp::default() //~ E0599
}

pub fn reads_the_lane(warp: Warp) -> u32 {
    warp.lane //~ E0616
}

pub fn reads_a_value_of_a_thread(block: Block<32>, values: PerThread<u32>) {
    block.each_warp(|warp| values[warp]); //~ E0308
}

// A lane's items cannot steer its warp.

pub fn assigns_an_item_to_a_capture(warp: Warp, sums: Sums) {
    let mut leak = 0.0;
    sums.map(warp, |_, sum| core::mem::replace(&mut leak, sum)); //~ E0596
}

pub fn sets_a_cell_to_an_item(warp: Warp, sums: Sums) {
    let leak = Cell::new(0.0);
    sums.map(warp, |_, sum| leak.replace(sum)); //~ `Cell<f32>` cannot be shared
}

pub fn leaks_from_an_epilogue(block: Block<32>, sums: PerWarp<Sums>, out: Tile<f32, 16, 16>) {
    let leak = Cell::new(0.0);
    block.store_fragments(out, &sums, |_, sum| leak.replace(sum)); //~ `Cell<f32>` cannot be shared
}

pub fn compares_fragments(a: FragmentA<f16, 16>, b: FragmentA<f16, 16>) -> bool {
    a == b //~ E0369
}

pub fn prints_sums(sums: &Sums) -> &dyn core::fmt::Debug {
    sums //~ doesn't implement `Debug`
}

pub fn casts_sums(block: Block<32>, sums: Sums) {
    block.reduce(|_| sums, |a, _| a); //~ Pod` is not satisfied
}

// A warp cannot reach a barrier, or steer its block.

pub fn waits_in_one_warp(block: Block<64>) {
    block.each_warp(|warp| (warp.index() == 0).then(|| block.reduce(|_| 1, |a, b| a + b))); //~ cannot be shared
}

pub fn sets_a_cell_to_a_warps_index(block: Block<64>) {
    let leak = Cell::new(0);
    block.each_warp(|warp| leak.set(warp.index())); //~ `Cell<usize>` cannot be shared
}

pub fn reads_a_value_without_a_warp(values: PerWarp<u32>) -> u32 {
    values[0] //~ E0308
}

// A copy cannot be read early or late, or be overwritten.

pub fn loads_from_the_ring(warp: Warp, ring: Ring) {
    warp.load_a::<f16, 16, _>(&ring, [0, 0]); //~ cannot load a fragment
}

pub fn loads_from_pending_copies(warp: Warp, mut ring: Ring, a: Array<f16, 2>) {
    warp.load_a::<f16, 16, _>(&ring.down(a, [0, 0]), [0, 0]); //~ cannot load a fragment
}

pub fn takes_tiles_without_waiting<C: ironwarp_kernel::mma::Copies<2>>(copies: C) -> C::Tiles {
    copies.tiles(0) //~ E0133
}

pub fn keeps_a_tile(block: Block<32>, mut ring: Ring, a: Array<f16, 2>) {
    let mut kept = None;
    block.pipeline(2, ring.down(a, [0, 0]), |_, tile| kept = Some(tile)); //~ E0521
}

pub fn copies_a_tile(block: Block<32>, mut ring: Ring, a: Array<f16, 2>) {
    let mut kept = None;
    block.pipeline(2, ring.down(a, [0, 0]), |_, tile| kept = Some(*tile)); //~ E0507
}

pub fn copies_twice_into_one_ring(block: Block<32>, mut ring: Ring, a: Array<f16, 2>) {
    block.pipeline(2, (ring.down(a, [0, 0]), ring.across(a, [0, 0])), |_, _| ()); //~ E0499
}

pub fn overwrites_a_ring_in_use(block: Block<32>, mut ring: Ring, a: Array<f16, 2>) {
    block.pipeline(2, ring.down(a, [0, 0]), |_, _| block.pipeline(1, ring.down(a, [0, 0]), |_, _| ())); //~ E0499
}

pub fn waits_for_the_wrong_stage(
    block: Block<32>,
    mut two: Ring,
    mut three: Stages<f16, 16, 16, 3>,
    a: Array<f16, 2>,
) {
    block.pipeline(2, (two.down(a, [0, 0]), three.down(a, [0, 0])), |_, _| ()); //~ a pipeline cannot copy
}
