//! Resizes: `mma` for `u8` on the tensor cores, and `fma` for everything else. docs/internals/resize.md compares them.

mod block;
mod fma;
mod mma;
mod mma_passes;
mod staging;

macro_rules! mma {
    ($name:ident; $channels:literal) => {
        $crate::ops::resize::mma::run::<$channels>
    };
}

macro_rules! fma {
    ($name:ident; $T:ty, $Sum:ty) => {
        $crate::ops::resize::fma::run::<$T, $Sum, { 16 / size_of::<$Sum>() }>
    };
}

#[path = "../../../../host-crate/src/ops/resize/spec/mod.rs"]
pub mod spec;
