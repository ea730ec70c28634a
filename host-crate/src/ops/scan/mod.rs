//! Prefix sums along an axis (`cumsum`).

mod cpu;
mod declaration;
mod gpu;
mod lines;
mod methods;
mod operation;
mod spec;

pub(super) use declaration::CUMSUM;
