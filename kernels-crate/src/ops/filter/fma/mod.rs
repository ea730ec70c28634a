//! Filters by multiply-adds, for any sample type and any weights. All but `planes` run on any GPU.
//!
//! A thread sums `RUN` adjacent outputs at once, so it reads each input once for all of them.
//! Source coordinates all pass through `Axis::source` or a test that they are inside the image.

pub mod columns;
pub mod float;
pub mod panel;
pub mod planes;
mod samples;
mod slide;
pub mod small;
mod sweep;
pub mod tile;
mod zeros;
