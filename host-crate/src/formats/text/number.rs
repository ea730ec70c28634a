//! One cell of a table.

use anyhow::{Result, bail};
use std::borrow::Cow;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Decimal {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}

/// Marks that only ever group thousands.
const GROUPING: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// Whether `whole` is digits in groups of three with `mark` between.
fn is_grouped(whole: &str, mark: impl Fn(char) -> bool) -> bool {
    let mut groups = whole.trim_start_matches(['-', '+', '−']).split(mark);
    let digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    groups
        .next()
        .is_some_and(|first| (1..=3).contains(&first.len()) && digits(first) && !first.starts_with('0'))
        && groups.all(|group| group.len() == 3 && digits(group))
}

pub fn parse(cell: &str, decimal: Decimal) -> Option<f64> {
    let plain = if decimal == Decimal::Point { cell.parse().ok() } else { None };
    plain.or_else(|| {
        let (point, thousands) = if decimal == Decimal::Point { ('.', ',') } else { (',', '.') };
        let (whole, fraction) =
            cell.split_once(point).map_or((cell, None), |(whole, fraction)| (whole, Some(fraction)));
        let groups = |c: char| c == thousands || GROUPING.contains(&c);
        if whole.contains(groups) && !is_grouped(whole, groups) {
            return None;
        }
        let text =
            whole.replace(groups, "") + &fraction.map_or(String::new(), |fraction| format!(".{fraction}"));
        text.replace('−', "-").parse().ok()
    })
}

pub fn looks_numeric(cell: &str) -> bool {
    parse(cell, Decimal::Point).or_else(|| parse(cell, Decimal::Comma)).is_some()
}

/// What spreadsheets and R write in place of a number. It is an error, and must not pass for a header or a comment.
pub fn is_missing(cell: &str) -> bool {
    ["NA", "N/A", "#N/A", "NULL", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?"]
        .iter()
        .any(|mark| cell.trim().eq_ignore_ascii_case(mark))
}

/// The decimal mark that the cells show. A cell such as `1,234` shows none.
pub fn find_decimal<'a>(
    rows: impl Iterator<Item = (usize, Vec<Cow<'a, str>>)>,
    delimiter: Option<char>,
) -> Result<Decimal> {
    let (mut point, mut comma, mut doubtful) = (None, None, None);
    for (line, cells) in rows {
        for cell in cells.iter().filter(|cell| cell.contains(['.', ','])) {
            let slot = match (parse(cell, Decimal::Point), parse(cell, Decimal::Comma)) {
                (Some(_), None) => &mut point,
                (None, Some(_)) => &mut comma,
                (Some(_), Some(_)) if cell.contains(',') || delimiter == Some(';') => &mut doubtful,
                _ => continue,
            };
            slot.get_or_insert_with(|| (line, cell.to_string()));
        }
    }
    match (point, comma, doubtful) {
        (Some((a, point)), Some((b, comma)), _) => bail!(
            "line {a} has a decimal point in `{point}`, but line {b} has a decimal comma in `{comma}`; use one kind"
        ),
        (None, Some(_), _) => Ok(Decimal::Comma),
        (None, None, Some((line, cell))) => bail!(
            "line {line}: the mark in `{cell}` may be decimal or group thousands; add --decimal comma or --decimal point"
        ),
        _ => Ok(Decimal::Point),
    }
}
