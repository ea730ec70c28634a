//! Resizing, with Pillow's weights and, for `u8`, its bits.
//!
//! A [`Resizer`] is fitted to a source, which gives a `Mapping` for each axis. Those give the `AxisWeights` of any outputs, and
//! `cpu` or `gpu` applies them in two passes.

mod batch;
mod cpu;
mod description;
mod fit;
mod gpu;
mod mapping;
mod methods;
mod missing;
mod operation;
mod spec;

pub use description::{Crop, Edges, PassOrder, Resize, Resizer};
