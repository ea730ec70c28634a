//! Medians, minima, maxima and any other rank, of images and volumes.
//!
//! A [`RankFilter`] is one or two `RankStage`s, each of which picks a rank from a [`Footprint`]. `cpu` or `gpu` runs them
//! on a band, and keeps what lies between two stages for that band alone.

mod cpu;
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
