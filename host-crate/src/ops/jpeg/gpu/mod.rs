//! JPEG on a GPU. `spec/kernels.rs` has the plan.

mod decode;
mod encode;
mod memory;
mod pieces;
mod staging;

pub use {
    decode::{Ending, MOST_TURNS, USUAL_TURNS, decode, round_len},
    encode::{Emitted, Measured},
};
