//! Resizes on a GPU. One launch does both passes, and keeps the intermediate in shared memory.

mod plan;
mod table;
mod tiles;

pub use plan::{ResizeGpuPlan, is_one_segment, launch_batch};
