//! Resizes on the CPU.
//!
//! A pass down the columns is vector code as it stands. A pass along the rows transposes 32 of them, and is then the same.

mod passes;
mod plan;

pub use plan::Plan;
