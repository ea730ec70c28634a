//! NumPy's `.npy` and `.npz` files.

mod archive;
mod array;
mod header;

pub use {
    archive::read_archive,
    array::{NpyLayout, header_for},
};
