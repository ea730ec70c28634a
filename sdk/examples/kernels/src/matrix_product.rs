//! The product of two matrices, tile by tile through shared memory.
//!
//! The code outside the closures is the same for the whole block, and each closure is what one thread does. ironwarp puts
//! in the barriers: these kernels have two for each tile, as in CUDA C.

use ironwarp_kernel::{Array, Block, Float, Shared, Tile, block, f16, mma::Stages, unroll};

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

/// On the tensor cores: 2x2 warps make 128x128 outputs. Each warp keeps 64x64 sums of `f32` in its registers.
#[block(shape = [a[0], b[1]], cost = 200_000, resident = 2)]
pub fn tensor_core_product(
    block: Block<128>,
    a: Array<f16, 2>,
    b: Array<f16, 2>,
    mut left: Stages<f16, 128, 32, 3>,
    mut right: Stages<f16, 32, 128, 3>,
    out: Tile<f16, 128, 128>,
) {
    let ([top, start], depth) = (out.origin(), a.shape()[1]);
    assert!(depth == b.shape()[0], "the matrices' inner sizes differ");
    // `pipelined` lets a warp load its next fragments while it multiplies the last ones.
    let mut sums = block.each_warp(|warp| warp.zeros::<64, 64>().pipelined());
    // While a step multiplies its two tiles, `cp.async` copies those of the next two steps.
    let copies = (left.across(a, [top, 0]), right.down(b, [0, start]));
    block.pipeline(depth.div_ceil(32), copies, |_, (left, right)| {
        block.update_warps(&mut sums, |warp, sums| {
            let [y, x] = warp.position::<2>();
            unroll::<2>(|k| {
                let a = warp.load_a(left, [64 * y, 16 * k]);
                let b = warp.load_b(right, [16 * k, 64 * x]);
                sums.multiply_add(warp, a, b);
            });
        });
    });
    block.store_fragments(out, &sums, |_, sum| f16::narrow(sum));
}
