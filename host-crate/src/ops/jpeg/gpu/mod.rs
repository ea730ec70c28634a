//! JPEG on a GPU. `spec/kernels.rs` explains the method, and lists the kernels.

mod decode;
mod encode;
mod pieces;
mod upload;

pub use {
    decode::{DecodeGroup, DecodeStatus, MOST_SYNC_LAUNCHES, USUAL_SYNC_LAUNCHES, group_len},
    encode::{CountedPicture, PendingStream},
};
