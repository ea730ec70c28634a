//! Moves tensors onto a device and off it. The copying itself is the executor's.

mod declaration;
mod tensors;
#[cfg(feature = "image")]
mod to_image;
#[cfg(feature = "ndarray")]
mod to_ndarray;

pub(super) use declaration::{PASTE, RESHAPE, VIEW};
