//! EXIF: what a camera says of a picture.

use super::{
    fields::{Resolution, Unit},
    ifd::{Dialect, Directory, DirectoryReader, DirectoryWriter, TagValue},
};
use crate::formats::file_bytes::FileBytes;

pub const ORIENTATION: u16 = 274;
const X_RESOLUTION: u16 = 282;
const Y_RESOLUTION: u16 = 283;
const RESOLUTION_UNIT: u16 = 296;
const EXIF: u16 = 34665;
/// It holds offsets that would no longer be right, and often a preview of the unfiltered picture.
const MAKER_NOTE: u16 = 37500;
/// The picture's width and height, which turning it may swap.
const DIMENSIONS: [u16; 2] = [40962, 40963];
/// The tags of the first directory that are about the picture and not its storage: description, make, model,
/// software, date, artist, rating, copyright, and Windows' title, comment, author, keywords and subject.
const DESCRIPTIVE: [u16; 13] =
    [270, 271, 272, 305, 306, 315, 18246, 33432, 40091, 40092, 40093, 40094, 40095];

/// The first directory of a block, with or without the prefix that JPEG gives it. The second is the thumbnail.
pub fn parse(block: &[u8]) -> Option<Directory> {
    let block = FileBytes::Memory(block.strip_prefix(b"Exif\0\0").unwrap_or(block).into());
    Some(DirectoryReader::new(&block).ok()?.next_directory().ok()??.1)
}

/// What of a block's or a TIFF page's `directory` is still true of the filtered, upright picture.
pub fn lasting(directory: &Directory) -> Directory {
    let mut kept = Directory { children: directory.children.clone(), ..directory.only(&DESCRIPTIVE) };
    if let Some(exif) = kept.children.get_mut(&EXIF) {
        exif.tags.retain(|tag, _| *tag != MAKER_NOTE && !DIMENSIONS.contains(tag));
    }
    kept
}

/// Drops what counts in the pixels of a picture whose size or orientation has changed.
pub fn forget_pixel_grid(directory: &mut Directory) {
    /// The subject's area and location, and the sensor's resolution.
    const IN_PIXELS: [u16; 5] = [37396, 41492, 41486, 41487, 41488];
    if let Some(exif) = directory.children.get_mut(&EXIF) {
        exif.tags.retain(|tag, _| !IN_PIXELS.contains(tag));
    }
}

/// A block that holds `directory`, if there is anything in it.
pub fn block(directory: &Directory) -> Option<Vec<u8>> {
    let mut upright = Some(directory).filter(|directory| !directory.is_empty())?.clone();
    upright.tags.insert(ORIENTATION, TagValue::shorts(&[1]));
    Some(DirectoryWriter::file_of(Dialect { is_big_endian: false, is_big_tiff: false }, &[&upright]))
}

pub fn resolution(directory: &Directory) -> Option<Resolution> {
    let unit = match directory.number(RESOLUTION_UNIT) {
        None | Some(2) => Unit::Inch,
        Some(3) => Unit::Centimetre,
        Some(_) => Unit::Unknown,
    };
    Resolution::new(*directory.reals(X_RESOLUTION)?.first()?, *directory.reals(Y_RESOLUTION)?.first()?, unit)
}

/// The tags for `resolution`, or for none.
pub fn resolution_tags(resolution: Option<Resolution>) -> [(u16, TagValue); 3] {
    let Resolution { x, y, unit } = resolution.unwrap_or(Resolution { x: 1.0, y: 1.0, unit: Unit::Unknown });
    let unit = match unit {
        Unit::Unknown => 1,
        Unit::Inch => 2,
        Unit::Centimetre => 3,
    };
    [
        (X_RESOLUTION, TagValue::fraction(x)),
        (Y_RESOLUTION, TagValue::fraction(y)),
        (RESOLUTION_UNIT, TagValue::shorts(&[unit])),
    ]
}
