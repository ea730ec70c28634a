//! Turns bytes into text, and text into a matrix or a table.

use super::{
    cells::{Cells, content_lines, words},
    hints::TableHints,
    matrix, table,
};
use crate::formats::{array::Array, budget::Budget, format::Format};
use anyhow::Result;
use std::{borrow::Cow, fmt};

/// The error for text that is more words than numbers, such as notes that lie among data.
#[derive(Debug)]
pub struct NoTable;

impl fmt::Display for NoTable {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("it is no image, and no table of numbers")
    }
}

/// UTF-8, or what a byte order mark says. Other encodings' accents are spoilt, but those are only ever in labels.
fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

pub fn is_text(start: &[u8]) -> bool {
    !decode(start).chars().any(|c| c < ' ' && !c.is_whitespace() && c != '\x1a')
}

/// The table, and the format that is most like the file's.
pub fn read(
    bytes: &[u8],
    hints: TableHints,
    budget: &mut Budget,
    notes: &mut Vec<String>,
) -> Result<(Array, Format)> {
    let text = decode(bytes);
    let text = text.trim_end_matches('\x1a');
    let decimal = hints.decimal;
    if matrix::is_matrix(text, decimal)? {
        return Ok((matrix::parse_lines(content_lines(text), decimal, budget)?, Format::Txt));
    }
    let cells = Cells::new(text, decimal);
    let format = match cells.delimiter {
        None => Format::Txt,
        Some(b'\t') => Format::Tsv,
        _ => Format::Csv,
    };
    let table = table::read(cells, hints, budget, notes);
    Ok((table.map_err(|why| if is_prose(text) { why.context(NoTable) } else { why })?, format))
}

fn is_prose(text: &str) -> bool {
    let has_digit = |word: &str| word.contains(|c: char| c.is_ascii_digit());
    let sample: Vec<bool> = content_lines(text).flat_map(words).take(10_000).map(has_digit).collect();
    sample.is_empty() || 3 * sample.iter().filter(|&&is_number| is_number).count() < sample.len()
}
