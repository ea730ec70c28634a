//! Exact quantiles by radix selection, without sorting.
//!
//! Each element maps to an unsigned key that sorts as the element does. The keys of the two elements between which a quantile
//! lies are found a digit at a time, from the most significant. Each pass over the data histograms the next digit of the keys
//! that match so far: one pass for `u8`, three for `f32`.

mod cpu;
mod declaration;
mod gpu;
mod histogram;
mod methods;
mod missing;
mod search;
mod spec;

pub(super) use declaration::QUANTILE;
