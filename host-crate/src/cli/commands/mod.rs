//! A file for each command, with its arguments and a `run`.

pub mod add;
pub mod blur;
pub mod calc;
pub mod convolve;
pub mod devices;
pub mod reduce;
