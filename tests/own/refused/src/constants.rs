//! What is refused once the sizes are known.

use ironwarp_kernel::{Array, Block, Row, Tile, block};

#[block]
pub fn leaves_items_out(block: Block<32>, out: Tile<u32, 64>) {
    block.store(out, |_| 1); //~ must cover the destination exactly
}

#[block]
pub fn has_overlapping_patches(block: Block<64>, out: Tile<u32, 8, 8>) {
    block.store_patches(out, |_| [[1; 2]; 2]); //~ must cover the destination exactly
}

#[block]
pub fn splits_a_group(block: Block<32>, mut out: Row<u32>) {
    block.append(&mut out, |_| [1; 3]); //~ a multiple of 4
}
