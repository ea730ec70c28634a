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

#[allow(dead_code, reason = "the host uses the rest")]
#[path = "../../../../host-crate/src/ops/histogram/spec.rs"]
pub mod spec;
