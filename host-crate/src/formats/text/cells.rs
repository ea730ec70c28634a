//! Cuts text into rows of cells.

use super::number::{self, Decimal};
use crate::formats::io::excerpt;
use anyhow::Result;
use csv::{ReaderBuilder, StringRecord};
use std::ops::ControlFlow;

/// The lines from which the delimiter is found.
const SAMPLE: usize = 1000;

/// The lines that are neither blank nor comments.
pub fn content_lines(text: &str) -> impl DoubleEndedIterator<Item = &str> + Clone {
    text.split(['\n', '\r'])
        .filter(|line| words(line).next().is_some() && !line.trim_start().starts_with(['#', '%']))
}

/// A line's parts, whatever its delimiter.
pub fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| c.is_whitespace() || ",;|\"[]".contains(c)).filter(|word| !word.is_empty())
}

pub fn starts_with_number(line: &str) -> bool {
    words(line).next().is_some_and(number::looks_numeric)
}

#[derive(Clone, Copy)]
pub struct Cells<'a> {
    pub text: &'a str,
    /// `None` is any run of spaces and tabs.
    pub delimiter: Option<u8>,
}

#[derive(Clone, Copy)]
pub struct TextRow<'a> {
    /// Where it is in the text.
    pub start: usize,
    pub raw: &'a str,
    record: &'a StringRecord,
    is_spaced: bool,
}

impl<'a> TextRow<'a> {
    pub fn cells(self) -> impl Iterator<Item = &'a str> {
        let parts =
            self.record.iter().flat_map(move |field| field.split(move |c| self.is_spaced && c == '\t'));
        parts
            .map(|cell| cell.trim().trim_matches('"'))
            .filter(move |cell| !self.is_spaced || !cell.is_empty())
    }

    /// The cells up to the last that `counts`.
    pub fn extent(self, counts: impl Fn(&str) -> bool) -> usize {
        (1..).zip(self.cells()).filter(|(_, cell)| counts(cell)).last().map_or(0, |(extent, _)| extent)
    }

    /// A spreadsheet's errors begin with `#` too, in every language: `#SPILL!`, `#NV`, `####`.
    fn is_comment(self) -> bool {
        if !self.raw.trim_start().starts_with(['#', '%']) {
            return false;
        }
        let first = self.cells().next().unwrap_or_default();
        let is_code = first.len() > 1
            && first.starts_with('#')
            && !first.contains(|c: char| c.is_lowercase() || c == ' ')
            && !number::looks_numeric(&first[1..]);
        let among_numbers = !self.is_spaced
            && self.cells().nth(1).is_some()
            && self.cells().skip(1).all(number::looks_numeric);
        !(number::is_missing(first) || is_code && among_numbers)
    }
}

impl<'a> Cells<'a> {
    pub fn new(text: &'a str, decimal: Option<Decimal>) -> Self {
        let has_number = |line: &&str| words(line).any(number::looks_numeric);
        let mut sample: Vec<&str> =
            content_lines(text).filter(has_number).take(SAMPLE).map(str::trim).collect();
        // Titles have numbers and marks too, but do not begin with a number unless the rows have labels.
        if sample.last().is_some_and(|last| starts_with_number(last))
            || 2 * sample.iter().filter(|line| starts_with_number(line)).count() >= sample.len()
        {
            sample.retain(|line| starts_with_number(line));
        } else {
            sample.drain(..sample.len() / 2);
        }
        let is_used = |mark: u8| {
            sample.iter().any(|line| line.split('"').step_by(2).any(|part| part.contains(char::from(mark))))
        };
        // Tabs that only pad, or that mix with spaces, are plain white space.
        let holds_several = |cell: &str| {
            cell.contains(' ') && words(cell).all(number::looks_numeric) && !number::looks_numeric(cell)
        };
        let tabs_align = sample
            .iter()
            .flat_map(|line| line.split('\t'))
            .any(|cell| holds_several(cell.trim()) || cell.ends_with(','));
        let marks =
            [(b';', true), (b'|', true), (b'\t', !tabs_align), (b',', decimal != Some(Decimal::Comma))];
        Self {
            text,
            delimiter: marks
                .into_iter()
                .find(|&(mark, is_allowed)| is_allowed && is_used(mark))
                .map(|(mark, _)| mark),
        }
    }

    /// The number of the line at a place in the text, whatever ends its lines.
    pub fn line(&self, start: usize) -> usize {
        let before = &self.text[..start];
        1 + before.matches(['\n', '\r']).count() - before.matches("\r\n").count()
    }

    /// The start of the row at a place in the text, for a message.
    pub fn excerpt(&self, start: usize) -> String {
        excerpt(content_lines(&self.text[start..]).next().unwrap_or_default())
    }

    /// Shows `visit` the rows from the place `from` on, but for comments and empty ones, until it breaks off.
    pub fn visit(
        &self,
        from: usize,
        visit: &mut dyn FnMut(TextRow) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let (text, mut record) = (&self.text[from..], StringRecord::new());
        let mut reader = ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(self.delimiter.unwrap_or(b' '))
            .from_reader(text.as_bytes());
        let mut end: usize = 0;
        while reader.read_record(&mut record)? {
            let span = &text[std::mem::replace(&mut end, reader.position().byte() as usize)..end];
            let raw = span.trim_start_matches(['\n', '\r']);
            let row = TextRow {
                start: from + end - raw.len(),
                raw: raw.trim_end(),
                record: &record,
                is_spaced: self.delimiter.is_none(),
            };
            // A stray quote would make one cell of all the rows after it.
            anyhow::ensure!(
                !row.raw
                    .split(['\n', '\r'])
                    .skip(1)
                    .any(|line| !line.contains('"') && starts_with_number(line)),
                "line {}: a quote is not closed before the next row",
                self.line(row.start)
            );
            if words(row.raw).next().is_some() && !row.is_comment() && visit(row)?.is_break() {
                break;
            }
        }
        Ok(())
    }
}
