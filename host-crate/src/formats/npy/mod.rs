//! NumPy's `.npy` files.

mod array;
mod header;

pub use array::{read, write};
