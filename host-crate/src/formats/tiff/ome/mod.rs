//! OME-XML, which describes a microscope's stacks: one `Image` for each position, with its planes in any order.
//!
//! Each series carries the description of its own images, and they are joined again when the file is written.

mod edit;
mod read;
mod write;
mod xml;

pub use {
    edit::{projected, resized},
    read::read,
    write::describe_pages,
};
