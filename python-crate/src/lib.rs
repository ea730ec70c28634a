//! `ironwarp._native`: the library, on memory that Python's arrays lend through DLPack.
//!
//! It knows no array library and no default. `python/ironwarp` has those, and `_native.pyi` there lists what is here.
#![warn(clippy::undocumented_unsafe_blocks)]

// Each module uses only those before it.
mod failure;

mod element;
mod fork;

mod memory;

mod span;

mod device;

mod dlpack;
mod expression;
mod filter;
mod jpeg;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        device::{Device, Event, current_gpu, gpus},
        dlpack::{borrow, borrow_current, export},
        expression::{Program, cumsum, quantile},
        filter::{Filter, decode_missing, encode_missing, gaussian_weights, resize_batch},
        fork::note_fork,
        jpeg::{decode_jpeg, encode_jpeg},
        span::Span,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
