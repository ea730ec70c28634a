//! One cell of a table.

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

pub fn is_whole(cell: &str) -> bool {
    let digits = cell.trim_start_matches('-');
    !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether `cell` is like `1,5`: one number with a decimal comma, or two.
pub fn is_two_wholes(cell: &str) -> bool {
    cell.split_once(',')
        .is_some_and(|(whole, fraction)| is_whole(whole) && is_whole(fraction) && !fraction.starts_with('-'))
}

/// What spreadsheets and R write in place of a number. It is an error, and must not pass for a header or a comment.
pub fn is_missing(cell: &str) -> bool {
    let is_error = cell.starts_with('#')
        && cell.len() > 2
        && cell.ends_with(['!', '?'])
        && !cell.contains(|c: char| c.is_lowercase() || c == ' ');
    is_error || ["NA", "N/A", "#N/A", "#NV", "NULL"].iter().any(|mark| cell.eq_ignore_ascii_case(mark))
}
