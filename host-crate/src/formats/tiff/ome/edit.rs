//! Keeps a description true of a resize or a projection. Regions of interest are left out of both.

use super::xml::{image_of, number, parse};
use crate::formats::metadata::xml::{Edits, named};
use roxmltree::Document;

/// `text` for images whose width and height go `from` these `to` those, and whether it had regions of interest. `None` if
/// it gives another size.
pub fn resized(text: &str, [from, to]: [[usize; 2]; 2]) -> Option<(String, bool)> {
    let (document, mut edits) = (parse(text)?, Edits::default());
    for pixels in named(document.root(), "Pixels") {
        for (axis, name) in ["SizeX", "SizeY"].into_iter().enumerate() {
            (number(pixels, name) == Some(from[axis])).then_some(())?;
            edits.set(pixels, name, to[axis]);
            let name = format!("Physical{name}");
            if let Some(length) = pixels.attribute(name.as_str()) {
                edits.set(
                    pixels,
                    &name,
                    length.trim().parse::<f64>().ok()? * from[axis] as f64 / to[axis] as f64,
                );
            }
        }
    }
    Some(without_regions(&document, edits))
}

/// `text` for a result that lacks the `outer` axes, and perhaps the samples of a pixel, and whether it had regions of interest.
pub fn projected(text: &str, outer: &str, merges_samples: bool) -> Option<(String, bool)> {
    let (document, mut edits) = (parse(text)?, Edits::default());
    for (index, pixels) in named(document.root(), "Pixels").enumerate() {
        let image = image_of(pixels);
        if outer.contains('p') {
            edits.remove(if index == 0 { named(image, "StageLabel").next() } else { Some(image) });
            edits.unset(image, "Name");
        }
        // Annotations may say how an axis is subdivided.
        edits.remove(named(image, "Plane").chain(named(image, "AnnotationRef")));
        for (_, size, step) in [('z', "SizeZ", "PhysicalSizeZ"), ('t', "SizeT", "TimeIncrement")]
            .into_iter()
            .filter(|(axis, ..)| outer.contains(*axis))
        {
            edits.set(pixels, size, 1);
            edits.unset(pixels, step);
            edits.unset(pixels, &format!("{step}Unit"));
        }
        if outer.contains('c') || merges_samples {
            let own = named(pixels, "Channel").next().and_then(|channel| number(channel, "SamplesPerPixel"));
            let (old, samples) = (own.unwrap_or(1).max(1), own.filter(|_| !merges_samples).unwrap_or(1));
            let channels = if outer.contains('c') { 1 } else { number(pixels, "SizeC")? / old };
            edits.set(pixels, "SizeC", channels * samples);
            // A merged channel has no one dye or wavelength.
            for (nth, channel) in named(pixels, "Channel").enumerate() {
                if nth < channels {
                    edits.reset(
                        channel,
                        &format!(r#"ID="Channel:{index}:{nth}" SamplesPerPixel="{samples}""#),
                    );
                } else {
                    edits.remove([channel]);
                }
            }
        }
    }
    Some(without_regions(&document, edits))
}

fn without_regions(document: &Document, mut edits: Edits) -> (String, bool) {
    let regions = || named(document.root(), "ROI").chain(named(document.root(), "ROIRef"));
    edits.remove(regions());
    (edits.apply(document.input_text()), regions().next().is_some())
}
