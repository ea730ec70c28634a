//! A user's own kernels.

mod launch;
mod signature;

pub use launch::{Args, Grid, Kernel, Module};
