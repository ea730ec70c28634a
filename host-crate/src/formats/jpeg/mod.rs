//! JPEG files.

pub mod markers;
mod read;
mod write;

pub use {
    read::{cmyk_note, decode_strip, read},
    write::{density, write},
};
