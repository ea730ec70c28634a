//! The executor: the one piece of code that runs an operation, on either device and on data that lies anywhere.
//!
//! ```text
//! views ──check──> repack what has ──> stacks of rows ──cut──> bands ──┬──> CPU: a band to each task
//!                  awkward strides                                     ├──> GPU, data there: launches
//!                                                                      └──> GPU, host data: upload, launch and
//!                                                                           download, several bands at once
//! ```
//!
//! The CPU also takes host data of which not even the smallest band fits the GPU's free memory.
//!
//! [`Operation`] is what it needs to be told. An operation that takes any strides as they lie is [`StridedOperation`] instead:
//!
//! ```text
//! views ──check──┬──> CPU: tiles, some to each task
//!                └──> GPU: boxes, staged if they are on the host ──> tiles, one to each block
//! ```

mod bands;
mod boxes;
mod on_cpu;
mod on_gpu;
mod operation;
mod overlap;
mod plans;
mod repack;
mod run;
mod stack;
mod walk;
mod walked;

pub use {
    bands::{Band, BandSize, PitchedRows},
    operation::{CpuPlan, GpuPlan, Merge, Operation, Split, Summary, Writes},
    overlap::check_apart,
    plans::{Prepared, prepare},
    repack::{Temporary, copy},
    run::{produce, run},
    stack::{Job, PitchedArray},
    walk::{
        AxisSet, CPU_TILE_ELEMENTS, CpuTile, CpuTiling, GpuTiling, IterationSpace, OperandId, PatchSize,
        TilePointer,
    },
    walked::{Chunk, StridedOperation, run_strided},
};
