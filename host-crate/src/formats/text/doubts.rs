//! Finds what in a table could be read in two ways.

use super::{
    cells::{Cells, Row, words},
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
}

impl DecimalMarks {
    pub fn see(&mut self, cells: Cells, row: Row, cell: &str) {
        let has_comma = cell.contains(',');
        if !has_comma && (self.point.is_some() || !cell.contains('.')) {
            return;
        }
        let slot = match (number::parse(cell, Decimal::Point), number::parse(cell, Decimal::Comma)) {
            (Some(_), None) => &mut self.point,
            (None, Some(_)) => &mut self.comma,
            (Some(_), Some(_)) if has_comma || cells.delimiter == Some(b';') => &mut self.either,
            _ => return,
        };
        slot.get_or_insert_with(|| (row.start, excerpt(cell)));
    }

    pub fn decide(self, cells: Cells) -> Result<Decimal> {
        match [self.point, self.comma, self.either]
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
    pub fn new(header_cells: Option<usize>) -> Self {
        Self {
            header_cells,
            may_be_decimal: true,
            may_group: header_cells.is_some(),
            decimal: None,
            grouping: None,
        }
    }

    pub fn see(&mut self, row: Row) {
        let (line, witness) = (row.raw.trim(), || (row.start, excerpt(row.raw.trim())));
        self.may_be_decimal = self.may_be_decimal
            && line.split_whitespace().all(|cell| number::is_two_wholes(cell) || !cell.contains(','));
        if self.may_be_decimal
            && let Some((_, fraction)) = line.split_once(',')
        {
            let has_leading_zero = fraction.len() > 1 && fraction.starts_with('0');
            if self.header_cells == Some(1) || has_leading_zero || line.contains(char::is_whitespace) {
                self.decimal.get_or_insert_with(witness);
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
                "line {}: `{row}` has more cells than the header, so its commas may group thousands; put such numbers in quotes, or add --decimal point to take them apart",
                cells.line(start)
            );
        }
        Ok(())
    }
}

/// Refuses a table with labels whose last row, at the place `last`, is called a total. One that only adds up to it is reported.
pub fn check_totals(
    cells: Cells,
    last: usize,
    values: &[f64],
    width: usize,
    notes: &mut Vec<String>,
) -> Result<()> {
    const LABELS: [&str; 9] =
        ["total", "totals", "subtotal", "sum", "mean", "average", "summe", "gesamt", "totale"];
    let row = cells.text[last..].lines().next().unwrap_or_default();
    let (above, own) = values.split_at(values.len() - width);
    let is_label =
        |word: &str| LABELS.iter().any(|label| word.trim_end_matches(':').eq_ignore_ascii_case(label));
    if !above.is_empty() && words(row).take(2).any(is_label) {
        bail!(
            "line {}: `{}` sums up the rows above, and would count as one more; remove it, or rename it",
            cells.line(last),
            excerpt(row)
        );
    }
    let is_sum = |(column, value): (usize, &f64)| {
        (above.iter().skip(column).step_by(width).sum::<f64>() - value).abs() < 1e-9 * value.abs()
    };
    if above.len() >= 2 * width && own.iter().enumerate().all(is_sum) {
        notes.push(format!(
            "line {} is the sum of the rows above, and was read as one more",
            cells.line(last)
        ));
    }
    Ok(())
}
