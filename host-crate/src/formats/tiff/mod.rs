//! TIFF, as instruments write it. docs/formats.md says what becomes of each tag.
//!
//! ```text
//! directory ──page──> layout ──codecs, samples──> stored values ──colour──> series ──descriptions──> named axes
//! ```

mod codecs;
mod colour;
mod compression;
mod descriptions;
mod ome;
mod page;
mod read;
mod samples;
mod stack;
mod tags;
mod write;

pub use {read::read, tags::meanings, write::write};
