//! What operations on data with missing samples share. Each operation's `missing.rs` composes its own from ordinary ones.
//!
//! ```text
//! source ──decode──> floats, NaN where missing ──operation──> floats, NaN where missing ──encode──> result
//! ```
//!
//! A weighted mean of the valid samples alone is a normalised convolution: the filter of the samples with zeros in the
//! holes, divided by the filter of a mask that is 1 where a sample is valid.

mod driver;
mod marker;

pub use marker::Missing;
pub(super) use {
    driver::{ImageOperation, Scratch, run},
    marker::{is_number, zero_filled},
};
