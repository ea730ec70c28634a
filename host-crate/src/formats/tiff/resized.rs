//! Keeps the tags that are carried from an image true of the same picture at another size.

use super::{ome, tags};
use crate::formats::metadata::ifd::{Directory, Value};

/// The GeoTIFF key, and its value, by which whole numbers are the centres of pixels and not their corners.
const PIXEL_IS_POINT: [u64; 4] = [1025, 0, 1, 2];

/// Widths and heights.
pub struct Scaling {
    pub from: [usize; 2],
    pub to: [usize; 2],
}

pub fn has_imagej_unit(carried: &Directory) -> bool {
    carried
        .text(tags::DESCRIPTION)
        .is_some_and(|text| text.starts_with("ImageJ=") && text.contains("\nunit="))
}

impl Scaling {
    /// The new pixels for each old one, along x or y.
    pub fn factor(&self, axis: usize) -> f64 {
        self.to[axis] as f64 / self.from[axis] as f64
    }

    /// The new coordinate of a place, where the image's edge is at `edge`.
    fn moved(&self, axis: usize, old: f64, edge: f64) -> f64 {
        (old - edge) * self.factor(axis) + edge
    }

    pub fn adjust(&self, carried: &mut Directory, notes: &mut Vec<String>) {
        self.adjust_geography(carried);
        let mut had_regions = false;
        match carried.text(tags::DESCRIPTION) {
            Some(text) if text.starts_with("ImageJ=") => {
                carried.tags.insert(tags::DESCRIPTION, Value::text(&self.imagej(&text)));
            }
            Some(text) => match ome::resized(&text, [self.from, self.to]) {
                Some((text, regions)) => {
                    carried.tags.insert(tags::DESCRIPTION, Value::text(&text));
                    had_regions = regions;
                }
                None => {
                    carried.tags.remove(&tags::DESCRIPTION);
                    notes.push("the OME description, with its pixel size, was left out, since it is of other images too".to_owned());
                }
            },
            None => {}
        }
        if had_regions {
            notes.push("the OME regions of interest were left out, since the size has changed".to_owned());
        }
        if has_imagej_regions(carried) {
            carried.tags.retain(|tag, _| !tags::IMAGEJ.contains(tag));
            notes.push(
                "ImageJ's selection and overlay, with its labels, were left out, since the size has changed"
                    .to_owned(),
            );
        }
    }

    fn adjust_geography(&self, carried: &mut Directory) {
        let keys = carried.numbers(tags::GEO_KEYS).unwrap_or_default();
        let edge = if keys.chunks(4).any(|key| key == PIXEL_IS_POINT) { -0.5 } else { 0.0 };
        let mut edit = |tag: u16, fewest: usize, change: &dyn Fn(&mut [f64], usize)| {
            if let Some(mut values) = carried.reals(tag).filter(|values| values.len() >= fewest) {
                (0..2).for_each(|axis| change(&mut values, axis));
                carried.tags.insert(tag, Value::doubles(&values));
            }
        };
        edit(tags::PIXEL_SCALE, 2, &|sizes, axis| sizes[axis] /= self.factor(axis));
        edit(tags::TIE_POINTS, 6, &|points, axis| {
            points.chunks_exact_mut(6).for_each(|point| point[axis] = self.moved(axis, point[axis], edge))
        });
        edit(tags::TRANSFORMATION, 16, &|matrix, axis| {
            for row in matrix.chunks_exact_mut(4) {
                row[axis] /= self.factor(axis);
                row[3] -= row[axis] * self.moved(axis, 0.0, edge);
            }
        });
        // It has the offsets of a line and a sample at 2 and 3, which count centres, and their scales at 7 and 8.
        edit(tags::RPC, 9, &|model, axis| {
            model[3 - axis] = self.moved(axis, model[3 - axis], -0.5);
            model[8 - axis] *= self.factor(axis);
        });
    }

    /// ImageJ's origin is in pixels.
    fn imagej(&self, text: &str) -> String {
        let moved = |line: &str| {
            let (key, value) = line.split_once('=')?;
            let axis = ["xorigin", "yorigin"].iter().position(|name| *name == key)?;
            Some(format!("{key}={}\n", self.moved(axis, value.trim().parse().ok()?, 0.0)))
        };
        text.lines().map(|line| moved(line).unwrap_or_else(|| format!("{line}\n"))).collect()
    }
}

/// ImageJ's data opens with the names of its parts, as numbers in the file's byte order.
fn has_imagej_regions(carried: &Directory) -> bool {
    let header = carried.number(tags::IMAGEJ[0]).unwrap_or(0) as usize;
    let data = carried.tags.get(&tags::IMAGEJ_DATA).and_then(|data| data.bytes.get(4..header));
    data.unwrap_or_default()
        .chunks_exact(8)
        .any(|part| matches!(&part[..4], b"roi " | b" ior" | b"over" | b"revo"))
}
