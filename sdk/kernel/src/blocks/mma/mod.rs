//! Warp-level matrix products on the tensor cores, for [`block`](macro@crate::block) kernels: `nvcuda::wmma` in safe Rust.
//! docs/tensor-cores.md is the reference, and explains why a warp cannot diverge or read a copy early.
//!
//! ```
//! use ironwarp_kernel::{Array, Block, Tile, block, f16};
//!
//! #[block(shape = [a[0], b[1]])]
//! pub fn product(block: Block<32>, a: Array<f16, 2>, b: Array<f16, 2>, out: Tile<f32, 16, 16>) {
//!     let [top, left] = out.origin();
//!     let sums = block.each_warp(|warp| {
//!         let mut sums = warp.zeros::<16, 16>();
//!         for k in (0..a.shape()[1]).step_by(16) {
//!             sums.multiply_add(warp, warp.load_a(&a, [top, k]), warp.load_b(&b, [k, left]));
//!         }
//!         sums
//!     });
//!     block.store_fragments(out, &sums, |_, sum| sum);
//! }
//! ```

// | File | Job |
// |---|---|
// | `warps.rs` | Closures that run once for each warp, and a value for each warp |
// | `matrix.rs` | What fragments are loaded from |
// | `fragments.rs` | Fragments and accumulators: loads, products and stores |
// | `gpu.rs`, `cpu.rs` | How each device holds and multiplies them |
// | `pipeline.rs` | Asynchronous copies of tiles into shared memory |
// | `instructions.rs` | The PTX instructions that ironwarp's own kernels do not use |

#[cfg(not(target_arch = "nvptx64"))]
mod cpu;
mod fragments;
#[cfg_attr(not(target_arch = "nvptx64"), allow(dead_code, reason = "it is compiled only to be checked"))]
mod gpu;
#[cfg_attr(not(target_arch = "nvptx64"), allow(unused, unreachable_code, clippy::if_same_then_else))]
mod instructions;
mod matrix;
mod pipeline;
mod warps;

#[cfg(not(target_arch = "nvptx64"))]
use cpu as device;
#[cfg(target_arch = "nvptx64")]
use gpu as device;

pub use {
    fragments::{Accumulator, FragmentA, FragmentB, Pipelined, Sums},
    matrix::{Half, Matrix, Transposed},
    pipeline::{Copies, StagedTile, Stages, TileCopies},
    warps::{PerWarp, Warp},
};

/// The depth of one product, and the unit of a fragment's other sides.
const SIDE: usize = 16;

/// The items in 16 bytes: a row of `ldmatrix`'s 8x8 matrices, and the widest `cp.async`.
const CHUNK: usize = 8;
