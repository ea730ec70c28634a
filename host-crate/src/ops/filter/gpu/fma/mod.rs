//! The candidates of the kernel families that use fused multiply-adds (FMA).
//!
//! All but `volume` take and give one type (`u8`, `u16`, `f32` or `f64`) with 1 to 4 channels, and run on sm_75. The
//! kernels of `column` alone cover every such filter.

pub mod column;
pub mod regtile;
pub mod vector;
pub mod volume;
