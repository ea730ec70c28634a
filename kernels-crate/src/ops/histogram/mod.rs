//! Histograms.

mod count;

macro_rules! bytes {
    ($name:ident;) => {
        $crate::ops::histogram::count::bytes
    };
}

macro_rules! words {
    ($name:ident;) => {
        $crate::ops::histogram::count::words
    };
}

#[path = "../../../../host-crate/src/ops/histogram/spec.rs"]
pub mod spec;
