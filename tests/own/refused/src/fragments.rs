//! What is refused on the tensor cores once the sizes are known.

use ironwarp_kernel::{Block, Shared, Tile, block, f16};

#[block]
pub fn leaves_sums_out(block: Block<32>, out: Tile<f32, 32, 16>) {
    let sums = block.each_warp(|warp| warp.zeros::<16, 16>());
    block.store_fragments(out, &sums, |_, sum| sum); //~ accumulators must cover the destination exactly
}

#[block]
pub fn stores_sums_twice(block: Block<64>, out: Tile<f32, 16, 16>) {
    let sums = block.each_warp(|warp| warp.zeros::<16, 16>());
    block.store_fragments(out, &sums, |_, sum| sum); //~ accumulators must cover the destination exactly
}

#[block]
pub fn has_part_of_a_square(block: Block<32>, out: Tile<f32, 24, 16>) {
    let sums = block.each_warp(|warp| warp.zeros::<24, 16>()); //~ has 16, 32, .. or 128 items
    block.store_fragments(out, &sums, |_, sum| sum);
}

#[block]
pub fn loads_misaligned_rows(block: Block<32>, mut items: Shared<f16, 16, 16, 1>, out: Tile<u32, 32>) {
    block.fill(&mut items, |_, _| f16::ZERO);
    let items = block.share(&mut items);
    block.each_warp(|warp| warp.load_a::<f16, 16, _>(&items, [0, 0])); //~ must be a multiple of 8
    block.store(out, |_| 0);
}
