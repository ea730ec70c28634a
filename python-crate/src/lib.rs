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

mod argument;
mod batches;
mod dlpack;
mod files;
mod key;
mod number;

mod kernels;

mod pipeline;

mod program;

mod short_path;

mod dispatch;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        batches::{decode_files, encode_files},
        device::{Device, Event, current_gpu, gpus},
        dispatch::Dispatcher,
        dlpack::{borrow, borrow_current, export},
        file_options::format_named,
        files::{FileReader, FileWriter, write_file},
        fork::note_fork,
        kernels::{Kernel, load_kernels},
        number::number_kind,
        pipeline::{Cost, Pipeline, Plan, Value, gaussian_weights},
        program::Program,
        span::Span,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
