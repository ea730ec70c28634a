//! XMP: descriptions as XML.

use super::xml::Edits;

/// The properties that show the unfiltered picture, tell how it was stored, or point to further pictures that are not carried over.
fn is_stale(namespace: Option<&str>, name: &str) -> bool {
    let embeds_pictures = ["ns.google.com/photos", "hdr-gain-map"]
        .iter()
        .any(|part| namespace.unwrap_or_default().contains(part));
    let is_panorama = namespace.unwrap_or_default().contains("panorama");
    const STORAGE: [&str; 13] = [
        "Orientation",
        "ImageWidth",
        "ImageLength",
        "PixelXDimension",
        "PixelYDimension",
        "XResolution",
        "YResolution",
        "ResolutionUnit",
        "BitsPerSample",
        "SamplesPerPixel",
        "PhotometricInterpretation",
        "Compression",
        "ColorMode",
    ];
    matches!(name, "Thumbnails" | "HasExtendedXMP")
        || STORAGE.contains(&name)
        || embeds_pictures && !is_panorama
}

/// `packet` without its stale properties. `None` if it is no XML.
pub fn lasting(packet: &[u8]) -> Option<Vec<u8>> {
    let (text, mut edits) = (str::from_utf8(packet).ok()?.trim_end_matches('\0'), Edits::default());
    for node in roxmltree::Document::parse(text).ok()?.descendants() {
        edits.remove(is_stale(node.tag_name().namespace(), node.tag_name().name()).then_some(node));
        let stale = node.attributes().filter(|found| is_stale(found.namespace(), found.name()));
        stale.for_each(|found| edits.replace(found.range(), ""));
    }
    Some(edits.apply(text).into_bytes())
}
