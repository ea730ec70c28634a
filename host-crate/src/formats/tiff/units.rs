//! Drops what the carried tags say of values that have since changed.

use super::tags;
use crate::formats::metadata::{
    gdal,
    ifd::{Directory, TagValue},
};

pub fn forget_statistics(carried: &mut Directory) {
    rewrite(carried, tags::BANDS, gdal::without_statistics);
}

/// Drops GDAL's scales, offsets, units and band names, and ImageJ's calibration of values and range to display.
pub fn forget_units(carried: &mut Directory) {
    rewrite(carried, tags::BANDS, gdal::without_units);
    rewrite(carried, tags::DESCRIPTION, |text| {
        let is_coefficient =
            |key: &str| key.strip_prefix('c').is_some_and(|index| index.parse::<u8>().is_ok());
        let is_stale =
            |key: &str| ["cf", "vunit", "zeroclip", "min", "max"].contains(&key) || is_coefficient(key);
        let is_kept = |line: &&str| {
            !text.starts_with("ImageJ=") || !line.split_once('=').is_some_and(|(key, _)| is_stale(key))
        };
        Some(text.split_inclusive('\n').filter(is_kept).collect())
    });
}

fn rewrite(carried: &mut Directory, tag: u16, change: impl Fn(&str) -> Option<String>) {
    match carried.text(tag).and_then(|text| change(&text)) {
        Some(text) => carried.tags.insert(tag, TagValue::text(&text)),
        None => carried.tags.remove(&tag),
    };
}
