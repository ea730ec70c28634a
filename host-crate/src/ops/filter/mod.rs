//! Blur and convolution.
//!
//! A [`Filter`] describes one. It is fitted to the size of the images, its `accuracy` decides the arithmetic, and
//! `cpu` or `gpu` runs it. Filters `along` any axes, the `planes` of a [`Stencil`] and `sharpen` are made of such filters,
//! with `temporaries` between them.

mod accuracy;
mod along;
mod cpu;
mod declaration;
mod description;
mod fit;
mod gaussian;
mod gpu;
mod inspect;
mod methods;
mod missing;
mod operation;
mod planes;
mod properties;
mod request;
mod run;
mod sharpen;
mod spec;
mod stencil;
mod taps;
mod temporaries;
mod volume;
mod weights;

pub use {
    description::Filter,
    gaussian::{Gaussian, Like},
    request::FilterCandidate,
    stencil::Stencil,
    taps::Taps,
};

pub(super) use declaration::{BLUR, BLUR_EACH, CONVOLVE, CORRELATE, SEPARABLE, SHARPEN};
