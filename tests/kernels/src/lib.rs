//! Kernels that use each part of `cuda_std`. `tests/suite/custom` launches them.
#![allow(unsafe_op_in_unsafe_fn, clippy::missing_safety_doc, reason = "only their tests launch them")]

extern crate alloc;

#[cfg(feature = "basics")]
pub mod atomics;
#[cfg(feature = "basics")]
pub mod basics;
#[cfg(feature = "formats")]
pub mod formats;
#[cfg(feature = "heap")]
pub mod heap;
#[cfg(feature = "maths")]
pub mod maths;
#[cfg(feature = "output")]
pub mod output;
#[cfg(feature = "pairs")]
pub mod pairs;
