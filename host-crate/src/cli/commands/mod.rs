//! A file for each command, with its arguments and its `run`. Those on images share one.

pub mod add;
pub mod blur;
pub mod calc;
pub mod devices;
pub mod on_images;
pub mod reduce;
