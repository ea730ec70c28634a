//! Prefix sums (`cumsum`).

mod columns;
pub(super) mod look_back;
mod rows;
mod sums;

macro_rules! look_back {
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

macro_rules! serial {
    ($name:ident; $T:ty) => {
        $crate::ops::scan::columns::scan_serial::<$T>
    };
}

#[path = "../../../../host-crate/src/ops/scan/spec.rs"]
pub mod spec;
