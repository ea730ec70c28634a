//! TIFF, as instruments write it. docs/formats.md says what becomes of each tag.
//!
//! ```text
//! directory ──page──> layout ──codecs, samples──> stored values ──colour──> series ──descriptions──> named axes
//! ```

mod codecs;
mod colour;
mod compression;
mod descriptions;
mod geography;
mod mask;
mod ome;
mod page;
mod read;
mod reduced;
mod resized;
mod samples;
mod spaces;
mod stack;
mod tags;
mod units;
mod write;

pub use {
    geography::{GeoTransform, PixelMap, coordinate_system},
    mask::shown_pixels,
    ome::describe_pages,
    read::read,
    reduced::reduce_tags,
    resized::{Scaling, has_imagej_unit},
    tags::{NO_DATA, is_georeferenced, meanings, no_data},
    units::{forget_statistics, forget_units},
    write::write,
};
