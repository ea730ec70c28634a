//! Resizing, with Pillow's weights. Results of `u8` equal Pillow's exactly.
//!
//! A [`Resizer`] and a source's shape give a `Mapping` for each axis. A mapping gives the `AxisWeights` of any range of
//! outputs, and `cpu` or `gpu` applies those in two separable passes.

mod batch;
mod cpu;
mod declaration;
mod description;
mod fit;
mod gpu;
mod mapping;
mod methods;
mod missing;
mod operation;
mod spec;

pub use description::{Crop, Edges, PassOrder, Resize, Resizer};

pub(super) use declaration::{RESIZE, RESIZE_BATCH};
