//! The public interface: tensors in place of series, and the library's errors in place of `anyhow`'s.
#![warn(missing_docs)]

mod batch;
mod conversion;
mod errors;
mod file_reader;
mod file_writer;
mod metadata;
mod read_options;
mod reading;
mod write_options;
mod writing;

pub use {
    batch::{PendingFile, decode_into, unpack_all},
    file_reader::FileReader,
    file_writer::FileWriter,
    metadata::Metadata,
    read_options::ReadOptions,
    reading::{Decoded, decode, read},
    write_options::WriteOptions,
    writing::{Encoded, encode, write},
};
