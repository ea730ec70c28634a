//! Medians, minima, maxima and any other rank.

mod boxes;
mod cells;
mod select;
mod slice;
mod small;
mod source;
mod tile;

/// The unsigned integer of so many bytes, and the cell for such samples.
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

macro_rules! cell {
    (1) => {
        $crate::ops::rank::cells::Bytes
    };
    (2) => {
        $crate::ops::rank::cells::Half
    };
    (4) => {
        $crate::ops::rank::cells::Single
    };
    (8) => {
        $crate::ops::rank::cells::Double
    };
}

macro_rules! median {
    ($name:ident; $size:tt, $taps:literal) => {
        $crate::ops::rank::small::median::<cell!($size), $taps, { [6, 4, 2][$taps / 2 - 1] / ($size / 8 + 1) }>
    };
}

macro_rules! square {
    ($name:ident; $size:tt) => {
        $crate::ops::rank::small::square::<cell!($size)>
    };
}

macro_rules! shape {
    ($name:ident; $size:tt) => {
        $crate::ops::rank::small::greatest::<cell!($size)>
    };
}

macro_rules! boxes {
    ($name:ident; $size:tt, $taps:literal) => {{
        use $crate::ops::rank::{boxes, spec::args::box_rows};
        boxes::run::<
            cell!($size),
            { box_rows($taps) },
            { $taps == 1 },
            { boxes::resident($size, box_rows($taps)) },
        >
    }};
}

macro_rules! slice {
    ($name:ident; $size:tt) => {
        $crate::ops::rank::slice::run::<key!($size)>
    };
}

macro_rules! select {
    ($name:ident;) => {
        $crate::ops::rank::select::run
    };
}

#[allow(dead_code, reason = "the host uses the rest")]
#[path = "../../../../host-crate/src/ops/rank/spec/mod.rs"]
pub mod spec;
