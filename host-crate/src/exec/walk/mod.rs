//! Plans how a device walks operands that have one shape and any strides.
//!
//! ```text
//! views ──> a space: sorted and merged axes ──┬──> a tiling, for a GPU's blocks and threads
//!                                             └──> sheets, for the CPU's cache
//! ```

mod sheets;
mod space;
mod tiling;

pub use {
    sheets::{Cells, SHEET_ELEMENTS, Sheet, Sheets},
    space::{AxisSet, OperandId, Space},
    tiling::{PatchSize, Tiling},
};
