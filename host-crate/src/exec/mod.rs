//! The executor: the one piece of code that runs an operation, on either device and on data that lies anywhere.
//!
//! | Kind of operation | Needs | Implements | Runs by |
//! |---|---|---|---|
//! | Banded | Some rows of each input, for some rows of the outputs | [`Operation`] | [`run`], [`run_many`] |
//! | Strided | The elements at one index, or along some axes, at any strides | [`StridedOperation`] | [`run_strided`] |
//! | Whole-array | All its operands at once | [`WholeArrayOperation`] | [`run_whole`] |
//!
//! docs/internals/executor.md says what each kind tells the executor, and which operation to copy.

mod banded;
mod overlap;
mod plans;
mod repack;
mod strided;
#[cfg(test)]
mod tests;
mod tiling;
mod try_array;
mod whole;

pub use {
    banded::{
        Band, BandSize, CpuPlan, GpuPlan, Job, Merge, Operation, PitchedArray, PitchedRows, Split, Summary,
        Writes, produce, run, run_many,
    },
    overlap::{check_apart, check_outputs_apart},
    plans::{Prepared, prepare},
    repack::{Temporary, copy},
    strided::{Chunk, StridedOperation, largest_launch, run_strided},
    tiling::{
        AxisSet, CPU_TILE_ELEMENTS, CpuTile, CpuTiling, GpuTiling, IterationSpace, MOST_INPUTS, OperandId,
        PatchSize, TilePointer,
    },
    whole::{
        OutputLength, ScratchBuffer, ScratchLayout, StagedOperands, Staging, WholeArrayCall,
        WholeArrayOperation, host_slice, host_slice_mut, host_word, produce_whole, run_whole, size_class,
    },
};
