//! The chart of time against radius.

use anyhow::Result;
use plotters::prelude::*;
use std::path::Path;

/// A name, and microseconds by radius.
pub type Line = (String, Vec<(usize, f64)>);

pub const COLOURS: [RGBColor; 8] = [
    RGBColor(0, 114, 178),
    RGBColor(0, 158, 115),
    RGBColor(86, 180, 233),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(120, 80, 30),
    RGBColor(213, 60, 0),
    RGBColor(90, 90, 90),
];

pub fn write(path: &Path, lines: &[Line]) -> Result<()> {
    let page = SVGBackend::new(path, (820, 480)).into_drawing_area();
    page.fill(&WHITE)?;
    let slowest =
        lines.iter().flat_map(|line| &line.1).fold(100.0, |slowest: f64, point| slowest.max(point.1));
    let mut builder = ChartBuilder::on(&page);
    builder.margin(14).x_label_area_size(42).y_label_area_size(64);
    let mut chart = builder.build_cartesian_2d(0..100_usize, (5.0..1.2 * slowest).log_scale())?;
    let mut mesh = chart.configure_mesh();
    mesh.light_line_style(TRANSPARENT)
        .label_style(("sans-serif", 15))
        .y_label_formatter(&|time| format!("{time:.0}"));
    mesh.x_desc("radius").y_desc("microseconds, 3840x2160").draw()?;
    for ((name, points), colour) in lines.iter().zip(COLOURS) {
        let style = colour.stroke_width(2);
        chart
            .draw_series(LineSeries::new(points.iter().copied(), style))?
            .label(name)
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 18, y)], style));
    }
    let mut legend = chart.configure_series_labels();
    legend
        .position(SeriesLabelPosition::UpperLeft)
        .label_font(("sans-serif", 15))
        .background_style(WHITE.mix(0.9))
        .draw()?;
    Ok(page.present()?)
}
