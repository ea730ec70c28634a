//! Plans how a device walks operands that have one shape and any strides.
//!
//! ```text
//! views ──> a space: sorted and merged axes ──┬──> a tiling, for a GPU's blocks and threads
//!                                             └──> tiles, for the CPU's cache
//! ```

mod cpu_tiling;
mod gpu_tiling;
mod space;

pub use {
    cpu_tiling::{CPU_TILE_ELEMENTS, CpuTile, CpuTiling, TilePointer},
    gpu_tiling::{GpuTiling, PatchSize},
    space::{AxisSet, IterationSpace, OperandId},
};
