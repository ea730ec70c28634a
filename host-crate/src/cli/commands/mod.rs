//! A file for each command, with its arguments. One on images gives its `step`, and any other has a `run`.

pub mod add;
pub mod bilateral;
pub mod blur;
pub mod calc;
pub mod convolve;
pub mod devices;
pub mod rank;
pub mod reduce;
pub mod resize;
pub mod sharpen;
