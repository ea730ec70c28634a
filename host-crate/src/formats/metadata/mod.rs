//! What files say about their samples.

pub mod exif;
mod fields;
pub mod gdal;
pub mod ifd;
pub mod orientation;
pub mod xml;
pub mod xmp;

pub use fields::{NO_DATA, Palette, Resolution, SeriesMetadata, Shown, Timing, Unit};
