//! The bilateral blur, which smooths and keeps edges.

mod cpu;
mod declaration;
mod description;
mod gpu;
mod methods;
mod missing;
mod operation;
mod spec;

pub use description::Bilateral;

pub(super) use declaration::BILATERAL;
