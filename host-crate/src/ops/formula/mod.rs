//! Expressions that are given as text.

mod parsed;
mod parser;
mod tokens;
mod words;

pub use parsed::Formula;
