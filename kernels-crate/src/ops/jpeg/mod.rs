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
    huffman_sync = huffman_sync::run,
    decode_prefix_sum = prefix_sums::for_decoding,
    index_blocks = index::run,
    idct = idct::run,
    to_rgb = to_rgb::run,
    to_ycbcr = to_ycbcr::run,
    count_bits = encode::count_bits,
    bit_offsets = encode::bit_offsets,
    encode_prefix_sum = prefix_sums::for_encoding,
    write_bits = encode::write_bits,
}

#[path = "../../../../host-crate/src/ops/jpeg/spec/mod.rs"]
pub mod spec;
