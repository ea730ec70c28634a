//! What the host and the reduction kernels must agree on. Each reduction is written once, for every device.

mod extreme;
pub mod kernels;
mod moments;
mod reduction;
mod total;

pub use {
    extreme::{Max, Min},
    moments::Var,
    reduction::{Ask, Reduction, State},
    total::{Dot, Sum},
};
