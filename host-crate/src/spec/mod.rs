//! What the host and all kernels must agree on: element types, samples, borders, walks and programs.
//!
//! An operation's own agreements, such as its kernels' arguments and tile shapes, are in a `spec` module beside it.
//! The `kernels` crate compiles every `spec` too, so they use only `core`, each other, `crate::float16` and `crate::intrinsics`.
//! They lie in this crate because a packaged crate can have no path dependency.

pub mod axis;
pub mod number;
pub mod program;
pub mod real;
pub mod sample;
pub mod traversal;
pub mod unroll;
pub mod walk;
