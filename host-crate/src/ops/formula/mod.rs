//! Expressions that are given as text.

mod parser;
mod parsed;
mod tokens;
mod words;

pub use parsed::Formula;
