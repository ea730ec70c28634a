//! Tables of numbers, as spreadsheets, MATLAB and people write them.
//!
//! Titles, headers and columns of labels are skipped and reported. Whatever could be read in two ways is refused.

mod cells;
mod doubts;
mod hints;
mod matrix;
mod number;
mod read;
mod table;
#[cfg(test)]
mod tests;
mod write;

pub use {
    hints::TableHints,
    matrix::parse_matrix,
    number::Decimal,
    read::{NoTable, is_text, read},
    write::write,
};
