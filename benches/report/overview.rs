//! The chart with which each page opens. It is drawn from one of the page's tables, so the two cannot disagree.

use crate::{chart::COLOURS, table::Place};
use anyhow::{Context, Result};
use plotters::prelude::*;
use std::path::Path;

struct Chart {
    section: &'static str,
    unit: &'static str,
    /// The columns that name a row.
    names: &'static [&'static str],
    /// The columns that are drawn, by the starts of their titles, and what the legend calls each.
    series: &'static [(&'static str, &'static str)],
    /// Whether a row of this name is drawn.
    takes: fn(&str) -> bool,
}

const OURS: (&str, &str) = ("ironwarp", "ironwarp");
const MICROSECONDS: &str = "microseconds";

const fn chart(section: &'static str, series: &'static [(&'static str, &'static str)]) -> Chart {
    Chart { section, unit: MICROSECONDS, names: &["Case"], series, takes: |_| true }
}

#[rustfmt::skip]
const CHARTS: [Chart; 10] = [
    Chart { unit: "seconds", ..chart("folders", &[("`auto`", "ironwarp"), ("`cpu`", "ironwarp on the CPU"), ("libvips", "libvips")]) },
    chart("jpeg", &[OURS, ("nvJPEG", "nvJPEG"), ("libjpeg-turbo", "libjpeg-turbo, one core")]),
    Chart { names: &["Image", "Taps"], ..chart("blur", &[OURS, ("NPP", "NPP"), ("Copy", "a copy")]) },
    Chart { takes: |name| !name.contains("crops"), ..chart("resize", &[OURS, ("NPP", "NPP"), ("torch", "torch")]) },
    Chart { takes: |name| name.contains("grey u8") || name.contains("bilateral"), ..chart("ranks", &[OURS, ("NPP", "NPP"), ("CuPy", "CuPy")]) },
    Chart { takes: |name| !name.contains("first call"), ..chart("tensors", &[OURS, ("torch", "torch"), ("CuPy", "CuPy")]) },
    Chart { names: &["Kernel"], ..chart("pairs", &[("Rust, `--fma`", "Rust"), ("CUDA C", "CUDA C")]) },
    Chart { names: &["Operation"], ..chart("compare", &[("GPU kernel", "GPU"), ("CPU", "CPU"), ("GPU with", "GPU with transfers")]) },
    Chart { unit: "milliseconds", takes: |name| name.contains("blur"), ..chart("cpu", &[OURS, ("OpenCV", "OpenCV"), ("libblur", "libblur")]) },
    chart("python", &[OURS, ("Its time", "its peer")]),
];

/// Pixels: of a row, and of a letter in its name.
const ROW: u32 = 24;
const LETTER: u32 = 8;

/// The number with which a cell starts.
fn number(cell: &str) -> Option<f64> {
    cell.trim_start_matches('*').split(['*', ' ']).next()?.parse().ok()
}

/// A logarithmic axis has room to name only 1, 2 and 5 of each decade.
fn tick(time: &f64) -> String {
    let text = (*time as f32).to_string();
    if matches!(text.trim_matches(['0', '.']), "1" | "2" | "5") { text } else { String::new() }
}

/// A row's name, and its time in each series.
type Row = (String, Vec<Option<f64>>);

impl Chart {
    fn rows(&self, table: &str) -> Result<Vec<Row>> {
        let mut lines = table
            .lines()
            .filter_map(|line| line.strip_prefix('|'))
            .map(|line| line.split('|').map(str::trim).collect());
        let header: Vec<&str> = lines.next().context("there is no table")?;
        let column = |title: &str| {
            header
                .iter()
                .position(|own| own.starts_with(title))
                .with_context(|| format!("there is no column `{title}`"))
        };
        let names = self.names.iter().map(|title| column(title)).collect::<Result<Vec<usize>>>()?;
        let series = self.series.iter().map(|(title, _)| column(title)).collect::<Result<Vec<usize>>>()?;
        let row = |cells: Vec<&str>| {
            let part = |&column: &usize| {
                if number(cells[column]).is_some() && column > 0 {
                    format!("{} {}", cells[column], header[column].to_lowercase())
                } else {
                    cells[column].replace('`', "")
                }
            };
            (
                names.iter().map(part).collect::<Vec<String>>().join(", "),
                series.iter().map(|&column| number(cells[column])).collect(),
            )
        };
        Ok(lines.skip(1).map(row).filter(|(name, _)| (self.takes)(name)).collect())
    }

    /// A row of dots for each case, on a logarithmic axis.
    fn draw(&self, rows: &[Row], path: &Path) -> Result<()> {
        let times = || rows.iter().flat_map(|(_, times)| times).flatten().copied();
        let (least, most) = (times().fold(f64::MAX, f64::min), times().fold(0.0, f64::max));
        let names_width = 24 + LETTER * rows.iter().map(|(name, _)| name.len() as u32).max().unwrap_or(0);
        let page =
            SVGBackend::new(path, (names_width + 520, 100 + ROW * rows.len() as u32)).into_drawing_area();
        page.fill(&WHITE)?;
        let (legend, plot) = page.split_vertically(34);
        let font = ("sans-serif", 17).into_font();

        let mut builder = ChartBuilder::on(&plot);
        builder.margin_right(30).x_label_area_size(52).y_label_area_size(names_width);
        let last = rows.len() as i32 - 1;
        let mut chart =
            builder.build_cartesian_2d((least / 1.5..1.5 * most).log_scale(), (0..last).into_segmented())?;
        let name = |place: &SegmentValue<i32>| match *place {
            SegmentValue::CenterOf(place) => rows[(last - place) as usize].0.clone(),
            _ => String::new(),
        };
        let mut mesh = chart.configure_mesh();
        mesh.light_line_style(TRANSPARENT)
            .label_style(font.clone())
            .y_labels(rows.len())
            .y_label_formatter(&name);
        mesh.x_label_formatter(&tick).x_desc(format!("{}; further left is faster", self.unit)).draw()?;

        let mut x = names_width as i32;
        for (index, ((_, label), colour)) in
            self.series.iter().zip([COLOURS[0], COLOURS[4], COLOURS[7]]).enumerate()
        {
            // Ours is a disc and the others are rings, so that neither hides the other.
            let (radius, style) = if index == 0 { (5, colour.filled()) } else { (6, colour.stroke_width(2)) };
            let dots = rows
                .iter()
                .zip((0..=last).rev())
                .filter_map(|((_, times), place)| Some((times[index]?, SegmentValue::CenterOf(place))));
            chart.draw_series(dots.map(|dot| Circle::new(dot, radius, style)))?;
            legend.draw(&Circle::new((x + 6, 17), radius, style))?;
            legend.draw(&Text::new(*label, (x + 18, 11), font.clone()))?;
            x += 44 + LETTER as i32 * label.len() as i32;
        }
        Ok(page.present()?)
    }
}

pub fn draw_all(docs: &Path) -> Result<()> {
    CHARTS.iter().try_for_each(|chart| {
        let place = Place::find(docs, chart.section)?;
        let rows = chart.rows(&place.table).with_context(|| format!("cannot chart `{}`", chart.section))?;
        chart.draw(&rows, &place.page.with_extension("svg"))
    })
}
