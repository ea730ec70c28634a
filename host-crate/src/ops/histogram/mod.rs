//! How often each value occurs.

mod cpu;
mod gpu;
mod methods;
mod operation;
mod spec;
