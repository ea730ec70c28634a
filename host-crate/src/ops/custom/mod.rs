//! A user's own kernels: raw ones, which are launched as they are, and safe ones, which the executor runs.

mod embedded;
mod item;
mod launch;
mod map;
mod reduce;
mod safe;
mod signature;
mod spec;
mod stencil;
mod types;

pub use {
    embedded::Embedded,
    launch::{Args, Grid, Kernel, Module},
    types::HostType,
};
