//! TIFF, as instruments write it. docs/formats.md says what becomes of each tag.
//!
//! ```text
//! open:   directories ──page──> layouts ──colour──> headers ──descriptions──> series with named axes
//! frames: directory ──page──> layout ──codecs, samples──> stored values ──colour──> a frame
//! write:  frames ──encoder──> strips, and then headers ──directories──> directories
//! ```

mod codecs;
mod colour;
mod compression;
mod descriptions;
mod directories;
mod encoder;
mod frames;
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

pub use {
    encoder::TiffEncoder,
    geography::{GeoTransform, PixelMap, coordinate_system},
    mask::shown_pixels,
    read::open,
    reduced::reduce_tags,
    resized::{Scaling, has_imagej_unit},
    tags::{NO_DATA, is_georeferenced, meanings, no_data},
    units::{forget_statistics, forget_units},
};
