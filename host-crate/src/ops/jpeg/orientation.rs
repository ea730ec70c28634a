//! The eight ways in which EXIF says that a picture is stored.

use crate::{error::Result, tensor::ViewMut};

const ORIENTATION_TAG: usize = 274;

/// The code, 1 to 8, in the first directory of an EXIF block. An invalid code is ignored, as viewers ignore it.
pub fn in_exif(block: &[u8]) -> Option<u8> {
    let is_big_endian = block.starts_with(b"MM");
    let number = |place: usize, len: usize| {
        let bytes = block.get(place..)?.get(..len)?.iter();
        let append = |number: usize, &byte: &u8| number << 8 | usize::from(byte);
        Some(if is_big_endian { bytes.fold(0, append) } else { bytes.rfold(0, append) })
    };
    let directory = number(4, 4)?;
    let mut entries = (0..number(directory, 2)?).map(|entry| directory + 2 + 12 * entry);
    let entry = entries.find(|&entry| number(entry, 2) == Some(ORIENTATION_TAG))?;
    // It should be a short, but some write a byte or a long.
    let len = match number(entry + 2, 2)? {
        1 | 6 => 1,
        4 | 9 => 4,
        _ => 2,
    };
    number(entry + 8, len).filter(|code| (1..=8).contains(code)).map(|code| code as u8)
}

pub fn swaps_sides(code: u8) -> bool {
    code >= 5
}

/// A view of an upright picture, flipped and transposed to the orientation in which it is stored.
pub fn as_stored(code: u8, mut picture: ViewMut) -> Result<ViewMut> {
    if swaps_sides(code) {
        let axes = picture.shape().len();
        picture = picture.permute(&[1, 0, 2][..axes])?;
    }
    let flips = [matches!(code, 3 | 4 | 6 | 7), matches!(code, 2 | 3 | 7 | 8)];
    (0..2).filter(|&axis| flips[axis]).try_fold(picture, ViewMut::flip)
}
