//! Finds each image's planes among a file's pages.

use super::xml::{image_of, number, parse};
use crate::formats::{
    metadata::xml::{Edits, named},
    tiff::stack::{OuterAxes, Stack, StackPart},
};
use roxmltree::Node;
use std::collections::{BTreeMap, BTreeSet};

/// The planes that an image has in this file. Arrays are by axis, slowest first.
struct OmePlanes {
    axes: [char; 3],
    /// What the description says.
    lengths: [usize; 3],
    /// The samples of a page's pixel, each of which OME counts as a channel.
    samples: usize,
    /// The page at each index.
    pages: BTreeMap<[usize; 3], usize>,
}

/// `None` if `text` is no OME-XML. `samples` has those of each page's pixel.
pub fn read(text: &str, samples: &[usize], notes: &mut Vec<String>) -> Option<Stack> {
    let document = parse(text)?;
    let root = document.root_element();
    let files: BTreeSet<Option<&str>> = named(root, "UUID").map(|file| file.text()).collect();
    let own = root.attribute("UUID").or(files.first().copied().flatten().filter(|_| files.len() == 1));
    let is_split = named(root, "BinaryOnly").next().is_some() || files.iter().any(|&file| file != own);
    let stack = arrange(root, own, is_split, samples, notes);
    if stack.is_none() {
        let why = if is_split { "spans several files" } else { "does not fit its pages" };
        notes.push(format!("its OME description {why}, and was left out with its axes and pixel size"));
    }
    Some(stack.unwrap_or(Stack { is_measured: true, has_mixed_pages: true, ..Stack::default() }))
}

/// `own` is the UUID of this file.
fn arrange(
    root: Node,
    own: Option<&str>,
    is_split: bool,
    samples: &[usize],
    notes: &mut Vec<String>,
) -> Option<Stack> {
    let (mut unused, mut edits) = ((0..samples.len()).collect::<BTreeSet<usize>>(), Edits::default());
    let (mut order, mut images, mut promised) = (Vec::<usize>::new(), Vec::new(), 0_usize);
    for pixels in named(root, "Pixels") {
        let planes = OmePlanes::find(pixels, own, samples, &mut unused)?;
        promised = promised.saturating_add(planes.lengths.iter().product());
        if planes.pages.is_empty() {
            edits.remove([image_of(pixels)]);
            continue;
        }
        let kind = ["SizeX", "SizeY", "Type"].map(|name| pixels.attribute(name));
        images.push((planes.describe(pixels, &mut edits)?, kind, planes.samples));
        order.extend(planes.pages.values());
    }
    let (axes, ..) = images.first()?;
    if order.len() < promised {
        let why = if is_split { "spans several files" } else { "is of a longer series" };
        notes.push(format!(
            "its OME description {why}, and was cut down to the {} planes that are here",
            order.len()
        ));
    }
    let text = edits.apply(root.document().input_text());
    let parts = if images.iter().all(|image| *image == images[0]) {
        vec![StackPart { axes: [&[('p', images.len())], &axes[..]].concat(), lasting: Some(text) }]
    } else {
        let texts = split(&text)?.into_iter().map(Some);
        images.into_iter().zip(texts).map(|((axes, ..), lasting)| StackPart { axes, lasting }).collect()
    };
    order.extend(unused);
    Some(Stack { parts, order, is_measured: true, ..Stack::default() })
}

/// A description for each image. The first keeps all that they share.
fn split(text: &str) -> Option<Vec<String>> {
    let document = parse(text)?;
    let (root, mut edits) = (document.root_element(), Edits::default());
    let (opening, closing) =
        (&text[..root.first_child()?.range().start], &text[root.last_child()?.range().end..]);
    let later = || named(root, "Pixels").skip(1).map(image_of);
    edits.remove(later());
    let alone = later().map(|image| [opening, &text[image.range()], closing].concat());
    Some([edits.apply(text)].into_iter().chain(alone).collect())
}

impl OmePlanes {
    /// Takes its pages out of `unused`. `None` if the description is incomplete, or gives a page twice.
    fn find(
        pixels: Node,
        own: Option<&str>,
        samples: &[usize],
        unused: &mut BTreeSet<usize>,
    ) -> Option<Self> {
        let mut axes: [char; 3] = pixels
            .attribute("DimensionOrder")?
            .strip_prefix("XY")?
            .chars()
            .collect::<Vec<char>>()
            .try_into()
            .ok()?;
        "ZCT".chars().all(|axis| axes.contains(&axis)).then_some(())?;
        axes.reverse();
        let is_here = |run: &Node| named(*run, "UUID").all(|file| file.text() == own);
        let runs: Vec<Node> = named(pixels, "TiffData").filter(is_here).collect();
        let first_page = runs.first().map_or(0, |&run| number(run, "IFD").unwrap_or(0));
        let per_pixel = samples.get(first_page).copied().unwrap_or(1);

        let mut lengths = [0; 3];
        for (length, axis) in lengths.iter_mut().zip(axes) {
            *length =
                number(pixels, &format!("Size{axis}"))?.div_ceil(if axis == 'C' { per_pixel } else { 1 });
        }
        let count = lengths.iter().try_fold(1, |count: usize, &length| count.checked_mul(length))?;
        let mut pages = BTreeMap::new();
        let mut take = |plane: usize, page: usize, len: usize| {
            for (plane, page) in (plane..count).zip(page..samples.len()).take(len) {
                unused.remove(&page).then_some(())?;
                pages
                    .insert(
                        [
                            plane / lengths[2] / lengths[1],
                            plane / lengths[2] % lengths[1],
                            plane % lengths[2],
                        ],
                        page,
                    )
                    .is_none()
                    .then_some(())?;
            }
            Some(())
        };
        if ["TiffData", "MetadataOnly"].iter().all(|name| named(pixels, name).next().is_none()) {
            take(0, 0, usize::MAX)?;
        }
        for run in runs {
            let first = |axis: char| number(run, &format!("First{axis}")).unwrap_or(0);
            let plane = (0..3).fold(0, |plane: usize, axis| {
                plane.saturating_mul(lengths[axis]).saturating_add(first(axes[axis]))
            });
            let page = number(run, "IFD");
            let len = number(run, "PlaneCount").or(number(run, "NumPlanes")).filter(|&len| len > 0);
            take(plane, page.unwrap_or(0), len.unwrap_or(if page.is_some() { 1 } else { usize::MAX }))?;
        }
        Some(Self { axes, lengths, samples: per_pixel, pages })
    }

    /// The axes of the planes that are here, to which `edits` cut the description down. `None` if they make no whole grid.
    fn describe(&self, pixels: Node, edits: &mut Edits) -> Option<OuterAxes> {
        let present =
            [0, 1, 2].map(|axis| self.pages.keys().map(|index| index[axis]).collect::<BTreeSet<usize>>());
        let grid = present.iter().fold(1, |count: usize, indices| count.saturating_mul(indices.len()));
        (grid == self.pages.len()).then_some(())?;
        for ((axis, length), kept) in self.axes.into_iter().zip(self.lengths).zip(&present) {
            if kept.len() == length {
                continue;
            }
            edits.set(
                pixels,
                &format!("Size{axis}"),
                kept.len() * if axis == 'C' { self.samples } else { 1 },
            );
            // These refer to planes by their old indices.
            edits.remove(["Plane", "ROIRef"].into_iter().flat_map(|name| named(image_of(pixels), name)));
            let is_absent = |(index, _): &(usize, Node)| axis == 'C' && !kept.contains(index);
            edits.remove(named(pixels, "Channel").enumerate().filter(is_absent).map(|(_, channel)| channel));
        }
        Some(
            self.axes
                .iter()
                .zip(&present)
                .map(|(axis, kept)| (axis.to_ascii_lowercase(), kept.len()))
                .collect(),
        )
    }
}
