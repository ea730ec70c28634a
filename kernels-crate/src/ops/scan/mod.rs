//! Running sums.

mod columns;
mod rows;
mod sums;
mod tree;

macro_rules! rows {
    ($name:ident; $T:ty) => {
        $crate::ops::scan::rows::scan::<
            $T,
            { 16 / size_of::<<$T as $crate::ops::scan::spec::Summand>::Stored>() },
        >
    };
}

macro_rules! columns {
    ($name:ident; $T:ty) => {
        $crate::ops::scan::columns::scan::<$T>
    };
}

macro_rules! lines {
    ($name:ident; $T:ty) => {
        $crate::ops::scan::columns::scan_alone::<$T>
    };
}

#[allow(dead_code, reason = "the host uses the rest")]
#[path = "../../../../host-crate/src/ops/scan/spec.rs"]
pub mod spec;
