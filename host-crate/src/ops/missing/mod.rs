//! Operations on data with missing samples, composed of the ordinary operations.
//!
//! ```text
//! source ──decode──> floats, NaN where missing ──operation──> floats, NaN where missing ──encode──> result
//! ```
//!
//! A weighted mean of the valid samples alone is a normalised convolution: the filter of the samples with zeros in the
//! holes, divided by the filter of a mask that is 1 where a sample is valid.

mod driver;
mod linear;
mod marker;
mod reductions;
mod resize;
mod windows;

pub use marker::Missing;
