//! Keeps the tags that are carried from a stack true of a projection of it.

use super::{ome, tags};
use crate::formats::metadata::ifd::{Directory, TagValue};

/// For a result that lacks the `outer` axes, and perhaps the interleaved `channels`, and has so many `planes`.
pub fn reduce_tags(
    carried: &mut Directory,
    outer: &str,
    channels: bool,
    planes: usize,
    notes: &mut Vec<String>,
) {
    if channels {
        for tag in [
            tags::PHOTOMETRIC,
            tags::INK_SET,
            tags::EXTRA_SAMPLES,
            tags::YCBCR_COEFFICIENTS,
            tags::REFERENCE_BLACK_WHITE,
            tags::BANDS,
        ] {
            carried.tags.remove(&tag);
        }
    }
    if outer.is_empty() && !channels {
        return;
    }
    // They have an entry for each plane.
    carried.tags.retain(|tag, _| !tags::IMAGEJ.contains(tag));
    match carried.text(tags::DESCRIPTION) {
        Some(text) if text.starts_with("ImageJ=") => {
            carried.tags.insert(tags::DESCRIPTION, TagValue::text(&imagej_without(&text, outer, planes)));
        }
        Some(text) => match ome::projected(&text, outer, channels) {
            Some((text, had_regions)) => {
                carried.tags.insert(tags::DESCRIPTION, TagValue::text(&text));
                notes.extend(had_regions.then(|| {
                    "the OME regions of interest were left out, since the axes have changed".to_owned()
                }));
            }
            None => _ = carried.tags.remove(&tags::DESCRIPTION),
        },
        None => {}
    }
}

fn imagej_without(text: &str, axes: &str, planes: usize) -> String {
    let is_gone = |key: &str| match key {
        "frames" | "finterval" => axes.contains('t'),
        "slices" | "spacing" => axes.contains('z'),
        "channels" | "mode" => axes.contains('c'),
        // They are the range to display, which a sum or an index does not share.
        key => ["images", "min", "max"].contains(&key),
    };
    let kept = text.lines().filter(|line| !line.split_once('=').is_some_and(|(key, _)| is_gone(key)));
    kept.map(|line| format!("{line}\n")).chain([format!("images={planes}\n")]).collect()
}
