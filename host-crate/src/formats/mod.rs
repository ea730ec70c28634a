//! Files to arrays and back. Nothing here knows a command.

pub mod array;
mod budget;
mod decode;
mod document;
mod encode;
mod files;
mod fit;
mod format;
mod guard;
pub mod io;
mod jpeg;
mod npy;
mod promises;
mod text;
mod tiff;
mod webp;

pub use {
    document::{Alpha, Document},
    files::{Reading, read, write},
    format::Format,
    text::{Decimal, parse_matrix},
};
