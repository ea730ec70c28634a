//! The kernels around a user's function, which the attributes call.
//!
//! # Safety
//!
//! Each runs in a launch that ironwarp's host has planned, as `ops/custom/spec.rs` there describes.
#![allow(missing_docs, clippy::missing_safety_doc)]

mod map;
mod reduce;
mod stencil;
mod tile;
mod vectors;

pub use {
    crate::spec::custom::{ReductionArgs, StencilArgs, per_vector},
    map::map,
    reduce::reduce,
    stencil::stencil,
};

/// Leaves a line for `ironwarp-build` in the PTX: the kind of kernel, the revision of its launch, its module and its signature.
#[macro_export]
macro_rules! __describe {
    ($kind:literal, $signature:literal) => {
        #[unsafe(export_name = concat!("// ironwarp ", $kind, " 1 ", module_path!(), " ", $signature))]
        static NOTE: u8 = 0;
    };
}
const _: () = assert!(crate::spec::custom::REVISION == 1, "the macro above states the revision too");
