//! What the host and the reduction kernels must agree on. Each reduction is written once, for every device.

mod extreme;
mod finish;
pub mod kernels;
mod moments;
mod partial;
mod reduction;
mod total;

pub use {
    extreme::{Max, Min},
    finish::Finish,
    moments::Var,
    partial::{Order, Partial, Run, Words},
    reduction::{Ask, Reduction, State},
    total::{Dot, Sum},
};
