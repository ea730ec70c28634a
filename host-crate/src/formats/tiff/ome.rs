//! OME-XML, which describes a microscope's stacks.

use super::stack::{Outer, Stack};
use crate::formats::array::Elements;
use roxmltree::{Document, Node};
use std::ops::Range;

fn named<'a>(parent: Node<'a, 'a>, name: &'a str) -> impl Iterator<Item = Node<'a, 'a>> {
    parent.descendants().filter(move |node| node.tag_name().name() == name)
}

fn number(node: Node, attribute: &str) -> Option<usize> {
    node.attribute(attribute)?.parse().ok()
}

/// `text` with each of `places`, which are in order, replaced by what comes with it.
fn replaced(text: &str, places: impl IntoIterator<Item = (Range<usize>, impl AsRef<str>)>) -> String {
    let (mut out, mut done) = (String::new(), 0);
    for (place, with) in places {
        if let Some(before) = text.get(done..place.start) {
            out.extend([before, with.as_ref()]);
            done = place.end;
        }
    }
    out + &text[done..]
}

/// `None` if `text` is no OME-XML. Each page holds `samples` of the channels.
pub fn read(text: &str, samples: usize, notes: &mut Vec<String>) -> Option<Stack> {
    text.contains("OME").then_some(())?;
    let document = Document::parse(text).ok()?;
    let root = Some(document.root_element()).filter(|root| root.tag_name().name() == "OME")?;
    // A plane may name its file. Left in, that would lead a reader of the result back to the unfiltered data.
    let files = || named(root, "UUID");
    if named(root, "BinaryOnly").next().is_some() || files().any(|file| file.text() != root.attribute("UUID"))
    {
        notes.push("its OME description spans several files, and was left out".to_owned());
        return Some(Stack::default());
    }
    let axes = match named(root, "Pixels").collect::<Vec<Node>>()[..] {
        [pixels] => axes(pixels, samples).unwrap_or_default(),
        _ => Vec::new(),
    };
    Some(Stack {
        axes,
        lasting: Some(replaced(text, files().map(|file| (file.range(), "")))),
        may_be_contiguous: false,
    })
}

/// `None` unless the pages lie in the order of the axes.
fn axes(pixels: Node, samples: usize) -> Option<Outer> {
    let length = |axis: char| {
        Some(number(pixels, &format!("Size{axis}"))?.div_ceil(if axis == 'C' { samples } else { 1 }))
    };
    let order = pixels
        .attribute("DimensionOrder")?
        .strip_prefix("XY")
        .filter(|order| order.chars().all(|axis| "ZCT".contains(axis)))?;
    let axes: Outer = order.chars().rev().map(|axis| Some((axis, length(axis)?))).collect::<Option<_>>()?;
    let is_in_place = |run: Node| {
        let first = |axis: char| number(run, &format!("First{axis}")).unwrap_or(0);
        let index = axes
            .iter()
            .fold(0, |index: usize, &(axis, len)| index.saturating_mul(len).saturating_add(first(axis)));
        index == number(run, "IFD").unwrap_or(0)
    };
    named(pixels, "TiffData")
        .all(is_in_place)
        .then(|| axes.iter().map(|&(axis, len)| (axis.to_ascii_lowercase(), len)).collect())
}

/// `text` with its pixel type made that of `elements`, if it is OME-XML. Types that we lack are widened on reading.
pub fn retyped(text: &str, elements: &Elements) -> Option<String> {
    let document = Document::parse(text).ok()?;
    let name = match elements {
        Elements::U8(_) => "uint8",
        Elements::U16(_) => "uint16",
        Elements::U32(_) => "uint32",
        Elements::I16(_) => "int16",
        Elements::I32(_) => "int32",
        Elements::F32(_) => "float",
        Elements::F64(_) => "double",
        Elements::I64(_) | Elements::F16(_) => return None,
    };
    let types = named(document.root(), "Pixels").filter_map(|pixels| pixels.attribute_node("Type"));
    Some(replaced(text, types.map(|attribute| (attribute.range_value(), name))))
}

/// `text` for images whose width and height go `from` these `to` those, unless it describes others too. Regions of
/// interest are left out, and the flag says whether there were any.
pub fn resized(text: &str, [from, to]: [[usize; 2]; 2]) -> Option<(String, bool)> {
    let document = Document::parse(text).ok()?;
    let mut edits: Vec<(Range<usize>, String)> = Vec::new();
    for pixels in named(document.root(), "Pixels") {
        for (axis, name) in ["SizeX", "SizeY"].into_iter().enumerate() {
            let size = pixels.attribute_node(name).filter(|_| number(pixels, name) == Some(from[axis]))?;
            edits.push((size.range_value(), to[axis].to_string()));
            if let Some(physical) = pixels.attribute_node(format!("Physical{name}").as_str()) {
                let length =
                    physical.value().trim().parse::<f64>().ok()? * from[axis] as f64 / to[axis] as f64;
                edits.push((physical.range_value(), length.to_string()));
            }
        }
    }
    let regions = || named(document.root(), "ROI").chain(named(document.root(), "ROIRef"));
    edits.extend(regions().map(|region| (region.range(), String::new())));
    edits.sort_by_key(|(place, _)| place.start);
    Some((replaced(text, edits), regions().next().is_some()))
}
