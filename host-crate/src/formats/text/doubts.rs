//! Finds what in a table could be read in two ways.

use super::{
    cells::{Cells, TextRow, content_lines, words},
    number::{self, Decimal},
};
use crate::formats::io::excerpt;
use anyhow::{Result, bail};

/// The place of a row, and the part of it that shows something.
type Witness = Option<(usize, String)>;

/// The decimal mark that the cells show. A cell such as `1,234` shows none.
#[derive(Default)]
pub struct DecimalMarks {
    point: Witness,
    comma: Witness,
    either: Witness,
    columns: Vec<ColumnMarks>,
    /// A header shows that a person or a spreadsheet made the table.
    has_header: bool,
}

/// In a column of whole numbers, `3.400` may be one more, whatever other columns show.
#[derive(Clone, Default)]
struct ColumnMarks {
    has_wholes: bool,
    has_decimals: bool,
    either: Witness,
    /// The same with a trailing zero, which a program that prints whole numbers bare would not print in a fraction.
    padded: Witness,
}

impl DecimalMarks {
    pub fn new(has_header: bool) -> Self {
        Self { has_header, ..Self::default() }
    }

    pub fn see(&mut self, cells: Cells, row: TextRow, column: usize, cell: &str) {
        if column >= self.columns.len() {
            self.columns.resize(column + 1, ColumnMarks::default());
        }
        let (column, has_comma) = (&mut self.columns[column], cell.contains(','));
        if !has_comma && column.has_decimals && self.point.is_some() {
            return;
        } else if !has_comma && !cell.contains('.') {
            column.has_wholes |= number::is_whole(cell);
            return;
        }
        let note = |slot: &mut Witness| _ = slot.get_or_insert_with(|| (row.start, excerpt(cell)));
        match [Decimal::Point, Decimal::Comma].map(|decimal| number::parse(cell, decimal).is_some()) {
            [false, false] => {}
            [true, true] => {
                if has_comma || cells.delimiter == Some(b';') {
                    note(&mut self.either);
                }
                if cells.delimiter != Some(b',') {
                    note(if cell.ends_with('0') { &mut column.padded } else { &mut column.either });
                }
            }
            [is_point, _] => {
                column.has_decimals = true;
                note(if is_point { &mut self.point } else { &mut self.comma });
            }
        }
    }

    pub fn decide(mut self, cells: Cells) -> Result<Decimal> {
        let mut whole = self.columns.into_iter().filter(|column| column.has_wholes && !column.has_decimals);
        // `3.400` beside decimal commas is plainly grouped.
        let grouping = if self.comma.is_some() { '.' } else { ',' };
        let is_doubtful = |(_, cell): &(usize, String)| !cell.contains(grouping);
        if let Some(padded) = whole.clone().find_map(|column| column.padded.filter(is_doubtful)) {
            (self.point, self.comma, self.either) = (None, None, Some(padded));
        }
        let dotted = whole.find_map(|column| column.either).filter(|_| self.has_header);
        match [self.point, self.comma, self.either.or(dotted)]
            .map(|witness| witness.map(|(start, cell)| (cells.line(start), cell)))
        {
            [Some((a, point)), Some((b, comma)), _] => {
                bail!(
                    "line {a} has a decimal point in `{point}`, but line {b} has a decimal comma in `{comma}`; use one kind"
                )
            }
            [None, Some(_), _] => Ok(Decimal::Comma),
            [None, None, Some((line, cell))] => {
                bail!(
                    "line {line}: the mark in `{cell}` may be decimal or group thousands; add --decimal comma or --decimal point"
                )
            }
            _ => Ok(Decimal::Point),
        }
    }
}

/// Whether the commas that seem to part a table's cells may be decimal marks, or may group thousands.
pub struct Commas {
    header_cells: Option<usize>,
    /// Each stands while every row agrees with it.
    may_be_decimal: bool,
    may_group: bool,
    decimal: Witness,
    grouping: Witness,
}

impl Commas {
    /// `header` is the line above the numbers, and the count of its cells.
    pub fn new(header: Option<(&str, usize)>) -> Self {
        // `Weight, kg` is one heading, if the rows have no such space.
        let header_cells = header.filter(|(line, _)| !line.contains(", ")).map(|(_, cells)| cells);
        Self { header_cells, may_be_decimal: true, may_group: true, decimal: None, grouping: None }
    }

    pub fn see(&mut self, row: TextRow) {
        let (line, witness) = (row.raw.trim(), || (row.start, excerpt(row.raw.trim())));
        let is_decimal = |cell: &str| !cell.contains(',') || number::is_one_number(cell, Decimal::Comma);
        self.may_be_decimal = self.may_be_decimal && line.split_whitespace().all(is_decimal);
        if self.may_be_decimal
            && let Some((_, fraction)) = line.split_once(',')
        {
            let has_leading_zero = fraction.len() > 1 && fraction.starts_with('0');
            if has_leading_zero || self.header_cells != Some(row.cells().count()) {
                self.decimal.get_or_insert_with(witness);
            }
        }
        if self.header_cells.is_none() {
            let is_grouped = |cell: &str| !cell.contains(',') || number::is_one_number(cell, Decimal::Point);
            self.may_group = self.may_group && line.split_whitespace().all(is_grouped);
            if self.may_group && line.contains(',') {
                self.grouping.get_or_insert_with(witness);
            }
        }
        if let Some(header_cells) = self.header_cells.filter(|_| self.may_group) {
            let surplus = row.extent(|cell| !cell.is_empty()).saturating_sub(header_cells);
            let is_group = |(before, after): &(&str, &str)| {
                before.trim_start_matches('-').len() <= 3
                    && number::is_whole(before)
                    && after
                        .split('.')
                        .next()
                        .is_some_and(|digits| digits.len() == 3 && number::is_whole(digits))
            };
            self.may_group =
                surplus == 0 || surplus <= row.cells().zip(row.cells().skip(1)).filter(is_group).count();
            if surplus > 0 {
                self.grouping.get_or_insert_with(witness);
            }
        }
    }

    pub fn check(self, cells: Cells) -> Result<()> {
        if let Some((start, row)) = self.decimal.filter(|_| self.may_be_decimal) {
            bail!(
                "line {}: the comma in `{row}` may be a decimal mark or part two numbers; add --decimal comma or --decimal point",
                cells.line(start)
            );
        }
        if let Some((start, row)) = self.grouping.filter(|_| self.may_group) {
            bail!(
                "line {}: `{row}` has {}, so its commas may group thousands; put such numbers in quotes, or add --decimal point to take them apart",
                cells.line(start),
                if self.header_cells.is_some() {
                    "more cells than the header"
                } else {
                    "digits in groups of three"
                }
            );
        }
        Ok(())
    }
}

/// Whether `row`, the last above a table of `width` cells, may be a row of data with a missing or annotated value.
pub fn may_be_flawed_data(row: TextRow, width: usize, has_labels: bool, follows_header: bool) -> bool {
    if row.cells().count() < width {
        return false;
    }
    let values = || row.cells().skip(usize::from(has_labels));
    let is_annotated = |(prefix, number): (&str, &str)| {
        follows_header || !prefix.contains(char::is_alphabetic) || number.contains(['.', ','])
    };
    // In a table of one column, spaces have cut the cell apart.
    values().chain((width == 1).then_some(row.raw.trim())).filter_map(number::split_prefix).any(is_annotated)
        || follows_header && has_labels && values().all(str::is_empty)
}

/// Whether the first row of `text`, which is all numbers, may name the columns: pandas' `0,1,2`, or years, or `1,2,3` above decimals.
pub fn may_open_with_header(text: &str, is_delimited: bool) -> bool {
    let mut lines = content_lines(text);
    let whole = |word: &str| word.parse::<u64>().ok().filter(|_| number::is_whole(word));
    let Some(names) = lines.next().and_then(|line| words(line).map(whole).collect::<Option<Vec<u64>>>())
    else {
        return false;
    };
    let Some(second) = lines.clone().next() else { return false };
    let counts_from = |first: u64| names.iter().copied().eq(first..first + names.len() as u64);
    match names.len() {
        1 => counts_from(0) && lines.all(|line| line.contains(['.', ','])),
        // A count that goes on in the next row is data.
        width if counts_from(0) => is_delimited && words(second).next().and_then(whole) != Some(width as u64),
        _ if counts_from(1) => is_delimited && words(second).all(|word| word.contains('.')),
        _ => are_years(&names) && !words(second).all(|word| whole(word).is_some_and(is_year)),
    }
}

pub fn are_years(names: &[u64]) -> bool {
    names.len() > 1 && names.is_sorted_by(|a, b| a < b) && names.iter().copied().all(is_year)
}

fn is_year(number: u64) -> bool {
    (1900..=2100).contains(&number)
}

/// Refuses a table with labels whose last row, at the place `last`, is called a total or adds up the rows above.
pub fn check_totals(cells: Cells, last: usize, values: &[f64], width: usize) -> Result<()> {
    const LABELS: [&str; 12] = [
        "total",
        "totals",
        "subtotal",
        "sum",
        "mean",
        "average",
        "summe",
        "gesamt",
        "insgesamt",
        "totale",
        "totaal",
        "somme",
    ];
    let row = cells.text[last..].split(['\n', '\r']).next().unwrap_or_default();
    let (above, own) = values.split_at(values.len() - width);
    let is_label =
        |word: &str| LABELS.iter().any(|label| word.trim_end_matches(':').eq_ignore_ascii_case(label));
    let is_sum = |(column, value): (usize, &f64)| {
        (above.iter().skip(column).step_by(width).sum::<f64>() - value).abs() < 1e-9 * value.abs()
    };
    // Two numbers that add up to a third, such as 1, 2 and 3, are too often chance.
    let adds_up = above.len() > width.max(2) && own.iter().enumerate().all(is_sum);
    if !above.is_empty() && words(row).take(2).any(is_label) || adds_up {
        bail!(
            "line {}: `{}` sums up the rows above, and would count as one more; add --totals yes to skip it, or --totals no to read it",
            cells.line(last),
            excerpt(row)
        );
    }
    Ok(())
}
