//! Expressions that are given as text.

mod intervals;
mod parsed;
mod parser;
mod tokens;
mod words;

pub use parsed::Formula;
