//! What the command and the Python package use beyond the public interface. Any of it may change in any release.

pub use super::{
    api::{PendingFile, decode_into, unpack_all},
    document::{AlphaKind, AxisNames, Document, Series, Size},
    foreign::ForeignFormat,
    format::Format,
    frame_reader::FrameReader,
    frame_writer::FrameWriter,
    guard::allocation_may_fail,
    missing::{GivenMissing, Holes, OnCollision},
    place::{FileIdentity, FilePlace},
    read::{Pictures, ReadSettings, read},
    save::remove_unfinished,
    sidecars::is_sidecar,
    text::{Decimal, NoTable, TableHints, parse_matrix},
    threads::on_threads_of,
    transparency::Background,
    write::{WriteSettings, write},
};

pub mod array {
    pub use super::super::array::{Array, Elements, Printed, StoredElement, any, typed, zeroed};
}

pub mod io {
    pub use super::super::io::{is_standard, name, print, reader_has_left};
}
