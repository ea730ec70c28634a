//! A folder for each operation, which holds all of it. docs/architecture.md says how to add one.

mod checks;
mod copy;
pub mod custom;
mod elementwise;
pub mod filter;
mod histogram;
pub mod reduce;
