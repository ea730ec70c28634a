//! What stays true of an array that is computed from a file's.

use super::{
    array::Array,
    document::{AlphaKind, Series, Size},
    metadata::{Resolution, Unit, exif, gdal, orientation::Orientation},
    tiff,
};
use anyhow::Result;

impl Series {
    /// For a picture that has just been read: makes its metadata true of the upright samples, and of whatever comes of them.
    pub(super) fn settle_metadata(&mut self) -> Result<()> {
        let (size, metadata) = (self.size()?, &mut self.metadata);
        tiff::forget_statistics(&mut metadata.tiff);
        if metadata.orientation != Orientation::default() {
            // Geographic software ignores the orientation, so a position is that of the stored pixels.
            tiff::PixelMap::turning(metadata.orientation, [size.width, size.height])
                .adjust(&mut metadata.tiff);
            exif::forget_pixel_grid(&mut metadata.exif);
        }
        Ok(())
    }

    /// For values that no longer measure the quantity that the file's did, such as a formula's, a sum's or a derivative's.
    pub fn forget_units(&mut self) {
        tiff::forget_units(&mut self.metadata.tiff);
        let auxiliary = &mut self.metadata.sidecars.auxiliary;
        *auxiliary = auxiliary.as_deref().and_then(gdal::without_units);
    }

    /// Why the pixels of `other` are not at the same places in the world, if both say where they lie.
    pub fn misalignment(&self, other: &Self) -> Option<String> {
        /// In pixels. It allows for coordinates that were rounded, as in a world file.
        const TOLERANCE: f64 = 0.05;
        let tags = [self, other].map(|series| &series.metadata.tiff);
        if let [Some(own), Some(theirs)] = tags.map(tiff::coordinate_system)
            && own != theirs
        {
            return Some(format!("their coordinate systems are EPSG:{own} and EPSG:{theirs}"));
        }
        let (own, theirs, size) =
            (tiff::GeoTransform::of(tags[0])?, tiff::GeoTransform::of(tags[1])?, self.size().ok()?);
        let distance = |a: [f64; 2], b: [f64; 2]| (a[0] - b[0]).hypot(a[1] - b[1]);
        let pixel = distance(own.at([0.0; 2]), own.at([1.0, 0.0]))
            .min(distance(own.at([0.0; 2]), own.at([0.0, 1.0])));
        let corners = [[0, 0], [size.width, 0], [0, size.height]].map(|corner| corner.map(|it| it as f64));
        let corner = corners
            .into_iter()
            .find(|&corner| distance(own.at(corner), theirs.at(corner)) > TOLERANCE * pixel)?;
        let [[x, y], [other_x, other_y]] = [own, theirs].map(|transform| transform.at(corner));
        Some(format!("a corner is at ({x}, {y}) in one, and at ({other_x}, {other_y}) in the other"))
    }

    /// Describes the same picture at the size `to`, for samples that the caller will give it. It keeps its size in the
    /// world, and its place.
    pub fn resize(&mut self, [from, to]: [Size; 2], notes: &mut Vec<String>) {
        let (rows, shape) = (self.outer.as_ref().map_or(0, String::len), &mut self.array.shape);
        match shape.len() {
            1 if to.height == 1 => *shape = vec![to.width],
            1 => *shape = vec![to.height, to.width],
            _ => shape[rows..][..2].copy_from_slice(&[to.height, to.width]),
        }
        if from == to {
            return;
        }
        let scaling = tiff::Scaling { from: [from.width, from.height], to: [to.width, to.height] };
        let metadata = &mut self.metadata;
        // ImageJ's unit is then one pixel, which no tag records.
        let implied = tiff::has_imagej_unit(&metadata.tiff).then_some(Resolution {
            x: 1.0,
            y: 1.0,
            unit: Unit::Unknown,
        });
        let scaled = |Resolution { x, y, unit }| {
            let is_aspect = unit == Unit::Unknown && y == 1.0 && implied.is_none();
            let [x, y] = [x * scaling.factor(0), y * scaling.factor(1)];
            if is_aspect { Resolution::new(x / y, 1.0, unit) } else { Resolution::new(x, y, unit) }
        };
        metadata.resolution = metadata.resolution.or(implied).and_then(scaled);
        exif::forget_pixel_grid(&mut metadata.exif);
        scaling.adjust(&mut metadata.tiff, notes);
    }

    /// `array`, which has this series' axes but for those that are `reduced`, with what still holds of the metadata.
    /// If it is still a picture, `notes` get what is lost.
    pub fn derived(self, array: Array, reduced: &[usize], notes: &mut Vec<String>) -> Self {
        let Some(outer) = self.outer.filter(|outer| self.array.shape.len() >= outer.len() + 2) else {
            return Self::unnamed(array);
        };
        let [rows, columns, channels] = [0, 1, 2].map(|axis| reduced.contains(&(outer.len() + axis)));
        if rows || columns {
            return Self::unnamed(array);
        }
        let (mut metadata, mut alpha) = (self.metadata, self.alpha);
        if array.elements.dtype() != self.array.elements.dtype() {
            metadata.forget_levels(notes);
        }
        if channels {
            (alpha, metadata.profile, metadata.colour_chunks) = (AlphaKind::Not, None, Vec::new());
        }
        let (gone, kept): (Vec<_>, Vec<_>) =
            outer.chars().enumerate().partition(|(axis, _)| reduced.contains(axis));
        if !gone.is_empty() {
            metadata.timing = None;
        }
        let names = |axes: Vec<(usize, char)>| axes.into_iter().map(|(_, name)| name).collect::<String>();
        let (gone, kept) = (names(gone), names(kept));
        tiff::reduce_tags(
            &mut metadata.tiff,
            &gone,
            channels,
            array.shape[..kept.len()].iter().product(),
            notes,
        );
        Self { array, outer: Some(kept), alpha, metadata, jpeg: None, source: None }
    }
}
