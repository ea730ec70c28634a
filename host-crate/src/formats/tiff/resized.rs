//! Keeps the tags that are carried from an image true of the same picture at another size.

use super::{geography::PixelMap, ome, tags};
use crate::formats::metadata::ifd::{Directory, TagValue};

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

    pub fn adjust(&self, carried: &mut Directory, notes: &mut Vec<String>) {
        PixelMap::scaling([0, 1].map(|axis| self.factor(axis))).adjust(carried);
        let mut had_regions = false;
        match carried.text(tags::DESCRIPTION) {
            Some(text) if text.starts_with("ImageJ=") => {
                carried.tags.insert(tags::DESCRIPTION, TagValue::text(&self.imagej(&text)));
            }
            Some(text) => match ome::resized(&text, [self.from, self.to]) {
                Some((text, regions)) => {
                    carried.tags.insert(tags::DESCRIPTION, TagValue::text(&text));
                    had_regions = regions;
                }
                None => {
                    carried.tags.remove(&tags::DESCRIPTION);
                    notes.push("the OME description, with its pixel size, was left out, since it gives another size than the pages have".to_owned());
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

    /// ImageJ's origin is in pixels.
    fn imagej(&self, text: &str) -> String {
        let moved = |line: &str| {
            let (key, value) = line.split_once('=')?;
            let axis = ["xorigin", "yorigin"].iter().position(|name| *name == key)?;
            Some(format!("{key}={}\n", value.trim().parse::<f64>().ok()? * self.factor(axis)))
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
