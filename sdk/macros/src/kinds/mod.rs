//! One file for each kind of safe kernel. Its own parameters are those that the host's file of the same name passes.

pub mod block;
mod elementwise;
mod fields;
pub mod map;
pub mod reduce;
pub mod select;
pub mod stencil;
#[cfg(test)]
mod tests;
