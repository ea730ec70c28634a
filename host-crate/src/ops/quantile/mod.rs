//! Exact quantiles, without sorting.
//!
//! The two elements between which a quantile lies are found by their ranks' digits, from the highest down. Each pass
//! over the data counts the next digit of the elements that match so far: one pass for `u8`, three for `f32`.

mod cpu;
mod digits;
mod gpu;
mod methods;
mod missing;
mod search;
mod spec;
