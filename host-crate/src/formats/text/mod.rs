//! Numbers as text.

mod number;
mod table;
#[cfg(test)]
mod tests;

pub use {
    number::Decimal,
    table::{is_text, parse_matrix, read, write},
};
