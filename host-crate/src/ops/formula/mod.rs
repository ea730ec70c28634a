//! Expressions that are given as text.

mod declaration;
mod intervals;
mod parsed;
mod parser;
mod tokens;
mod words;

pub use parsed::Formula;

pub(super) use declaration::CALC;
