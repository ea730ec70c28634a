//! What a crate of GPU kernels imports.
//!
//! [`map`], [`select`], [`for_each`], [`stencil`] and [`reduce`] make a kernel of a plain function, which stays callable as it is:
//!
//! ```
//! #[ironwarp_kernel::map]
//! pub fn mix(#[uniform] share: f32, a: f32, b: f32) -> f32 {
//!     a + share * (b - a)
//! }
//! assert_eq!(mix(0.25, 0.0, 8.0), 2.0);
//! ```
//!
//! [`block`](macro@block) makes a kernel of a function of a thread block, with shared memory and barriers.
//!
//! [`kernel`], [`collective`], [`warp`] and [`block`](mod@block) are for raw `cuda_std` kernels. docs/kernels.md is the reference.
#![no_std]
#![cfg_attr(
    target_arch = "nvptx64",
    feature(portable_simd, core_intrinsics, rustc_attrs),
    allow(internal_features)
)]
#![allow(unsafe_op_in_unsafe_fn, reason = "nearly every line of a kernel touches memory")]
#![allow(clippy::needless_range_loop, reason = "these indices name registers")]
#![warn(missing_docs)]

extern crate alloc;

mod array;
mod atomics;
pub mod block;
mod blocks;
#[doc(hidden)]
pub mod drivers;
mod float;
mod random;
mod unroll;
pub mod warp;
mod window;

// ironwarp's own kernels compile these modules too, and that crate reports their dead code.
#[cfg_attr(not(vendored), path = "../../../kernels-crate/src/collective/mod.rs")]
#[cfg_attr(vendored, path = "../linked/kernels-crate/src/collective/mod.rs")]
pub mod collective;
#[doc(hidden)]
#[allow(clippy::missing_safety_doc, reason = "the contract is that of the `kernels` crate")]
#[allow(unused_macros, reason = "the `kernels` crate uses them")]
#[cfg_attr(not(vendored), path = "../../../kernels-crate/src/simt/mod.rs")]
#[cfg_attr(vendored, path = "../linked/kernels-crate/src/simt/mod.rs")]
pub mod simt;
#[doc(hidden)]
#[rustfmt::skip] // It does not follow this `cfg_attr`, and formats these files as part of `host`.
#[cfg_attr(not(vendored), path = "../../../host-crate/src")]
#[cfg_attr(vendored, path = "../linked/host-crate/src")]
pub mod spec {
    #[path = "spec/axis.rs"]
    pub mod axis;
    #[path = "spec/boolean.rs"]
    pub mod boolean;
    #[path = "ops/custom/spec.rs"]
    pub(crate) mod custom;
    #[path = "spec/traversal.rs"]
    pub mod traversal;
}

// SAFETY: `Pod` makes the same promises.
unsafe impl<T: bytemuck::Pod> collective::Payload for T {}

// SAFETY: a `Bool` is one byte, which may have any value.
unsafe impl bytemuck::Zeroable for Bool {}
// SAFETY: as above.
unsafe impl bytemuck::Pod for Bool {}

pub use {
    array::{Array, Coordinate},
    atomics::{AtomicCounter, AtomicF32, AtomicF64},
    blocks::{
        AtomicNumber, Atomics, Block, Destination, PerThread, Row, Shared, SharedView, Thread, Tile, mma,
    },
    cuda_std::{self, GpuFloat},
    float::{Float, fast_exp},
    half::{bf16, f16},
    ironwarp_kernel_macros::{block, for_each, kernel, map, reduce, select, stencil},
    rand_core,
    random::{Integer, Random},
    spec::boolean::Bool,
    unroll::unroll,
    window::Window,
};

/// Tells the simulator that the calling function reads memory which may never have been written, and makes no use of
/// those values. An example is the payload of a `None`, which the compiler may load before it tests the tag.
#[inline(always)]
pub fn allow_unwritten_reads() {
    #[cfg(target_arch = "nvptx64")]
    // SAFETY: it is a comment.
    unsafe {
        simt::reads_unwritten()
    }
}
