//! Resizes on the CPU.
//!
//! The vertical pass vectorises along the rows. The horizontal pass transposes 32 rows at a time, and then uses the
//! same inner loop.

mod passes;
mod plan;

pub use plan::ResizeCpuPlan;
