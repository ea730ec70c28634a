//! Reductions of a whole array.

mod merge;
mod whole;

/// The kernel for a reduction and a type.
macro_rules! whole {
    ($reduction:ident, $T:ty) => {
        $crate::ops::reduce::whole::reduce::<
            $T,
            $crate::ops::reduce::spec::$reduction,
            { 16 / size_of::<$T>() },
        >
    };
}

macro_rules! sum {
    ($name:ident; $T:ty) => {
        whole!(Sum, $T)
    };
}

macro_rules! dot {
    ($name:ident; $T:ty) => {
        whole!(Dot, $T)
    };
}

macro_rules! var {
    ($name:ident; $T:ty) => {
        whole!(Var, $T)
    };
}

macro_rules! min {
    ($name:ident; $T:ty) => {
        whole!(Min, $T)
    };
}

macro_rules! max {
    ($name:ident; $T:ty) => {
        whole!(Max, $T)
    };
}

#[allow(dead_code, reason = "the host uses the rest")]
#[path = "../../../../host-crate/src/ops/reduce/spec/mod.rs"]
pub mod spec;
