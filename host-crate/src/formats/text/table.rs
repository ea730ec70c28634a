//! Finds the numbers in rows of cells. It looks at them all before it takes memory for any.

use super::{
    cells::{Cells, TextRow, content_lines, words},
    doubts::{self, Commas, DecimalMarks},
    hints::TableHints,
    number::{self, Decimal, looks_numeric},
};
use crate::formats::{
    array::{Array, Elements, zeroed},
    budget::Budget,
    io::excerpt,
};
use anyhow::{Context, Result, bail, ensure};
use std::ops::ControlFlow::{Break, Continue};

/// The most skipped lines, and columns, that are reported one by one.
const MOST_NOTES: usize = 8;

/// What lies above the numbers.
#[derive(Default)]
struct Heading {
    /// The place of the first row of numbers.
    end: Option<usize>,
    /// The cells of the last line.
    names: Option<Vec<String>>,
    /// That line itself.
    line: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum TableColumn {
    Empty,
    Words,
    /// The rows' numbers, as pandas and R write them.
    Index,
    Numbers,
}

struct Survey {
    rows: usize,
    columns: Vec<TableColumn>,
    decimal: Decimal,
    /// The place of the first row that reaches the last column of numbers.
    widest: usize,
    /// The place of the last row.
    last: usize,
}

pub fn read(
    mut cells: Cells,
    hints: TableHints,
    budget: &mut Budget,
    notes: &mut Vec<String>,
) -> Result<Array> {
    let mut found: Vec<String> = Vec::new();
    if hints.has_totals == Some(true) {
        cells = without_last_row(cells, &mut found)?;
    }
    let heading = heading(cells, hints.has_header, &mut found)?;
    let start = heading.end.context("it holds no row of numbers")?;
    let survey = survey(cells, start, &heading, hints.decimal, budget)?;
    let is_named = heading.names.as_ref().is_some_and(|names| names.len() >= survey.columns.len());
    if hints.has_header.is_none()
        && !is_named
        && doubts::may_open_with_header(&cells.text[start..], cells.delimiter.is_some())
    {
        bail!(
            "line {}: `{}` may name the columns or be data; add --header yes or --header no",
            cells.line(start),
            cells.excerpt(start)
        );
    }
    let width = survey.columns.iter().filter(|&&column| column == TableColumn::Numbers).count();
    budget.spend(&[survey.rows as u64, width as u64])?;
    let skipped = (1..).zip(&survey.columns).filter_map(|(number, column)| match column {
        TableColumn::Words => Some(format!("column {number} was skipped, since it holds no numbers")),
        TableColumn::Index => Some(format!("column {number} was skipped as the rows' index")),
        TableColumn::Empty | TableColumn::Numbers => None,
    });
    note_few(skipped, "columns", &mut found);
    let values = parse(cells, start, &survey, width)?;
    if hints.has_totals.is_none() && survey.columns.contains(&TableColumn::Words) {
        doubts::check_totals(cells, survey.last, &values, width)?;
    }
    notes.append(&mut found);
    Ok(Array { shape: vec![survey.rows, width], elements: Elements::F64(values) })
}

fn without_last_row<'a>(cells: Cells<'a>, notes: &mut Vec<String>) -> Result<Cells<'a>> {
    let mut last = 0;
    cells.visit(0, &mut |row| {
        last = row.start;
        Ok(Continue(()))
    })?;
    notes.push(format!("line {} was skipped as the totals", cells.line(last)));
    Ok(Cells { text: &cells.text[..last], ..cells })
}

fn note_few(mut all: impl Iterator<Item = String>, what: &str, notes: &mut Vec<String>) {
    notes.extend(all.by_ref().take(MOST_NOTES));
    notes.extend(
        Some(all.count()).filter(|&more| more > 0).map(|more| format!("{more} more {what} were skipped")),
    );
}

fn heading(cells: Cells, has_header: Option<bool>, notes: &mut Vec<String>) -> Result<Heading> {
    let extents = |row: TextRow| [row.extent(|cell| !cell.is_empty()), row.extent(looks_numeric)];
    let (mut usual, mut has_labels) = ([0; 2], false);
    let last = content_lines(cells.text).rfind(|line| words(line).any(looks_numeric));
    Cells { text: last.unwrap_or_default(), ..cells }.visit(0, &mut |row| {
        (usual, has_labels) = (extents(row), row.cells().next().is_some_and(is_word));
        Ok(Break(()))
    })?;

    // A line as wide as the table that holds numbers is more likely a mistyped row than a title.
    let is_header = |row: TextRow, is_first: bool| {
        let (numbers, own) = (row.cells().filter(|cell| looks_numeric(cell)).count(), extents(row));
        let is_wordy = row.cells().find(|cell| !cell.is_empty()).is_some_and(|first| {
            is_word(first) && (numbers == 0 && has_labels || !first.starts_with(|c: char| c.is_ascii_digit()))
        });
        let is_unlike = own[0] != usual[0] && own[1] != usual[1]
            || cells.delimiter.is_none() && !has_labels && 2 * numbers < usual[0];
        let is_title = is_wordy && !row.cells().any(number::is_missing) && (numbers == 0 || is_unlike);
        is_title
            || is_first
                && has_header.unwrap_or_else(|| own[0] == usual[0] && numbers_columns(row, has_labels))
    };
    let (mut heading, mut skipped, mut count) = (Heading::default(), Vec::<String>::new(), 0);
    let (mut has_names, mut doubtful) = (false, None);
    cells.visit(0, &mut |row| {
        if !is_header(row, !has_names) {
            heading.end = Some(row.start);
            return Ok(Break(()));
        }
        count += 1;
        if count <= MOST_NOTES {
            skipped.push(format!(
                "line {} was skipped as a header: {}",
                cells.line(row.start),
                excerpt(row.raw.trim())
            ));
        }
        doubtful = doubts::may_be_flawed_data(row, usual[0], has_labels, has_names).then_some(row.start);
        // A row of units below the names may leave cells empty, which must not make the first column an unnamed index.
        if has_names && row.cells().next() == Some("") {
            return Ok(Continue(()));
        }
        has_names = extents(row)[0] == usual[0] || row.cells().all(looks_numeric);
        row.raw.clone_into(&mut heading.line);
        heading.names = Some(row.cells().take(extents(row)[0]).map(str::to_owned).collect());
        Ok(Continue(()))
    })?;
    if let Some(start) = doubtful.filter(|_| heading.end.is_some() && has_header != Some(true)) {
        bail!(
            "line {}: `{}` may be a header, or a row with a value that is missing or no number; correct it, or add --header yes",
            cells.line(start),
            cells.excerpt(start)
        );
    }
    note_few(skipped.into_iter().chain(std::iter::repeat(String::new())).take(count), "header lines", notes);
    Ok(heading)
}

fn is_word(cell: &str) -> bool {
    !cell.is_empty() && !looks_numeric(cell) && !number::is_missing(cell)
}

/// Whether `row` names its columns by number: pandas' `,0,1,2`, or `country,2023,2024` above rows with labels.
fn numbers_columns(row: TextRow, has_labels: bool) -> bool {
    let corner = row.cells().next().unwrap_or_default();
    let names: Option<Vec<u64>> = row.cells().skip(1).map(|cell| cell.parse().ok()).collect();
    let Some(names) = names.filter(|names| !names.is_empty()) else { return false };
    let count_from_zero = names.iter().copied().eq(0..names.len() as u64);
    corner.is_empty() && count_from_zero
        || has_labels && (corner.is_empty() || doubts::are_years(&names) && is_word(corner))
}

fn survey(
    cells: Cells,
    start: usize,
    heading: &Heading,
    decimal: Option<Decimal>,
    budget: &mut Budget,
) -> Result<Survey> {
    let mut survey =
        Survey { rows: 0, columns: Vec::new(), decimal: Decimal::Point, widest: start, last: start };
    let names = heading.names.as_deref();
    let mut marks = DecimalMarks::new(names.is_some());
    let mut commas = Commas::new(names.map(|names| (heading.line.as_str(), names.len())));
    let (mut last_numbers, mut counts_rows, has_commas) = (0, true, cells.delimiter == Some(b','));
    cells.visit(start, &mut |row| {
        (survey.rows, survey.last) = (survey.rows + 1, row.start);
        if survey.rows as u64 > budget.left() {
            budget.spend(&[survey.rows as u64])?;
        }
        for (index, cell) in row.cells().enumerate().filter(|(_, cell)| !cell.is_empty()) {
            if index >= survey.columns.len() {
                survey.columns.resize(index + 1, TableColumn::Empty);
            }
            if survey.columns[index] != TableColumn::Numbers {
                survey.columns[index] = if is_word(cell)
                    || number::is_missing(cell) && survey.columns[index] == TableColumn::Words
                {
                    TableColumn::Words
                } else {
                    TableColumn::Numbers
                };
            }
            if survey.columns[index] == TableColumn::Numbers && index > last_numbers {
                (last_numbers, survey.widest) = (index, row.start);
            }
            marks.see(cells, row, index, cell);
        }
        counts_rows = counts_rows
            && row.raw.starts_with('"')
            && row.cells().next().is_some_and(|first| first.parse() == Ok(survey.rows));
        if has_commas {
            commas.see(row);
        }
        Ok(Continue(()))
    })?;
    if decimal.is_none() {
        commas.check(cells)?;
    }
    survey.decimal = decimal.map_or_else(|| marks.decide(cells), Ok)?;

    survey.settle_columns(names, counts_rows, cells.delimiter.is_some());
    Ok(survey)
}

impl Survey {
    /// Decides what the header and the whole table say of each column. `counts_rows` says that the first counts from 1.
    fn settle_columns(&mut self, names: Option<&[String]>, counts_rows: bool, is_delimited: bool) {
        let last_numbers =
            self.columns.iter().rposition(|&column| column == TableColumn::Numbers).unwrap_or(0);
        // pandas leaves the index's name empty, and R's `write.table` leaves it out.
        let is_unnamed = |names: &[String]| {
            names.len() == self.columns.len() && matches!(names[0].as_str(), "" | "Unnamed: 0")
                || counts_rows && names.len() + 1 == self.columns.len()
        };
        if last_numbers > 0 && self.columns[0] == TableColumn::Numbers && names.is_some_and(is_unnamed) {
            self.columns[0] = TableColumn::Index;
        }
        // One bare row shows no column of labels, and neither does a table with nothing else. Gaps inside are missing values.
        let has_labels = (self.rows > 1 || names.is_some()) && self.columns.contains(&TableColumn::Numbers);
        let first = self.columns.iter().position(|&column| column == TableColumn::Numbers).unwrap_or(0);
        for (index, column) in self.columns.iter_mut().enumerate() {
            if *column == TableColumn::Words && !has_labels
                || *column == TableColumn::Empty && (first..last_numbers).contains(&index)
            {
                *column = TableColumn::Numbers;
            }
        }
        // A column that has a name is missed if it goes without a word.
        for (index, _) in names.unwrap_or_default().iter().enumerate().filter(|(_, name)| !name.is_empty()) {
            match self.columns.get_mut(index) {
                Some(column @ TableColumn::Empty) => *column = TableColumn::Words,
                None if is_delimited => self.columns.push(TableColumn::Words),
                _ => {}
            }
        }
    }
}

fn parse(cells: Cells, start: usize, survey: &Survey, width: usize) -> Result<Vec<f64>> {
    let mut values = zeroed::<f64>(survey.rows * width)?;
    let mut rows = values.chunks_mut(width.max(1));
    cells.visit(start, &mut |row| {
        let (out, line) = (rows.next().context("it holds no row of numbers")?, || cells.line(row.start));
        let wanted = (1..)
            .zip(row.cells())
            .zip(&survey.columns)
            .filter(|(_, column)| **column == TableColumn::Numbers);
        let mut count = 0;
        for (((column, cell), _), out) in wanted.zip(out) {
            match number::parse(cell, survey.decimal) {
                Some(value) => *out = value,
                None if cell.is_empty() => {
                    bail!("line {}, column {column} is empty; write NaN for a missing value", line())
                }
                None => bail!("line {}, column {column}: `{}` is not a number", line(), excerpt(cell)),
            }
            count += 1;
        }
        ensure!(
            count == width,
            "line {} has {count} numbers, but line {} has {width}",
            line(),
            cells.line(survey.widest)
        );
        Ok(Continue(()))
    })?;
    Ok(values)
}
