//! XMP: descriptions as XML.

use std::ops::Range;

/// The properties that show the unfiltered picture, or point to further pictures that are not carried over.
fn is_stale(namespace: Option<&str>, name: &str) -> bool {
    let embeds_pictures = ["ns.google.com/photos", "hdr-gain-map"]
        .iter()
        .any(|part| namespace.unwrap_or_default().contains(part));
    let is_panorama = namespace.unwrap_or_default().contains("panorama");
    matches!(name, "Thumbnails" | "Orientation" | "HasExtendedXMP") || embeds_pictures && !is_panorama
}

/// `packet` without thumbnails, and without an orientation, which has been applied. `None` if it is no XML.
pub fn lasting(packet: &[u8]) -> Option<Vec<u8>> {
    let text = str::from_utf8(packet).ok()?.trim_end_matches('\0');
    let mut stale: Vec<Range<usize>> = Vec::new();
    for node in roxmltree::Document::parse(text).ok()?.descendants() {
        if is_stale(node.tag_name().namespace(), node.tag_name().name()) {
            stale.push(node.range());
        }
        stale.extend(
            node.attributes()
                .filter(|found| is_stale(found.namespace(), found.name()))
                .map(|found| found.range()),
        );
    }
    let (mut kept, mut done) = (String::new(), 0);
    // They are in the order of their starts, and some lie within others.
    for range in stale {
        kept += text.get(done..range.start).unwrap_or_default();
        done = done.max(range.end);
    }
    Some((kept + &text[done..]).into_bytes())
}
