//! Walks tensors of any strides, a patch to a thread, and runs programs on them. `spec::walk` has the picture.

mod machine;
mod patch;
mod shortcuts;
mod spot;

pub use {
    machine::Machine,
    patch::{Patch, Place, unpack},
    spot::{Seat, Spot, advance},
};
