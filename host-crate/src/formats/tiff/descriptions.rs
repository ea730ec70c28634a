//! The first page's account of a stack: ImageJ's, OME's, tifffile's and MetaMorph's.

use super::{
    ome,
    page::Page,
    stack::{OuterAxes, Stack, StackPart, shaped_description},
    tags,
};
use crate::formats::document::Series;

/// `samples` has those of each page's pixel.
pub fn read(first: &Page, samples: &[usize], notes: &mut Vec<String>) -> Stack {
    let text = first.directory.text(tags::DESCRIPTION).unwrap_or_default();
    for (tag, maker) in [(tags::STK_PLANES, "MetaMorph"), (tags::LSM_INFO, "Zeiss")] {
        if first.directory.tags.contains_key(&tag) {
            notes.push(format!("{maker}'s own tags, with the axes and the pixel size, were left out"));
        }
    }
    let single = |axes: OuterAxes, lasting: Option<String>, may_be_contiguous: bool| Stack {
        is_measured: lasting.is_some(),
        parts: vec![StackPart { axes, lasting }],
        may_be_contiguous,
        ..Stack::default()
    };
    if let Some(planes) = first.directory.tags.get(&tags::STK_PLANES) {
        single(vec![('n', planes.count())], None, true)
    } else if text.starts_with("ImageJ=") {
        single(imagej_axes(&text), Some(text), true)
    } else if let Some(axes) = shaped_axes(&text, first) {
        single(axes, None, text.contains("\"truncated\": true"))
    } else {
        let has_mixed_pages = first.directory.tags.contains_key(&tags::LSM_INFO);
        ome::read(&text, samples, notes).unwrap_or(Stack { has_mixed_pages, ..Stack::default() })
    }
}

fn imagej_axes(text: &str) -> OuterAxes {
    let count = |key: &str| -> usize {
        let value =
            text.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix('=')?.trim().parse().ok());
        value.unwrap_or(1).max(1)
    };
    let named = vec![('t', count("frames")), ('z', count("slices")), ('c', count("channels"))];
    let planes = named.iter().fold(1, |planes: usize, (_, len)| planes.saturating_mul(*len));
    if planes == count("images") { named } else { vec![('n', count("images"))] }
}

/// From tifffile's `{"shape": [2, 3, 40, 56], "axes": "TZYX"}`. The last axes are those of a page.
fn shaped_axes(text: &str, page: &Page) -> Option<OuterAxes> {
    let list = text.strip_prefix('{')?.split_once("\"shape\": [")?.1.split_once(']')?.0;
    let mut shape: Vec<usize> = list.split(',').map(|len| len.trim().parse().ok()).collect::<Option<_>>()?;
    let mut inner: usize = 1;
    while inner < page.size.frame_len() {
        inner = inner.checked_mul(shape.pop()?)?;
    }
    let names =
        text.split_once("\"axes\": \"").map_or("", |(_, rest)| rest).chars().take_while(|&name| name != '"');
    let known = names.map(|name| match name {
        'T' | 'Z' | 'C' => name.to_ascii_lowercase(),
        'R' | 'P' | 'M' => 'p',
        _ => 'n',
    });
    (inner == page.size.frame_len()).then(|| known.chain(std::iter::repeat('n')).zip(shape).collect())
}

/// A description in tifffile's manner, for axes that plain pages would lose.
pub fn describe(series: &Series) -> Option<String> {
    series
        .outer
        .as_ref()
        .filter(|outer| !matches!(outer.as_str(), "" | "n"))
        .map(|_| shaped_description(series, ""))
}
