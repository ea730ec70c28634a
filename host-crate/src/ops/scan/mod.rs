//! Prefix sums along an axis (`cumsum`).

mod cpu;
mod declaration;
mod gpu;
mod lines;
mod methods;
mod operation;
pub(super) mod spec;
mod tree;

pub(super) use {declaration::CUMSUM, tree::LookBackTree};
