//! Quantiles, by radix selection.

mod radix_histogram;

macro_rules! radix_histogram {
    ($name:ident; $T:ty) => {
        $crate::ops::quantile::radix_histogram::count::<$T, { 16 / size_of::<$T>() }>
    };
}

#[path = "../../../../host-crate/src/ops/quantile/spec.rs"]
pub mod spec;
