//! The kernels of linear filters: blurs and convolutions. docs/internals/linear-filters.md gives an overview.
//!
//! Each macro below is the body of one family in the host's `spec/kernels.rs`. It turns a kernel's key into the generic
//! function that the kernel runs.

mod fft;
mod fma;
mod mma;
mod place;
mod reformat;
mod results;

macro_rules! general_fma_vector {
    ($name:ident; $T:ty, $channels:literal, $size:literal) => {{
        use $crate::ops::filter::{fma::vector, spec::tuning};
        const SHAPE: tuning::VectorShape = tuning::vector_shape(size_of::<$T>(), $channels, $size);
        vector::run::<$T, <$T as vector::Summed>::Sum, $channels, $size, false, { SHAPE.resident }>
    }};
}

macro_rules! separable_fma_vector {
    ($name:ident; $channels:literal) => {{
        use $crate::ops::filter::{fma::vector, spec::tuning};
        vector::run::<u8, f32, $channels, 3, true, { tuning::vector_shape(1, $channels, 3).resident }>
    }};
}

macro_rules! separable_fma_column {
    ($name:ident; $T:ty, $Sum:ty) => {{
        use $crate::ops::filter::{fma::separable_column, spec::tuning};
        separable_column::run::<$T, $Sum, { tuning::tile_threads(size_of::<$Sum>()) }>
    }};
}

/// A kernel with one thread for each column, which is `$function` of `$module`.
macro_rules! column_kernel {
    ($module:ident::$function:ident, $T:ty, $Sum:ty) => {{
        use $crate::ops::filter::fma;
        fma::$module::$function::<$T, $Sum, { fma::column_resident(size_of::<$Sum>()) }>
    }};
}

macro_rules! two_pass_fma_vertical {
    ($name:ident; $T:ty, $Sum:ty) => {
        column_kernel!(two_pass::vertical, $T, $Sum)
    };
}

macro_rules! two_pass_fma_horizontal {
    ($name:ident; $T:ty, $Sum:ty) => {
        column_kernel!(two_pass::horizontal, $T, $Sum)
    };
}

macro_rules! general_fma_column {
    ($name:ident; $T:ty, $Sum:ty) => {
        column_kernel!(general_column::run, $T, $Sum)
    };
}

macro_rules! separable_mma_block {
    ($name:ident; $channels:literal, $weighted:literal, $window:literal) => {
        separable_mma_block!(tuning::block_mma_shape($channels, $window) => $channels, $weighted, $window)
    };
    ($shape:expr => $channels:literal, $weighted:literal, $window:literal) => {{
        use $crate::{
            ops::filter::{mma::separable_block, spec::tuning},
            simt::WARP,
        };
        const SHAPE: tuning::BlockMmaShape = $shape;
        const THREADS: usize = SHAPE.warps * WARP;
        separable_block::run::<
            $channels,
            $weighted,
            $window,
            { SHAPE.tiles },
            THREADS,
            { THREADS / 16 },
            { SHAPE.stages - 2 },
            { SHAPE.resident },
        >
    }};
}

macro_rules! separable_mma_block_aligned {
    ($name:ident; $channels:literal, $weighted:literal, $window:literal) => {
        separable_mma_block!(tuning::ALIGNED_BLOCK_MMA => $channels, $weighted, $window)
    };
}

macro_rules! two_pass_mma_horizontal {
    ($name:ident; $channels:literal, $weighted:literal) => {{
        use $crate::ops::filter::mma::two_pass;
        two_pass::horizontal::<$channels, $weighted, { two_pass::resident($channels) }>
    }};
}

macro_rules! two_pass_mma_vertical {
    ($name:ident; $channels:literal, $weighted:literal) => {{
        use $crate::ops::filter::{mma::two_pass, spec::tuning};
        two_pass::vertical::<$channels, $weighted, { $channels * tuning::two_pass_columns($channels) }>
    }};
}

/// The kernel `$name`, which is `$function` of the `regtile` module. It reads its taps in place from its third parameter.
macro_rules! with_taps {
    ($name:ident, $function:ident, $($generic:tt)*) => {
        |src, dst, args: &$crate::ops::filter::spec::args::RegtileArgs| {
            let taps = $crate::simt::Constants::new($crate::simt::argument_address!($name, 2, args));
            $crate::ops::filter::fma::regtile::$function::<$($generic)*>(src, taps, dst, &args.filter)
        }
    };
}

macro_rules! separable_fma_regtile {
    ($name:ident; $T:ty) => {
        with_taps!($name, separable, $T)
    };
}

macro_rules! general_fma_regtile {
    ($name:ident; $T:ty) => {
        with_taps!($name, general, $T)
    };
}

macro_rules! separable_mma_warp {
    ($name:ident; $T:ty, $window:literal) => {{
        use $crate::{
            ops::filter::{mma::separable_warp, spec::tuning},
            spec::number::Number,
        };
        const SHAPE: tuning::WarpMmaShape = tuning::warp_mma_shape(<$T>::TYPE, $window);
        separable_warp::run::<$T, $window, { SHAPE.tiles }, { SHAPE.resident }>
    }};
}

macro_rules! general_mma {
    ($name:ident; $window:literal) => {
        $crate::ops::filter::mma::general::run::<$window>
    };
}

macro_rules! volume_fma {
    ($name:ident; $T:ty) => {
        $crate::ops::filter::fma::volume::run::<$T, false>
    };
}

macro_rules! volume_fma_sparse {
    ($name:ident; $T:ty) => {
        $crate::ops::filter::fma::volume::run::<$T, true>
    };
}

macro_rules! reformat {
    ($name:ident; $A:ty) => {
        $crate::ops::filter::reformat::run::<$A>
    };
}

/// A kernel of the `fft` module.
macro_rules! fft {
    ($function:ident, $A:ty) => {{
        use $crate::ops::filter::fft;
        fft::$function::<$A, { fft::resident(size_of::<$A>()) }>
    }};
}

macro_rules! fft_forward_rows {
    ($name:ident; $A:ty) => {
        fft!(forward_rows, $A)
    };
}

macro_rules! fft_multiply_columns {
    ($name:ident; $A:ty) => {
        fft!(multiply_columns, $A)
    };
}

macro_rules! fft_inverse_rows {
    ($name:ident; $A:ty) => {
        fft!(inverse_rows, $A)
    };
}

#[path = "../../../../host-crate/src/ops/filter/spec/mod.rs"]
pub mod spec;
