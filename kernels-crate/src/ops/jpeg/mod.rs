//! JPEG, both ways. `spec/kernels.rs` has the plan.

mod blocks;
mod coefficients;
mod emit;
mod index;
mod picture;
mod pixels;
mod planes;
mod row;
mod settle;
mod stream;
mod sums;

/// Each kernel has one form, which is a plain function.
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
    settle = settle::run,
    sum = sums::for_decoding,
    index = index::run,
    blocks = blocks::run,
    pixels = pixels::run,
    planes = planes::run,
    measure = emit::measure,
    place = emit::place,
    total = sums::for_encoding,
    emit = emit::run,
}

#[allow(dead_code, reason = "the host uses the rest")]
#[path = "../../../../host-crate/src/ops/jpeg/spec/mod.rs"]
pub mod spec;
