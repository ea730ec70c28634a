//! The passes of a search for a quantile.

mod digits;

macro_rules! digits {
    ($name:ident; $T:ty) => {
        $crate::ops::quantile::digits::count::<$T, { 16 / size_of::<$T>() }>
    };
}

#[allow(dead_code, reason = "the host uses the rest")]
#[path = "../../../../host-crate/src/ops/quantile/spec.rs"]
pub mod spec;
