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

mod file_options;

mod batches;
mod dlpack;
mod expression;
mod files;
mod filter;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        batches::{decode_files, encode_files},
        device::{Device, Event, current_gpu, gpus},
        dlpack::{borrow, borrow_current, export},
        expression::{Program, cumsum, quantile},
        file_options::format_named,
        files::{FileReader, FileWriter, write_file},
        filter::{Filter, decode_missing, encode_missing, gaussian_weights, resize_batch},
        fork::note_fork,
        span::Span,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
