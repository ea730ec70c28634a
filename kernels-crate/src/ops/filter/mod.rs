//! Blur and convolution.

mod fft;
mod fma;
mod mma;
mod place;
mod recast;
mod results;

macro_rules! small {
    ($name:ident; $T:ty, $channels:literal, $size:literal) => {{
        use $crate::ops::filter::{fma::small, spec::tuning};
        const SHAPE: tuning::Small = tuning::small(size_of::<$T>(), $channels, $size);
        small::run::<$T, <$T as small::Summed>::Sum, $channels, $size, false, { SHAPE.resident }>
    }};
}

macro_rules! blur {
    ($name:ident; $channels:literal) => {{
        use $crate::ops::filter::{fma::small, spec::tuning};
        small::run::<u8, f32, $channels, 3, true, { tuning::small(1, $channels, 3).resident }>
    }};
}

macro_rules! tile {
    ($name:ident; $T:ty, $Sum:ty) => {{
        use $crate::ops::filter::{fma::tile, spec::tuning};
        tile::both::<$T, $Sum, { tuning::tile_threads(size_of::<$Sum>()) }>
    }};
}

/// A kernel for long filters, which is `$function` of `$module`.
macro_rules! long {
    ($module:ident::$function:ident, $T:ty, $Sum:ty) => {{
        use $crate::ops::filter::{fma, spec::tuning};
        fma::$module::$function::<$T, $Sum, { tuning::long_resident(size_of::<$Sum>()) }>
    }};
}

macro_rules! down {
    ($name:ident; $T:ty, $Sum:ty) => {
        long!(columns::vertical, $T, $Sum)
    };
}

macro_rules! across {
    ($name:ident; $T:ty, $Sum:ty) => {
        long!(tile::across, $T, $Sum)
    };
}

macro_rules! dense {
    ($name:ident; $T:ty, $Sum:ty) => {
        long!(columns::dense, $T, $Sum)
    };
}

macro_rules! strip {
    ($name:ident; $channels:literal, $weighted:literal, $window:literal) => {
        strip!(tuning::strip($channels, $window) => $channels, $weighted, $window)
    };
    ($shape:expr => $channels:literal, $weighted:literal, $window:literal) => {{
        use $crate::{
            ops::filter::{mma::strip, spec::tuning},
            simt::WARP,
        };
        const SHAPE: tuning::Strip = $shape;
        const THREADS: usize = SHAPE.warps * WARP;
        strip::run::<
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

macro_rules! aligned_strip {
    ($name:ident; $channels:literal, $weighted:literal, $window:literal) => {
        strip!(tuning::ALIGNED_STRIP => $channels, $weighted, $window)
    };
}

macro_rules! wide_across {
    ($name:ident; $channels:literal, $weighted:literal) => {{
        use $crate::ops::filter::{mma::wide, spec::tuning};
        wide::across::<$channels, $weighted, { tuning::wide_resident($channels) }>
    }};
}

macro_rules! wide_down {
    ($name:ident; $channels:literal, $weighted:literal) => {{
        use $crate::ops::filter::{mma::wide, spec::tuning};
        wide::down::<$channels, $weighted, { $channels * tuning::wide_columns($channels) }>
    }};
}

/// The kernel `$name`, which is `$function` of the `panel` module with the taps that lie in its third parameter.
macro_rules! with_taps {
    ($name:ident, $function:ident, $($generic:tt)*) => {
        |src, dst, args: &$crate::ops::filter::spec::args::PanelArgs| {
            let taps = $crate::simt::Constants::new($crate::simt::argument_address!($name, 2, args));
            $crate::ops::filter::fma::panel::$function::<$($generic)*>(src, taps, dst, &args.filter)
        }
    };
}

macro_rules! panel {
    ($name:ident; $T:ty) => {
        with_taps!($name, separable, $T, false)
    };
}

macro_rules! sparse_panel {
    ($name:ident; $T:ty) => {
        with_taps!($name, separable, $T, true)
    };
}

macro_rules! grid {
    ($name:ident; $T:ty) => {
        with_taps!($name, grid, $T)
    };
}

macro_rules! ribbon {
    ($name:ident; $T:ty, $window:literal) => {{
        use $crate::{
            ops::filter::{mma::ribbon, spec::tuning},
            spec::number::Number,
        };
        const SHAPE: tuning::Ribbon = tuning::ribbon(<$T>::TYPE, $window);
        ribbon::run::<$T, $window, { SHAPE.tiles }, { SHAPE.resident }>
    }};
}

macro_rules! general {
    ($name:ident; $window:literal) => {
        $crate::ops::filter::mma::general::run::<$window>
    };
}

macro_rules! planes {
    ($name:ident; $T:ty) => {
        $crate::ops::filter::fma::planes::run::<$T, false>
    };
}

macro_rules! sparse_planes {
    ($name:ident; $T:ty) => {
        $crate::ops::filter::fma::planes::run::<$T, true>
    };
}

macro_rules! recast {
    ($name:ident; $A:ty) => {
        $crate::ops::filter::recast::run::<$A>
    };
}

/// A kernel of the `fft` module.
macro_rules! fft {
    ($function:ident, $A:ty) => {{
        use $crate::ops::filter::{fft, spec::tuning};
        fft::$function::<$A, { tuning::fft_resident(size_of::<$A>()) }>
    }};
}

macro_rules! fft_rows {
    ($name:ident; $A:ty) => {
        fft!(rows, $A)
    };
}

macro_rules! fft_columns {
    ($name:ident; $A:ty) => {
        fft!(columns, $A)
    };
}

macro_rules! fft_back {
    ($name:ident; $A:ty) => {
        fft!(back, $A)
    };
}

#[allow(dead_code, reason = "the host uses the rest")]
#[path = "../../../../host-crate/src/ops/filter/spec/mod.rs"]
pub mod spec;
