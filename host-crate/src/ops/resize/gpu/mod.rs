//! Resizes on a GPU, in one launch that keeps what lies between the passes in shared memory.

mod plan;
mod table;
mod tiles;

pub use plan::{Plan, is_one_segment, launch_batch};
