//! The kernels that give the type that they take, which is `u8`, `u16`, `f32` or `f64`, and have 1 to 4 channels.
//!
//! Between them they take any filter on any GPU. `kind` chooses among them and lays out their weights, `passes` shapes
//! their launches, and `launch` keeps those short.

mod batch;
mod bytes;
mod kind;
mod launch;
mod matrices;
mod panel;
mod passes;
mod small;

pub use {
    batch::for_each_image,
    bytes::as_bytes,
    launch::{dense, offer},
    matrices::BandMatrices,
    passes::arguments,
};
