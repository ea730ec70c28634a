//! Reductions of a whole array, and along axes.

mod axes;
mod merge;
mod output;
mod packed;
mod short_rows;
mod strided;
mod whole;

/// The kernel that reduces a whole array. If `$is_lean`, it fits in 40 registers, and so three blocks are resident.
macro_rules! whole {
    ($reduction:ident, $T:ty, $is_lean:expr) => {
        $crate::ops::reduce::whole::reduce::<
            $T,
            $crate::ops::reduce::spec::$reduction,
            { 16 / size_of::<$T>() },
            { if $is_lean { 3 } else { 2 } },
        >
    };
}

macro_rules! is_float {
    ($T:ty) => {
        <$T as $crate::spec::number::Number>::TYPE.is_float()
    };
}

macro_rules! sum {
    ($name:ident; $T:ty) => {
        whole!(Sum, $T, !is_float!($T))
    };
}

macro_rules! dot {
    ($name:ident; $T:ty) => {
        whole!(Dot, $T, false)
    };
}

macro_rules! var {
    ($name:ident; $T:ty) => {
        whole!(Var, $T, false)
    };
}

macro_rules! min {
    ($name:ident; $T:ty) => {
        whole!(Min, $T, !is_float!($T))
    };
}

macro_rules! max {
    ($name:ident; $T:ty) => {
        whole!(Max, $T, !is_float!($T))
    };
}

/// The kernel that reduces elements along axes. `$has_runs` is true if the innermost axis is reduced.
macro_rules! along {
    ($reduction:ident, $T:ty, $has_runs:literal) => {
        $crate::ops::reduce::axes::elements::<
            $T,
            $crate::ops::reduce::spec::$reduction,
            { $crate::ops::reduce::spec::kernels::rows(size_of::<$T>()) },
            { $crate::spec::walk::columns(size_of::<$T>()) },
            $has_runs,
        >
    };
}

/// The kernel that reduces elements along axes by scalar loads.
macro_rules! strided {
    ($reduction:ident, $T:ty) => {
        strided!($reduction, $T, $crate::ops::reduce::spec::strided::batch(size_of::<$T>()))
    };
    ($reduction:ident, $T:ty, $batch:expr) => {
        $crate::ops::reduce::strided::reduce::<
            $T,
            $crate::ops::reduce::spec::$reduction,
            { $batch },
            { $batch / 2 },
        >
    };
}

/// The skeleton that reduces the values of an expression.
macro_rules! fused {
    ($reduction:ident, $T:ty) => {
        $crate::ops::reduce::axes::values::<$T, $crate::ops::reduce::spec::$reduction, { 16 / size_of::<$T>() }>
    };
}

macro_rules! rows_sum {
    ($name:ident; $T:ty) => {
        along!(Sum, $T, true)
    };
}

macro_rules! strided_sum {
    ($name:ident; $T:ty) => {
        strided!(Sum, $T)
    };
}

macro_rules! short_rows_sum {
    ($name:ident; $T:ty) => {
        $crate::ops::reduce::short_rows::reduce::<$T, $crate::ops::reduce::spec::Sum>
    };
}

macro_rules! columns_sum {
    ($name:ident; $T:ty) => {
        along!(Sum, $T, false)
    };
}

macro_rules! fused_sum {
    ($name:ident; $T:ty) => {
        fused!(Sum, $T)
    };
}

macro_rules! merge_sum {
    ($name:ident;) => {
        $crate::ops::reduce::merge::merge::<$crate::ops::reduce::spec::Sum>
    };
}

macro_rules! rows_var {
    ($name:ident; $T:ty) => {
        along!(Var, $T, true)
    };
}

macro_rules! strided_var {
    ($name:ident; $T:ty) => {
        strided!(Var, $T)
    };
}

macro_rules! short_rows_var {
    ($name:ident; $T:ty) => {
        $crate::ops::reduce::short_rows::reduce::<$T, $crate::ops::reduce::spec::Var>
    };
}

macro_rules! columns_var {
    ($name:ident; $T:ty) => {
        along!(Var, $T, false)
    };
}

macro_rules! fused_var {
    ($name:ident; $T:ty) => {
        fused!(Var, $T)
    };
}

macro_rules! merge_var {
    ($name:ident;) => {
        $crate::ops::reduce::merge::merge::<$crate::ops::reduce::spec::Var>
    };
}

macro_rules! rows_extreme {
    ($name:ident; $T:ty) => {
        along!(Max, $T, true)
    };
}

macro_rules! strided_extreme {
    // The usual batch of `f64` would spill registers.
    (reduce_strided_extreme_f64; $T:ty) => {
        strided!(Max, $T, 4)
    };
    ($name:ident; $T:ty) => {
        strided!(Max, $T)
    };
}

macro_rules! short_rows_extreme {
    ($name:ident; $T:ty) => {
        $crate::ops::reduce::short_rows::reduce::<$T, $crate::ops::reduce::spec::Max>
    };
}

macro_rules! columns_extreme {
    ($name:ident; $T:ty) => {
        along!(Max, $T, false)
    };
}

macro_rules! fused_extreme {
    ($name:ident; $T:ty) => {
        fused!(Max, $T)
    };
}

macro_rules! merge_extreme {
    ($name:ident;) => {
        $crate::ops::reduce::merge::merge::<$crate::ops::reduce::spec::Max>
    };
}

#[path = "../../../../host-crate/src/ops/reduce/spec/mod.rs"]
pub mod spec;
