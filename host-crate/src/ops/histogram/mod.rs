//! How often each value occurs.

mod cpu;
mod declaration;
mod gpu;
mod methods;
mod operation;
mod spec;

pub(super) use declaration::HISTOGRAM;
