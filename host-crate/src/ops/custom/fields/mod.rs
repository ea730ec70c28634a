//! `#[stencil]` on a function of `Window`s: any number of fields and results, along one to three axes.
//!
//! ```text
//! operation.rs   checks the shapes, and gives every operand four axes: the batch, z, y and x
//! slabs.rs       streams host operands through a GPU, each slab with its halo
//! sweep.rs       the launches and the CPU's tasks, for operands that the device can reach
//! tiling.rs      the shape of a block, and the positions of each thread
//! cuboid.rs      divides the positions among slabs, launches or tasks
//! ```

mod cuboid;
mod operation;
mod slabs;
mod sweep;
mod tiling;

pub use operation::Fields;
