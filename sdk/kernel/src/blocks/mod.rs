//! What a [`block`](macro@crate::block) kernel is written with. docs/block-kernels.md is the reference, and explains why
//! such a kernel cannot race or diverge.
//!
//! The kernel's own code is *block-uniform*: every GPU thread runs it and computes the same values, and the CPU runs it
//! once. Only the closures that it passes to [`Block`] see a thread, and on the CPU each is a loop over the threads.
//!
//! | File | Job |
//! |---|---|
//! | `threads.rs` | A value for each thread |
//! | `shared.rs` | Arrays in shared memory, and reading them |
//! | `tile.rs` | The tile of an output that a block owns |
//! | `stores.rs` | Writing a shared array or a tile, each item by one thread |
//! | `rows.rs` | Vector loads and stores of rows of any length |
//! | `reductions.rs` | Block-wide reductions and scans |
//! | `atomics.rs` | Tables of atomics, in global or shared memory |
//! | `mma/` | Warp-level matrix products on the tensor cores |
//! | `barriers.rs` | Where the barriers go |
//! | `scope.rs` | Tells the link step which rules apply to a closure |

mod atomics;
mod barriers;
pub mod mma;
mod reductions;
mod rows;
mod scope;
mod shared;
mod stores;
mod threads;
mod tile;

pub(crate) use barriers::State;
pub use {
    atomics::{AtomicNumber, Atomics},
    rows::Row,
    shared::{Shared, SharedView},
    stores::Destination,
    threads::{PerThread, Thread},
    tile::Tile,
};

const IS_GPU: bool = cfg!(target_arch = "nvptx64");

/// A thread block of `THREADS` threads: a multiple of 32, up to 1,024.
///
/// It is neither `Send` nor `Sync`, and every closure that sees a thread must be `Sync`. No such closure can therefore
/// reach a barrier.
#[derive(Clone, Copy)]
pub struct Block<'a, const THREADS: usize> {
    pub(crate) state: &'a State,
    pub(crate) index: [usize; 2],
}

impl<const THREADS: usize> Block<'_, THREADS> {
    /// The block's row and column in the grid. A grid of one axis has only column 0.
    #[inline(always)]
    pub fn index(self) -> [usize; 2] {
        self.index
    }
}
