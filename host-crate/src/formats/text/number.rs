//! One cell of a table.

/// The decimal mark of a text file's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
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
        if cell.contains(|c| narrow(c) != c) {
            return parse(&cell.chars().map(narrow).collect::<String>(), decimal);
        }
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

/// The ASCII form of a full-width character, as East Asian keyboards type digits.
fn narrow(c: char) -> char {
    if ('！'..='～').contains(&c) { char::from((u32::from(c) - 0xfee0) as u8) } else { c }
}

/// The text before the number that ends `cell`, and that number: `<0.05`, `$12` or `about 3.5`, but not the name `PM2.5`.
pub fn split_prefix(cell: &str) -> Option<(&str, &str)> {
    let (prefix, number) = cell.split_at(cell.find(char::is_numeric)?);
    let is_apart = prefix.ends_with(' ') || !prefix.is_empty() && !prefix.contains(char::is_alphabetic);
    (is_apart && looks_numeric(number)).then_some((prefix, number))
}

pub fn looks_numeric(cell: &str) -> bool {
    parse(cell, Decimal::Point).or_else(|| parse(cell, Decimal::Comma)).is_some()
}

pub fn is_whole(cell: &str) -> bool {
    let digits = cell.trim_start_matches('-');
    !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether `text` reads as one number, with a digit on both sides of each comma: `7.100,25` or `1,234.5`, but not `1, 2`.
pub fn is_one_number(text: &str, decimal: Decimal) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    text.match_indices(',')
        .all(|(at, _)| text[..at].ends_with(is_digit) && text[at + 1..].starts_with(is_digit))
        && parse(text, decimal).is_some()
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
