//! TIFF files of any depth and any number of pages, through the `tiff` crate.

mod patch;
mod read;
mod write;

pub use {read::read, write::write};
