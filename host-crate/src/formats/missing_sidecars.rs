//! The files beside a picture in which GDAL and ArcGIS declare its missing samples: `.msk` and `.aux.xml`.

use super::{
    array::Elements,
    budget::Budget,
    document::Series,
    guard::guarded,
    metadata::{gdal, ifd::TagValue},
    tiff::{self, NO_DATA},
};
use anyhow::{Context, Result, ensure};
use std::{fs, path::Path};

/// Takes them in, unless the `picture` has a mask or a no-data value of its own.
pub fn read(picture: &Path, series: &mut Series, max_pixels: u64) -> Result<()> {
    if series.metadata.no_data().is_none() {
        let auxiliary = fs::read_to_string(picture.with_added_extension("aux.xml")).unwrap_or_default();
        series
            .metadata
            .tiff
            .tags
            .extend(gdal::no_data(&auxiliary).map(|value| (NO_DATA, TagValue::text(&value))));
    }
    let path = picture.with_added_extension("msk");
    if series.metadata.mask.is_none() && path.is_file() {
        let mask =
            read_mask(&path, series, max_pixels).with_context(|| format!("its mask {}", path.display()))?;
        series.metadata.mask = Some(mask);
    }
    Ok(())
}

/// The file is a TIFF of the picture's stored size, with one band or one for each of the picture's.
fn read_mask(path: &Path, picture: &Series, max_pixels: u64) -> Result<Vec<u8>> {
    let file = fs::read(path)?;
    let mask = guarded(|| tiff::read(&file, &mut Budget::new(max_pixels), &mut Vec::new()))?.swap_remove(0);
    let (own, orientation) = (mask.size()?, picture.metadata.orientation);
    let sides = if orientation.swaps_sides() { [own.height, own.width] } else { [own.width, own.height] };
    let wanted = picture.size()?;
    ensure!(
        (sides, own.frames) == ([wanted.width, wanted.height], wanted.frames),
        "it is of another size than the picture; remove it if it is left from an earlier file"
    );
    let shown = Elements::U8(tiff::shown_pixels(&mask.array.elements, own.channels)?);
    orientation.apply(shown, [own.width, own.height, 1])?.to()
}
