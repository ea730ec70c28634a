//! The bilateral blur.

mod direct;
mod mean;
mod packed;
mod pixels;
mod tile;
mod tiled;

macro_rules! tiled {
    ($name:ident; $channels:literal, $radius:literal) => {
        $crate::ops::bilateral::tiled::run::<$channels, $radius>
    };
}

macro_rules! packed {
    ($name:ident; $channels:literal, $radius:literal) => {
        $crate::ops::bilateral::packed::run::<$channels, $radius>
    };
}

macro_rules! direct {
    ($name:ident; $Sum:ty) => {
        $crate::ops::bilateral::direct::run::<$Sum>
    };
}

#[path = "../../../../host-crate/src/ops/bilateral/spec.rs"]
pub mod spec;
