//! Tables of numbers, as spreadsheets, MATLAB and people write them.
//!
//! Lines above the numbers are skipped and reported. Whatever could be read in two ways is refused.

use super::number::{self, Decimal};
use crate::formats::{
    array::{Array, Elements, Printed, typed},
    format::Format,
};
use anyhow::{Context, Result, bail, ensure};
use std::borrow::Cow;

/// Whether the text is UTF-16, and then whether it is little-endian.
fn utf16_order(bytes: &[u8]) -> Option<bool> {
    match bytes {
        [0xff, 0xfe, ..] | [1..=255, 0, 1..=255, 0, ..] => Some(true),
        [0xfe, 0xff, ..] | [0, 1..=255, 0, 1..=255, ..] => Some(false),
        _ => None,
    }
}

fn decode(bytes: &[u8]) -> Cow<'_, str> {
    match utf16_order(bytes) {
        Some(little) => {
            let units = bytes
                .as_chunks::<2>()
                .0
                .iter()
                .map(|&pair| if little { u16::from_le_bytes(pair) } else { u16::from_be_bytes(pair) });
            String::from_utf16_lossy(&units.collect::<Vec<u16>>()).into()
        }
        // Outside UTF-8, only a title's letters and the no-break space matter, and Latin-1 has those.
        None => str::from_utf8(bytes)
            .map_or_else(|_| bytes.iter().map(|&byte| char::from(byte)).collect(), Cow::from),
    }
}

pub fn is_text(start: &[u8]) -> bool {
    !decode(start).chars().any(|c| c < ' ' && !c.is_whitespace() && c != '\x1a')
}

/// The cells of a line, without empty ones at its end. A delimiter of `None` is any run of spaces.
fn cells(line: &str, delimiter: Option<char>) -> Vec<Cow<'_, str>> {
    let mut cells: Vec<Cow<str>> = match delimiter {
        None => line.split_ascii_whitespace().map(|cell| cell.trim_matches('"').into()).collect(),
        Some(delimiter) if !line.contains('"') => {
            line.split(delimiter).map(|cell| cell.trim().into()).collect()
        }
        Some(delimiter) => {
            let mut reader = csv::ReaderBuilder::new()
                .has_headers(false)
                .delimiter(delimiter as u8)
                .from_reader(line.as_bytes());
            let record = reader.records().flatten().next().unwrap_or_default();
            record.iter().map(|cell| cell.trim().trim_matches('"').to_owned().into()).collect()
        }
    };
    while cells.last().is_some_and(|cell| cell.is_empty()) {
        cells.pop();
    }
    cells
}

fn starts_with_number(line: &str) -> bool {
    line.split(|c: char| c.is_whitespace() || ",;|\"[".contains(c))
        .find(|word| !word.is_empty())
        .is_some_and(number::looks_numeric)
}

fn find_delimiter(lines: &[(usize, &str)], decimal: Option<Decimal>) -> Option<char> {
    let data = || lines.iter().map(|line| line.1.trim()).filter(|line| starts_with_number(line));
    let unquoted = |line: &str, mark: char| line.split('"').step_by(2).any(|part| part.contains(mark));
    // Tabs that only pad, or that mix with spaces, are plain white space.
    let tabs_align =
        data().any(|line| line.split('\t').any(|cell| cell.trim().contains(' ') || cell.ends_with(',')));
    let marks = [(';', true), ('|', true), ('\t', !tabs_align), (',', decimal != Some(Decimal::Comma))];
    marks
        .into_iter()
        .find(|&(mark, allowed)| allowed && data().any(|line| unquoted(line, mark)))
        .map(|(mark, _)| mark)
}

pub(super) fn table(rows: usize, values: Vec<f64>) -> Array {
    Array { shape: vec![rows, values.len() / rows.max(1)], elements: Elements::F64(values) }
}

/// Reads MATLAB's notation: `1 2; 3 4`, with or without commas and brackets.
pub fn parse_matrix(text: &str) -> Result<Array> {
    let (mut values, mut rows) = (Vec::new(), 0);
    for row in text
        .trim()
        .trim_start_matches('[')
        .trim_end_matches([']', ';'])
        .split([';', '\n', '\r'])
        .filter(|row| !row.trim().is_empty())
    {
        let before = values.len();
        for cell in row.split(',').flat_map(|part| {
            if part.trim().is_empty() { vec![""] } else { part.split_whitespace().collect() }
        }) {
            values.push(
                number::parse(cell, Decimal::Point)
                    .with_context(|| format!("row {}: `{cell}` is not a number", rows + 1))?,
            );
        }
        let (width, own) = (before.checked_div(rows), values.len() - before);
        rows += 1;
        ensure!(
            width.is_none_or(|width| width == own),
            "row {rows} has {own} numbers, but the rows above have {}",
            width.unwrap_or(0)
        );
    }
    Ok(table(rows, values))
}

/// The table, and the format that is most like the file's.
pub fn read(bytes: &[u8], decimal: Option<Decimal>, notes: &mut Vec<String>) -> Result<(Array, Format)> {
    let text = decode(bytes);
    let text = text.trim_start_matches('\u{feff}').trim_end_matches('\x1a');
    let is_content = |line: &&str| {
        line.contains(|c: char| !c.is_whitespace() && !",;|\"".contains(c)) && !is_comment(line)
    };
    let lines: Vec<(usize, &str)> = (1..)
        .zip(text.lines().flat_map(|line| line.split('\r')))
        .filter(|line| is_content(&line.1))
        .collect();
    let rows_end_in_semicolons = |line: &str| {
        line.split(';').next().is_some_and(|row| {
            line.contains(';') && row.split_ascii_whitespace().count() > 1 && starts_with_number(row)
        })
    };
    if lines.first().is_some_and(|first| {
        first.1.trim_start().starts_with('[') || rows_end_in_semicolons(first.1) && !first.1.contains(',')
    }) {
        let matrix = parse_matrix(&lines.iter().map(|line| line.1).collect::<Vec<&str>>().join("\n"));
        if matrix.is_ok() {
            return Ok((matrix?, Format::Txt));
        }
    }

    let delimiter = find_delimiter(&lines, decimal);
    let width = lines
        .iter()
        .rev()
        .find(|line| starts_with_number(line.1))
        .map_or(0, |line| cells(line.1, delimiter).len());
    // A line as wide as the table that holds numbers is more likely a mistyped row than a title.
    let is_header = |line: &str| {
        let cells = cells(line, delimiter);
        let numbers = cells.iter().filter(|cell| number::looks_numeric(cell)).count();
        let wordy = cells.iter().find(|cell| !cell.is_empty()).is_some_and(|first| {
            !first.starts_with(|c: char| c.is_ascii_digit()) && !number::looks_numeric(first)
        });
        wordy
            && !cells.iter().any(|cell| number::is_missing(cell))
            && (numbers == 0 || cells.len() != width || delimiter.is_none() && 2 * numbers < width)
    };
    let (headers, data) = lines.split_at(lines.iter().take_while(|line| is_header(line.1)).count());
    ensure!(headers.is_empty() || !data.is_empty(), "it holds no row of numbers alone, and is no image");
    notes.extend(headers.iter().map(|(number, line)| {
        format!("line {number} was skipped as a header: {}", line.trim().chars().take(60).collect::<String>())
    }));

    // Spreadsheets keep the empty columns left of a table.
    let margin = data
        .iter()
        .map(|line| cells(line.1, delimiter).iter().take_while(|cell| cell.is_empty()).count())
        .min()
        .unwrap_or(0);
    let rows = || data.iter().map(|&(number, line)| (number, cells(line, delimiter).split_off(margin)));
    if decimal.is_none() && delimiter == Some(',') {
        check_commas(headers.last().map(|line| cells(line.1, delimiter).len()), data)?;
    }
    let decimal = decimal.map_or_else(|| number::find_decimal(rows(), delimiter), Ok)?;
    let (mut values, mut width) = (Vec::new(), None);
    for (line, cells) in rows() {
        for (column, cell) in (1 + margin..).zip(&cells) {
            match number::parse(cell, decimal) {
                Some(value) => values.push(value),
                None if cell.is_empty() => {
                    bail!("line {line}, column {column} is empty; write NaN for a missing value")
                }
                None => bail!("line {line}, column {column}: `{cell}` is not a number"),
            }
        }
        let width = *width.get_or_insert(cells.len());
        ensure!(
            cells.len() == width,
            "line {line} has {} numbers, but line {} has {width}",
            cells.len(),
            data[0].0
        );
    }
    let format = match delimiter {
        None => Format::Txt,
        Some('\t') => Format::Tsv,
        _ => Format::Csv,
    };
    Ok((table(data.len(), values), format))
}

fn is_comment(line: &str) -> bool {
    let line = line.trim_start();
    line.starts_with(['#', '%']) && !line.split([',', ';', '\t']).next().is_some_and(number::is_missing)
}

/// Refuses a table whose commas may be decimal marks, or may group thousands, and not part cells.
fn check_commas(header_cells: Option<usize>, data: &[(usize, &str)]) -> Result<()> {
    let digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let halves = |cell: &str| {
        cell.split_once(',')
            .is_some_and(|(whole, fraction)| digits(whole.trim_start_matches('-')) && digits(fraction))
    };
    let all_halves =
        data.iter().all(|line| line.1.split_whitespace().all(|cell| halves(cell) || !cell.contains(',')));
    let suspect = |line: &str| {
        let leading_zero = line
            .split(',')
            .nth(1)
            .is_some_and(|fraction| fraction.trim().len() > 1 && fraction.starts_with('0'));
        line.contains(',') && (header_cells == Some(1) || leading_zero || line.split_whitespace().count() > 1)
    };
    match data.iter().find(|line| all_halves && suspect(line.1)) {
        Some((number, line)) => bail!(
            "line {number}: the comma in `{}` may be a decimal mark or part two numbers; add --decimal comma or --decimal point",
            line.trim()
        ),
        None => Ok(()),
    }
}

/// One line for each index of the first dimension. A vector is one line.
pub fn write(array: &Array, delimiter: &str) -> Vec<u8> {
    let rows = if array.shape.len() > 1 { array.shape[0] } else { 1 };
    let (width, mut out) = ((array.elements.len() / rows.max(1)).max(1), Vec::new());
    typed!(&array.elements, values => for (i, value) in values.iter().enumerate() {
        out.extend(value.text().bytes().chain(if (i + 1) % width == 0 { "\n" } else { delimiter }.bytes()));
    });
    out
}
