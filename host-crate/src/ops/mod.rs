//! A folder for each operation, which holds all of it. docs/architecture.md says how to add one.

mod checks;
mod copy;
pub mod custom;
mod elementwise;
pub mod expression;
pub mod filter;
pub mod formula;
mod histogram;
mod overflow;
mod quantile;
pub mod reduce;
mod scan;
