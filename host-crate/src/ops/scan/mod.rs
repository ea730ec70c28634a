//! Prefix sums along an axis (`cumsum`).

mod cpu;
mod gpu;
mod lines;
mod methods;
mod operation;
mod spec;
