//! Rank filters of images and volumes: medians, minima, maxima and any other rank.
//!
//! A [`RankFilter`] has one or two stages, each of which selects one rank under a [`Footprint`]. `cpu` or `gpu` runs
//! all the stages on one band at a time, so the intermediate image is only as large as a band.

mod any_axes;
mod cost;
mod cpu;
mod declaration;
mod description;
mod footprint;
mod gpu;
mod masks;
mod methods;
mod missing;
mod operation;
mod spec;
mod stages;

pub use {description::RankFilter, footprint::Footprint};

pub(super) use declaration::{CLOSE, DILATE, ERODE, MEDIAN, OPEN, RANK};
