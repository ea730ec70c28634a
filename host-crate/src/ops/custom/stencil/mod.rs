//! `#[stencil]` on a function of one array of pixels, `[[T; W]; H]`, which a block takes from a tile in shared memory.

mod cpu;
mod gpu;
mod operation;
mod window;

pub use operation::Stencil;
