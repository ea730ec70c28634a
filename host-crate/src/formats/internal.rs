//! What the command and the Python package use beyond the public interface. Any of it may change in any release.

pub use super::{
    document::{Alpha, Axes, Document, Series, Size},
    foreign::Foreign,
    format::Format,
    guard::allocation_may_fail,
    missing::{GivenMissing, Holes, OnCollision},
    place::{Identity, Place},
    read::{Pictures, Reading, read},
    save::remove_unfinished,
    sidecars::is_sidecar,
    text::{Decimal, NoTable, TableHints, parse_matrix},
    transparency::Background,
    write::{Writing, write},
};

pub mod array {
    pub use super::super::array::{Array, Elements, Printed, Stored, any, typed, zeroed};
}

pub mod io {
    pub use super::super::io::{is_standard, name, print, reader_has_left};
}
