//! A file for each command, with its arguments and a `run`.

pub mod add;
pub mod bilateral;
pub mod blur;
pub mod calc;
pub mod convolve;
pub mod devices;
pub mod rank;
pub mod reduce;
pub mod resize;
