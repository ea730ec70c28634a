//! Runs whole-array operations: those that need all their operands at once, such as a sort, a labelling or a codec.
//!
//! ```text
//! views ──check──┬──> GPU: allocate scratch and staging ──> pack, upload ──> launches ──> download, unpack
//!                │          │ out of memory
//!                │          v
//!                └──> CPU: download, pack ──> compute ──> upload, unpack
//! ```
//!
//! An operand that is already contiguous, and in the memory of the processor that does the work, skips these copies.
//!
//! Most operations implement [`WholeArrayOperation`]. One that chooses the processor itself, as a batch of JPEG files does
//! for each file, uses the layer below that, [`WholeArrayCall`].

mod call;
mod host_slices;
mod operation;
mod scratch;

pub use {
    call::{OutputLength, StagedOperands, Staging, WholeArrayCall},
    host_slices::{host_slice, host_slice_mut, host_word},
    operation::{WholeArrayOperation, produce_whole, run_whole},
    scratch::{ScratchBuffer, ScratchLayout, size_class},
};
