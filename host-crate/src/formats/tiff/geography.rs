//! Where a raster lies in the world, as GeoTIFF's tags say.

use super::tags;
use crate::formats::metadata::{
    ifd::{Directory, TagValue},
    orientation::Orientation,
};

/// GeoTIFF's keys: whether whole coordinates are the centres of pixels, and the EPSG codes of the coordinate system.
const RASTER_TYPE: u64 = 1025;
const PIXEL_IS_POINT: u64 = 2;
const GEOGRAPHIC_SYSTEM: u64 = 2048;
const PROJECTED_SYSTEM: u64 = 3072;
const USER_DEFINED: u64 = 32767;

/// The world's x and y, each as `[per column, per row, at the top left corner of the first pixel]`.
#[derive(Clone, Copy)]
pub struct GeoTransform(pub [[f64; 3]; 2]);

impl GeoTransform {
    /// `None` also for a raster that only control points or a camera model place.
    pub fn of(carried: &Directory) -> Option<Self> {
        let by_scale = || {
            let &[width, height] = carried.reals(tags::PIXEL_SCALE)?.first_chunk()?;
            let &[column, row, _, x, y] = carried.reals(tags::TIE_POINTS)?.first_chunk()?;
            Some([[width, 0.0, x - column * width], [0.0, -height, y + row * height]])
        };
        let by_matrix = || {
            let matrix: [f64; 16] = carried.reals(tags::TRANSFORMATION)?.try_into().ok()?;
            Some([0, 4].map(|row| [matrix[row], matrix[row + 1], matrix[row + 3]]))
        };
        Some(Self(by_scale().or_else(by_matrix)?).with_origin_at([edge(carried); 2]))
    }

    /// Replaces the position in `carried`.
    pub fn store(self, carried: &mut Directory) {
        Self::remove(carried);
        let [[a, b, x], [d, e, y]] = self.with_origin_at([-edge(carried); 2]).0;
        let mut put = |tag: u16, values: &[f64]| carried.tags.insert(tag, TagValue::doubles(values));
        if b == 0.0 && d == 0.0 && a > 0.0 && e < 0.0 {
            put(tags::PIXEL_SCALE, &[a, -e, 0.0]);
            put(tags::TIE_POINTS, &[0.0, 0.0, 0.0, x, y, 0.0]);
        } else {
            put(
                tags::TRANSFORMATION,
                [[a, b, 0.0, x], [d, e, 0.0, y], [0.0; 4], [0.0, 0.0, 0.0, 1.0]].as_flattened(),
            );
        }
    }

    pub fn remove(carried: &mut Directory) {
        carried
            .tags
            .retain(|tag, _| ![tags::PIXEL_SCALE, tags::TIE_POINTS, tags::TRANSFORMATION].contains(tag));
    }

    /// The place of a column and a row.
    pub fn at(self, [column, row]: [f64; 2]) -> [f64; 2] {
        self.0.map(|[across, down, origin]| origin + across * column + down * row)
    }

    /// The same grid, with `pixel` as its origin.
    pub fn with_origin_at(self, pixel: [f64; 2]) -> Self {
        Self([0, 1].map(|axis| [self.0[axis][0], self.0[axis][1], self.at(pixel)[axis]]))
    }
}

/// The EPSG code of the coordinate system.
pub fn coordinate_system(carried: &Directory) -> Option<u64> {
    key(carried, PROJECTED_SYSTEM)
        .or_else(|| key(carried, GEOGRAPHIC_SYSTEM))
        .filter(|&code| code != USER_DEFINED)
}

fn key(carried: &Directory, wanted: u64) -> Option<u64> {
    let keys = carried.numbers(tags::GEO_KEYS)?;
    keys.chunks_exact(4).skip(1).find(|key| key[..2] == [wanted, 0]).map(|key| key[3])
}

/// The coordinate of the raster's top and left edges.
fn edge(carried: &Directory) -> f64 {
    if key(carried, RASTER_TYPE) == Some(PIXEL_IS_POINT) { -0.5 } else { 0.0 }
}

/// How an operation moves pixels: `new[axis] = old[source[axis]] * factor[axis] + offset[axis]`, from the top left corner.
pub struct PixelMap {
    source: [usize; 2],
    factor: [f64; 2],
    offset: [f64; 2],
}

impl PixelMap {
    pub fn scaling(factor: [f64; 2]) -> Self {
        Self { source: [0, 1], factor, offset: [0.0; 2] }
    }

    /// From a picture as it was stored, to the upright one of this width and height.
    pub fn turning(orientation: Orientation, upright: [usize; 2]) -> Self {
        let source = if orientation.swaps_sides() { [1, 0] } else { [0, 1] };
        let flips = source.map(|axis| orientation.flips()[axis]);
        let offset = [0, 1].map(|axis| if flips[axis] { upright[axis] as f64 } else { 0.0 });
        Self { source, factor: flips.map(|flips| if flips { -1.0 } else { 1.0 }), offset }
    }

    /// The new coordinates of a pixel, where the raster's edges are at `edge`.
    fn moved(&self, old: [f64; 2], edge: f64) -> [f64; 2] {
        [0, 1].map(|axis| (old[self.source[axis]] - edge) * self.factor[axis] + self.offset[axis] + edge)
    }

    /// Keeps each moved pixel at its place in the world.
    pub fn adjust(&self, carried: &mut Directory) {
        let edge = edge(carried);
        // A pixel scale can describe only a raster whose axes keep their directions.
        let keeps_axes = self.source == [0, 1] && self.factor.iter().all(|&factor| factor > 0.0);
        let needs_matrix = !keeps_axes || carried.tags.contains_key(&tags::TRANSFORMATION);
        let regridded = GeoTransform::of(carried).filter(|_| needs_matrix).map(|old| {
            let steps = old.0.map(|row| {
                let [across, down] = [0, 1].map(|axis| row[self.source[axis]] / self.factor[axis]);
                [across, down, row[2]]
            });
            GeoTransform(steps).with_origin_at(self.offset.map(|offset| -offset))
        });
        let mut edit = |tag: u16, fewest: usize, change: &dyn Fn(&mut [f64])| {
            if let Some(mut values) = carried.reals(tag).filter(|values| values.len() >= fewest) {
                change(&mut values);
                carried.tags.insert(tag, TagValue::doubles(&values));
            }
        };
        edit(tags::PIXEL_SCALE, 2, &|sizes| (0..2).for_each(|axis| sizes[axis] /= self.factor[axis]));
        edit(tags::TIE_POINTS, 6, &|points| {
            for point in points.chunks_exact_mut(6) {
                [point[0], point[1]] = self.moved([point[0], point[1]], edge);
            }
        });
        // It has the offsets of a line and a sample at 2 and 3, which count centres, their scales at 7 and 8, and 40
        // coefficients for each from 12 on.
        edit(tags::RPC, 92, &|model| {
            [model[3], model[2]] = self.moved([model[3], model[2]], -0.5);
            [model[8], model[7]] = [0, 1].map(|axis| model[8 - self.source[axis]] * self.factor[axis]);
            if self.source != [0, 1] {
                model[12..92].rotate_left(40);
            }
        });
        regridded.into_iter().for_each(|transform| transform.store(carried));
    }
}
