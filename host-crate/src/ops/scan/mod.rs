//! Running sums along an axis.

mod cpu;
mod gpu;
mod lines;
mod methods;
mod operation;
mod spec;
