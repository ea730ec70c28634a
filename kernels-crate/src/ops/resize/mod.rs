//! Resizing.

mod general;
mod place;
mod products;
mod staging;
mod tile;

macro_rules! products {
    ($name:ident; $channels:literal) => {
        $crate::ops::resize::tile::run::<$channels>
    };
}

macro_rules! general {
    ($name:ident; $T:ty, $Sum:ty) => {
        $crate::ops::resize::general::run::<$T, $Sum, { 16 / size_of::<$Sum>() }>
    };
}

#[allow(dead_code, reason = "the host uses the rest")]
#[path = "../../../../host-crate/src/ops/resize/spec/mod.rs"]
pub mod spec;
