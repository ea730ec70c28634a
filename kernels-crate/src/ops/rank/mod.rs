//! Rank filters: medians, minima, maxima and any other rank. docs/internals/rank-filters.md says which kernel serves
//! which window.

mod bit_planes;
mod keys;
mod radix_select;
mod small_windows;
mod source;
mod tile;
mod van_herk;

/// The unsigned integer type for samples of this many bytes.
macro_rules! key {
    (1) => {
        u8
    };
    (2) => {
        u16
    };
    (4) => {
        u32
    };
    (8) => {
        u64
    };
}

/// The [`keys::KeyPack`] for samples of this many bytes.
macro_rules! pack {
    (1) => {
        $crate::ops::rank::keys::U8KeyPair
    };
    (2) => {
        $crate::ops::rank::keys::U16Key
    };
    (4) => {
        $crate::ops::rank::keys::F32Key
    };
    (8) => {
        $crate::ops::rank::keys::F64Key
    };
}

macro_rules! median_network {
    ($name:ident; $size:tt, $taps:literal) => {
        $crate::ops::rank::small_windows::median::<
            pack!($size),
            $taps,
            { [6, 4, 2][$taps / 2 - 1] / ($size / 8 + 1) },
        >
    };
}

macro_rules! max_3x3 {
    ($name:ident; $size:tt) => {
        $crate::ops::rank::small_windows::max_3x3::<pack!($size)>
    };
}

macro_rules! max_footprint {
    ($name:ident; $size:tt) => {
        $crate::ops::rank::small_windows::max_footprint::<pack!($size)>
    };
}

macro_rules! van_herk {
    ($name:ident; $size:tt, $taps:literal) => {{
        use $crate::ops::rank::{spec::args::van_herk_rows, van_herk};
        van_herk::run::<
            pack!($size),
            { van_herk_rows($taps) },
            { $taps == 1 },
            { van_herk::resident($size, van_herk_rows($taps)) },
        >
    }};
}

macro_rules! bit_planes {
    ($name:ident; $size:tt) => {
        $crate::ops::rank::bit_planes::run::<key!($size)>
    };
}

macro_rules! radix_select {
    ($name:ident;) => {
        $crate::ops::rank::radix_select::run
    };
}

#[path = "../../../../host-crate/src/ops/rank/spec/mod.rs"]
pub mod spec;
