//! Baseline JPEG decoding and encoding. The host's `ops/jpeg/spec/kernels.rs` shows how the kernels fit together.

mod coefficients;
mod encode;
mod huffman_sync;
mod idct;
mod index;
mod picture;
mod prefix_sums;
mod row;
mod state;
mod stream;
mod to_rgb;
mod to_ycbcr;

/// Each kernel has a single variant, whose body is a plain function.
macro_rules! bodies {
    ($($body:ident = $module:ident::$function:ident,)*) => {$(
        macro_rules! $body {
            ($kernel:ident;) => {
                $crate::ops::jpeg::$module::$function
            };
        }
    )*};
}

bodies! {
    settle = huffman_sync::run,
    sum = prefix_sums::for_decoding,
    index = index::run,
    blocks = idct::run,
    pixels = to_rgb::run,
    planes = to_ycbcr::run,
    measure = encode::measure,
    place = encode::place,
    total = prefix_sums::for_encoding,
    emit = encode::run,
}

#[path = "../../../../host-crate/src/ops/jpeg/spec/mod.rs"]
pub mod spec;
