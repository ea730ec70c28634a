//! MATLAB's notation: `1 2; 3 4`, with or without commas and brackets.

use super::{
    cells::{content_lines, starts_with_number},
    number::{self, Decimal},
};
use crate::formats::{
    array::{Array, Elements},
    budget::Budget,
    io::excerpt,
};
use anyhow::{Context, Result, ensure};

/// Whether a file's semicolons end rows. They may also part cells whose spaces group thousands, as in `1 234;5 678`.
pub fn is_matrix(text: &str, decimal: Option<Decimal>) -> Result<bool> {
    let Some(first) = content_lines(text).next().map(str::trim) else { return Ok(false) };
    if let Some(inside) = first.strip_prefix('[') {
        return Ok(inside.is_empty() || starts_with_number(inside));
    }
    let is_row = |row: &str| {
        row.split_ascii_whitespace().nth(1).is_some()
            && row.split_ascii_whitespace().all(number::looks_numeric)
    };
    if !first.split_once(';').is_some_and(|(row, _)| is_row(row)) || first.contains(',') {
        return Ok(false);
    }
    let could_be_cells = first.split(';').all(|cell| number::looks_numeric(cell.trim()));
    let is_one_line = content_lines(text).nth(1).is_none();
    ensure!(
        !(could_be_cells && is_one_line && decimal.is_none()),
        "line 1: the spaces in `{}` may group thousands or part numbers; add --decimal point for the first, or put it in [brackets]",
        excerpt(first)
    );
    Ok(!could_be_cells)
}

pub fn parse_matrix(text: &str, decimal: Option<Decimal>) -> Result<Array> {
    parse_lines(text.split(['\n', '\r']), decimal, &mut Budget::new(u64::MAX))
}

pub fn parse_lines<'a>(
    lines: impl Iterator<Item = &'a str>,
    decimal: Option<Decimal>,
    budget: &mut Budget,
) -> Result<Array> {
    let rows =
        lines.flat_map(|line| line.trim().trim_start_matches('[').trim_end_matches([']', ';']).split(';'));
    let (mut values, mut shape): (Vec<f64>, [usize; 2]) = Default::default();
    for (index, row) in (1..).zip(rows.filter(|row| !row.trim().is_empty())) {
        ensure!(
            decimal.is_some() || !has_doubtful_commas(row),
            "row {index}: the commas in `{}` may be decimal marks or part numbers; add --decimal comma or --decimal point",
            excerpt(row.trim())
        );
        let (decimal, before) = (decimal.unwrap_or(Decimal::Point), values.len());
        for part in row.split(|c| c == ',' && decimal == Decimal::Point) {
            ensure!(!part.trim().is_empty(), "row {index}: `` is not a number");
            for cell in part.split_whitespace() {
                if values.len() as u64 == budget.left() {
                    budget.spend(&[values.len() as u64 + 1])?;
                }
                values.push(
                    number::parse(cell, decimal)
                        .with_context(|| format!("row {index}: `{}` is not a number", excerpt(cell)))?,
                );
            }
        }
        let own = values.len() - before;
        ensure!(
            index == 1 || own == shape[1],
            "row {index} has {own} numbers, but the rows above have {}",
            shape[1]
        );
        shape = [index, own];
    }
    Ok(Array { shape: shape.into(), elements: Elements::F64(values) })
}

/// As in `0,25 0,5`, where spaces already part the numbers.
fn has_doubtful_commas(row: &str) -> bool {
    let mut cells = row.split_whitespace();
    cells.clone().nth(1).is_some()
        && cells.clone().any(number::is_two_wholes)
        && cells.all(|cell| number::is_two_wholes(cell) || !cell.contains([',', '.']))
}
