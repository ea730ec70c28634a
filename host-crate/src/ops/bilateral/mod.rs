//! The bilateral blur, which smooths and keeps edges.

mod cpu;
mod description;
mod gpu;
mod methods;
mod missing;
mod operation;
#[allow(dead_code, reason = "the kernels use the rest")]
mod spec;

pub use description::Bilateral;
