//! Reductions along any axes, of a tensor or of an expression's values.

mod cpu;
mod gpu;
mod operation;
mod projection;
mod request;

pub use operation::ReduceAxes;
