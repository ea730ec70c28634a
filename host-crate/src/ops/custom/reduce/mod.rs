//! `#[reduce]`: a user's function of two partial results, along any axes.
//!
//! ```text
//! operation.rs   checks the axes, and brings the operands to the device, piece by piece if they are large
//! passes.rs      reduces a contiguous array, with a pass for each group of adjacent axes
//! pass.rs        what one pass does
//! gpu.rs         a pass's launch
//! cpu.rs         a pass's tasks
//! ```

mod cpu;
mod gpu;
mod operation;
mod pass;
mod passes;

pub use operation::Reduce;
