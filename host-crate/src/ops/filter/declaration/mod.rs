//! The linear filters, for every interface.

mod any_axes;
mod blur;
mod convolve;
mod cost;
mod images;

pub use {
    any_axes::{CORRELATE, SEPARABLE},
    blur::{BLUR, BLUR_EACH, SHARPEN},
    convolve::CONVOLVE,
};
