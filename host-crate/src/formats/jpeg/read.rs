//! Reads a JPEG file's headers and metadata.

use super::{EXIF_PREFIX, XMP_PREFIX};
use crate::formats::{
    array::{Elements, zeroed},
    budget::Budget,
    document::{Series, Size},
    metadata::{Resolution, Unit, exif, orientation::Orientation},
    promises::TRUNCATED,
};
use crate::{
    ops::jpeg::{
        Jpeg,
        markers::{self, APP0, APP1, APP2, END, PROFILE_PREFIX},
    },
    runtime::Device,
};
use anyhow::{Result, ensure};

/// The series keeps `bytes`, for whichever device will decode them.
pub fn read(bytes: Vec<u8>, orients: bool, budget: &mut Budget, notes: &mut Vec<String>) -> Result<Series> {
    let jpeg = parse(&bytes, orients, budget)?;
    let end = markers::all(&bytes).find(|(segment, _)| segment.marker == END);
    let trailer = end.map_or(&[][..], |(end, _)| &bytes[end.contents.start..]);
    if [&b"\xff\xd8\xff"[..], b"\x89PNG"].iter().any(|start| memchr::memmem::find(trailer, start).is_some()) {
        notes.push("a further picture in it, such as a gain map or a preview, was left out".to_owned());
    } else if memchr::memmem::find(trailer, b"ftyp").is_some() {
        notes.push("the video in it was left out".to_owned());
    }

    let series = header(&jpeg, &bytes, notes);
    Ok(Series { jpeg: Some(bytes), ..series })
}

/// Reads the headers. Unless it `orients` the picture, that is decoded as it is stored.
pub fn parse<'a>(bytes: &'a [u8], orients: bool, budget: &mut Budget) -> Result<Jpeg<'a>> {
    let jpeg = if orients { Jpeg::new(bytes)? } else { Jpeg::new(bytes)?.without_orientation() };
    budget.spend_on(size_of_picture(&jpeg)).map(|()| jpeg)
}

/// The shape and the metadata of the picture in `bytes`, which `jpeg` was parsed from.
pub fn header(jpeg: &Jpeg, bytes: &[u8], notes: &mut Vec<String>) -> Series {
    let mut series = Series::images(size_of_picture(jpeg), Elements::U8(Vec::new()));
    series.metadata.profile = markers::profile(bytes);
    if series.metadata.profile.is_none() && markers::find(bytes, APP2, PROFILE_PREFIX).is_some() {
        notes.push("its ICC profile lacks a part, and was dropped".to_owned());
    }
    if jpeg.is_cmyk() {
        series.metadata.take_cmyk_profile(notes);
    }
    series.metadata.resolution = markers::find(bytes, APP0, b"JFIF\0").and_then(jfif_resolution);
    series.metadata.xmp = markers::find(bytes, APP1, XMP_PREFIX).map(<[u8]>::to_vec);
    let directory = markers::find(bytes, APP1, EXIF_PREFIX).and_then(exif::parse).unwrap_or_default();
    series.take_exif(&directory, Orientation::new(Some(jpeg.orientation().into())));
    series
}

fn size_of_picture(jpeg: &Jpeg) -> Size {
    Size::single(jpeg.shape()[1], jpeg.shape()[0], jpeg.shape().get(2).copied().unwrap_or(1))
}

fn jfif_resolution(contents: &[u8]) -> Option<Resolution> {
    let &[_, _, unit, x_high, x_low, y_high, y_low] = contents.first_chunk()?;
    let [x, y] = [[x_high, x_low], [y_high, y_low]].map(|bytes| f64::from(u16::from_be_bytes(bytes)));
    match unit {
        1 => Resolution::new(x, y, Unit::Inch),
        2 => Resolution::new(x, y, Unit::Centimetre),
        _ => Resolution::new(x / y, 1.0, Unit::Unknown),
    }
}

/// A strip or tile of a TIFF file, of at most `most` samples, and its size. Unless it `converts` them to RGB, the
/// components stay as they are stored.
pub fn decode_strip(bytes: &[u8], converts: bool, most: usize) -> Result<(Vec<u8>, Size)> {
    let jpeg =
        if converts { Jpeg::new(bytes)?.without_orientation() } else { Jpeg::without_conversion(bytes)? };
    let size = size_of_picture(&jpeg);
    ensure!(size.len() <= most, "{TRUNCATED}: a JPEG strip is larger than its place");
    let mut samples = zeroed::<u8>(size.len())?;
    Device::cpu().decode_jpeg_into(&jpeg, (&mut samples, jpeg.shape()))?;
    Ok((samples, size))
}
