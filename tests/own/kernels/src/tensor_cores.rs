//! Block kernels on the tensor cores.

use ironwarp_kernel::{
    Array, Block, Float, Shared, Tile, bf16, block, f16,
    mma::{Half, Stages, Transposed},
};

/// `max(0, inputs * transposed weights + bias)`. A stage's rows are six chunks, and its chunks are no multiple of the threads.
#[block(shape = [inputs[0], weights[0]], T = [f16, bf16])]
pub fn dense_layer<T: Half>(
    block: Block<64>,
    inputs: Array<T, 2>,
    weights: Array<T, 2>,
    bias: &[f32],
    mut left: Stages<T, 32, 48, 2>,
    mut right: Stages<T, 48, 48, 2>,
    out: Tile<f32, 32, 48>,
) {
    let [top, start] = out.origin();
    let mut sums = block.each_warp(|warp| warp.zeros::<16, 48>());
    let copies = (left.across(inputs, [top, 0]), right.across(weights, [start, 0]));
    block.pipeline(inputs.shape()[1].div_ceil(48), copies, |_, (left, right)| {
        block.update_warps(&mut sums, |warp, sums| {
            for k in (0..48).step_by(16) {
                let a = warp.load_a(left, [16 * warp.index(), k]);
                sums.multiply_add(warp, a, warp.load_b(&Transposed(right), [k, 0]));
            }
        });
    });
    block.store_fragments(out, &sums, |[_, x], sum| (sum + bias[start + x]).max(0.0));
}

/// The lower triangle of the product of `a`'s transpose and `a`, with no shared memory. A warp above the diagonal skips its products.
#[block(shape = [a[1], a[1]])]
pub fn lower_gram(block: Block<128>, a: Array<f16, 2>, out: Tile<f32, 64, 32>) {
    let origin = out.origin();
    let sums = block.each_warp(|warp| {
        let [y, x] = warp.position::<2>();
        let (mut sums, [top, left]) = (warp.zeros::<32, 16>(), [origin[0] + 32 * y, origin[1] + 16 * x]);
        if left < top + 32 {
            for k in (0..a.shape()[0]).step_by(16) {
                sums.multiply_add(warp, warp.load_a(&Transposed(&a), [top, k]), warp.load_b(&a, [k, left]));
            }
        }
        sums.map(warp, |[y, x], sum| if left + x <= top + y { sum } else { 0.0 })
    });
    block.store_fragments(out, &sums, |_, sum| sum);
}

/// `(transposed a * b) * c`, where `b` has up to 16 columns for each of `parts`. Each part runs the pipeline again, and
/// passes its product through a shared array.
#[block(shape = [a[1], c[1]])]
#[allow(clippy::too_many_arguments, reason = "three are shared memory")]
pub fn chained_product(
    block: Block<32>,
    a: Array<f16, 2>,
    b: Array<f16, 2>,
    c: Array<f16, 2>,
    mut left: Stages<f16, 16, 16, 4>,
    mut right: Stages<f16, 16, 16, 4>,
    mut middle: Shared<f16, 16, 16, 8>,
    out: Tile<f32, 16, 16>,
) {
    let [top, start] = out.origin();
    let mut sums = block.each_warp(|warp| warp.zeros::<16, 16>());
    for part in (0..b.shape()[1]).step_by(16) {
        let mut inner = block.each_warp(|warp| warp.zeros::<16, 16>().pipelined());
        let copies = (left.down(a, [0, top]), right.down(b, [0, part]));
        block.pipeline(a.shape()[0].div_ceil(16), copies, |_, (left, right)| {
            block.update_warps(&mut inner, |warp, sums| {
                sums.multiply_add(warp, warp.load_a(&Transposed(left), [0, 0]), warp.load_b(right, [0, 0]))
            });
        });
        block.store_fragments(&mut middle, &inner, |_, sum| f16::narrow(sum));
        let middle = block.share(&mut middle);
        block.update_warps(&mut sums, |warp, sums| {
            sums.multiply_add(warp, warp.load_a(&middle, [0, 0]), warp.load_b(&c, [part, start]))
        });
    }
    block.store_fragments(out, &sums, |_, sum| sum);
}

/// Each item is the sum of a column of `a` from row 3 on, weighted by the number of the row's tile. A thread copies more
/// than one batch of chunks, and reads single items.
#[block(shape = [a[1]])]
pub fn staged_columns(
    block: Block<32>,
    a: Array<f16, 2>,
    mut tiles: Stages<f16, 40, 64, 5>,
    out: Tile<f32, 64>,
) {
    let mut sums = block.each(|_| [0.0; 2]);
    block.pipeline(a.shape()[0].div_ceil(40), tiles.down(a, [3, out.origin()[0]]), |step, tile| {
        block.update(&mut sums, |thread, sums| {
            for y in 0..40 {
                *sums =
                    [0, 1].map(|i| sums[i] + (step + 1) as f32 * tile[[y, 2 * thread.index() + i]].widen());
            }
        });
    });
    block.store_patches(out, |thread| sums[thread].map(|sum| [sum]));
}

/// The square of the 16x16 items from `origin` on, in a shared array of 24x32 items whose item is `y - x`.
#[block]
pub fn square_at(
    block: Block<32>,
    #[uniform] origin: [u32; 2],
    mut items: Shared<f16, 24, 32>,
    out: Tile<f32, 16, 16>,
) {
    block.fill(&mut items, |_, [y, x]| f16::narrow(y as f32 - x as f32));
    let (items, origin) = (block.share(&mut items), origin.map(|i| i as usize));
    let sums = block.each_warp(|warp| {
        let mut sums = warp.zeros::<16, 16>();
        sums.multiply_add(warp, warp.load_a(&items, origin), warp.load_b(&items, origin));
        sums
    });
    block.store_fragments(out, &sums, |_, sum| sum);
}
