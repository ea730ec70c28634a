//! GDAL's XML about a raster's bands, as it stands in a TIFF tag or in a `.aux.xml` file.

use super::xml::{Edits, named};
use roxmltree::{Document, Node};

/// `text` without the statistics and histograms, which any operation makes false, and without the no-data value, which a
/// result declares itself. `None` if nothing is left.
pub fn without_statistics(text: &str) -> Option<String> {
    without(text, |node| {
        let key = node.attribute("name").or(node.attribute("key")).unwrap_or_default();
        key.starts_with("STATISTICS_") || node.has_tag_name("Histograms") || node.has_tag_name("NoDataValue")
    })
}

/// `text` without what says which quantity a band's values measure, and how. `None` if nothing is left.
pub fn without_units(text: &str) -> Option<String> {
    without(text, |node| {
        let key = node.attribute("name").or(node.attribute("key")).unwrap_or_default();
        let is_of_band = node.has_attribute("sample") && node.attribute("role") != Some("colorinterp");
        // netCDF's conventions.
        let is_packing = ["scale_factor", "add_offset", "units"].iter().any(|name| key.ends_with(name));
        is_of_band || is_packing || node.has_tag_name("PAMRasterBand")
    })
}

/// The no-data value in a `.aux.xml` file, if its bands agree on one.
pub fn no_data(text: &str) -> Option<String> {
    let document = Document::parse(text).ok()?;
    let mut values = named(document.root(), "NoDataValue").filter_map(|node| node.text()).map(str::trim);
    let first = values.next()?;
    values.all(|value| value == first).then(|| first.to_owned())
}

fn without(text: &str, is_stale: impl Fn(Node) -> bool) -> Option<String> {
    let (document, mut edits) = (Document::parse(text).ok()?, Edits::default());
    edits.remove(document.descendants().filter(|&node| is_stale(node)));
    let is_left = document.root_element().children().any(|node| node.is_element() && !is_stale(node));
    is_left.then(|| edits.apply(text))
}
