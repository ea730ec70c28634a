//! Drops the metadata that a format cannot hold, and names each loss.

use super::{
    document::Series,
    format::Format::{self, Bmp, Gif, Jpeg, Npy, Png, Tiff, Webp},
    jpeg,
    metadata::Shown,
    png, tiff,
};

/// The warning that `what` has happened because of `format`.
pub fn note(what: &str, format: Format) -> String {
    format!("{what}, since {} cannot hold it", format.extension())
}

pub fn drop_metadata(series: &mut Series, format: Format, notes: &mut Vec<String>) {
    let mut lose = |what: &str| notes.push(note(&format!("{what} was dropped"), format));
    let is_coloured = series.size().is_ok_and(|size| size.channels > 2);
    let has_names = series.outer.as_ref().is_some_and(|outer| outer.contains(|axis| axis != 'n'));
    let has_outer_axes = series.outer.as_ref().is_some_and(|outer| outer.len() > 1);
    if format != Tiff && (has_names || has_outer_axes && format != Npy) {
        lose(&format!("the meaning of the axes, {}yx,", series.outer.as_deref().unwrap_or_default()));
    }
    let metadata = &mut series.metadata;

    // A grey profile suits neither the RGB that WebP stores, nor the colours of a display table.
    let gains_colour =
        format == Webp && !is_coloured || format != Tiff && matches!(metadata.shown, Shown::Through(_));
    // `fit` takes the profile of other pictures, when it knows their levels.
    if (gains_colour || !format.is_image()) && metadata.profile.take().is_some() {
        lose("the ICC profile");
    }
    if format != Png {
        // What has no description is taken for sRGB anyway, and sRGB overrules the other chunks.
        let is_srgb = metadata.colour_chunks.iter().any(|(name, _)| name == b"sRGB");
        for (name, _) in metadata.colour_chunks.drain(..).filter(|(name, _)| !is_srgb || name == b"cICP") {
            lose(&format!("the colour description {}", String::from_utf8_lossy(&name)));
        }
    }
    let holds_resolution = metadata.resolution.is_none_or(|resolution| match format {
        Tiff => true,
        Png => png::pixel_dimensions(&resolution).is_some(),
        Jpeg => jpeg::density(&resolution).is_some(),
        Bmp => resolution.per_metre().is_some(),
        _ => false,
    });
    if !holds_resolution {
        lose("the resolution");
    }
    if !matches!(format, Png | Gif | Webp) && metadata.timing.take().is_some() {
        lose("the animation's timing");
    }
    if format != Tiff {
        tiff::meanings(&metadata.tiff).for_each(&mut lose);
    }
    if !matches!(format, Png | Jpeg | Tiff | Webp) {
        (!metadata.exif.is_empty()).then(|| lose("EXIF"));
        metadata.xmp.is_some().then(|| lose("XMP"));
    }
    // Other images get the colours that a viewer would show; these keep the stored values.
    if !format.is_image() {
        metadata.palette.is_some().then(|| lose("the palette of these indices"));
        match std::mem::take(&mut metadata.shown) {
            Shown::Directly => {}
            Shown::Inverted => lose("the rule that zero is white"),
            Shown::Through(_) => lose("the display table"),
        }
    }
    if let Some(white) = metadata.white.take_if(|_| format == Tiff || !format.is_image()) {
        lose(&format!("the maxval {white}"));
    }
}
