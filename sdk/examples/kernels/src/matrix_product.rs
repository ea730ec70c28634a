//! The product of two matrices, tile by tile through shared memory.
//!
//! The code outside the closures is the same for the whole block, and each closure is what one thread does. ironwarp puts
//! in the barriers: these kernels have two for each tile, as in CUDA C.

use ironwarp_kernel::{Array, Block, Float, Shared, Tile, block, f16, unroll};

/// The textbook kernel: a block of 16x16 threads makes 16x16 outputs.
#[block(shape = [a[0], b[1]], cost = 20_000, T = [f16, f32])]
pub fn tiled_product<T: Float>(
    block: Block<256>,
    a: Array<T, 2>,
    b: Array<T, 2>,
    mut left: Shared<f32, 16, 16>,
    mut right: Shared<f32, 16, 16>,
    out: Tile<T, 16, 16>,
) {
    let ([top, start], depth) = (out.origin(), a.shape()[1]);
    assert!(depth == b.shape()[0], "the matrices' inner sizes differ");
    let mut sums = block.each(|_| 0.0_f32);
    for step in 0..depth.div_ceil(16) {
        // Each thread loads one item of each tile. Items beyond a matrix's edge count as zero.
        block.fill(&mut left, |_, [y, x]| a.get_or([top + y, 16 * step + x], T::ZERO).to_f32());
        block.fill(&mut right, |_, [y, x]| b.get_or([16 * step + y, start + x], T::ZERO).to_f32());
        // After the barrier, any thread may read any item.
        let (left, right) = (block.share(&mut left), block.share(&mut right));
        block.update(&mut sums, |thread, sum| {
            let [y, x] = thread.position::<16>();
            for k in 0..16 {
                *sum = left[[y, k]].mul_add(right[[k, x]], *sum);
            }
        });
    }
    block.store(out, |thread| T::from_f32(sums[thread]));
}

/// Register tiling: each thread keeps a patch of 8x4 sums, so 12 reads of shared memory feed 32 multiply-adds.
#[block(shape = [a[0], b[1]], cost = 200_000, resident = 2, T = [f16, f32])]
pub fn register_tiled_product<T: Float>(
    block: Block<256>,
    a: Array<T, 2>,
    b: Array<T, 2>,
    mut left: Shared<T, 128, 16>,
    mut right: Shared<T, 16, 64>,
    out: Tile<T, 128, 64>,
) {
    let ([top, start], depth) = (out.origin(), a.shape()[1]);
    assert!(depth == b.shape()[0], "the matrices' inner sizes differ");
    let mut sums = block.each(|_| [[0.0_f32; 4]; 8]);
    for step in 0..depth.div_ceil(16) {
        // The same as `fill` with `get_or`, with less index arithmetic.
        block.copy(&mut left, a, [top, 16 * step], T::ZERO);
        block.copy(&mut right, b, [16 * step, start], T::ZERO);
        let (left, right) = (block.share(&mut left), block.share(&mut right));
        block.update(&mut sums, |thread, patch| {
            let [y, x] = thread.position::<16>();
            // CUDA C's `#pragma unroll`.
            unroll::<16>(|k| {
                for (i, row) in patch.iter_mut().enumerate() {
                    for (j, sum) in row.iter_mut().enumerate() {
                        *sum = left[[8 * y + i, k]].to_f32().mul_add(right[[k, 4 * x + j]].to_f32(), *sum);
                    }
                }
            });
        });
    }
    block.store_patches(out, |thread| sums[thread].map(|row| row.map(T::from_f32)));
}
