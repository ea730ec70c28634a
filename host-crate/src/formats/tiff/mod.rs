//! TIFF, as instruments write it. docs/formats.md says what becomes of each tag.
//!
//! ```text
//! directory ──page──> layout ──codecs, samples──> stored values ──colour──> series ──stack──> named axes
//! ```

mod codecs;
mod colour;
mod ome;
mod page;
mod read;
mod samples;
mod stack;
mod tags;
mod write;

pub use {read::read, tags::meanings, write::write};
