//! Decodes JPEG, and refuses a file whose pixels end early, which the decoder would pad with grey.

use super::markers::{self, APP0, APP1, END, SCAN};
use crate::formats::{
    array::{Elements, zeroed},
    budget::Budget,
    document::{Series, Size},
    metadata::{Resolution, Unit, exif},
    promises::{TRUNCATED, check_size, damaged, unsupported},
};
use anyhow::{Context, Result, ensure};
use zune_jpeg::{
    JpegDecoder,
    zune_core::{bytestream::ZCursor, colorspace::ColorSpace, options::DecoderOptions},
};

pub const XMP_PREFIX: &[u8] = b"http://ns.adobe.com/xap/1.0/\0";

/// A type of our own gives us our own copy of the generic decoder. With a plain slice, a debug build would link the
/// one in the `image` crate, which is not optimised there.
struct Bytes<'a>(&'a [u8]);

impl AsRef<[u8]> for Bytes<'_> {
    fn as_ref(&self) -> &[u8] {
        self.0
    }
}

struct Decoder<'a> {
    inner: JpegDecoder<ZCursor<Bytes<'a>>>,
    stored: ColorSpace,
    size: Size,
}

impl<'a> Decoder<'a> {
    /// Reads the headers. Unless it `converts` them to RGB, the components stay as they are stored.
    fn new(bytes: &'a [u8], is_strict: bool, converts: bool) -> Result<Self> {
        refuse_other_processes(bytes)?;
        let options = DecoderOptions::default()
            .set_strict_mode(is_strict)
            .set_max_width(usize::MAX)
            .set_max_height(usize::MAX);
        let mut inner = JpegDecoder::new_with_options(ZCursor::new(Bytes(bytes)), options);
        inner.decode_headers().map_err(damaged)?;
        let ((width, height), stored) =
            inner.dimensions().zip(inner.input_colorspace()).context(TRUNCATED)?;
        let colours = if converts && stored.num_components() > 2 { ColorSpace::RGB } else { stored };
        inner.set_options(options.jpeg_set_out_colorspace(colours));
        Ok(Self { inner, stored, size: Size::single(width, height, colours.num_components()) })
    }

    fn decode(mut self, out: &mut [u8]) -> Result<()> {
        self.inner.decode_into(out).map_err(damaged)
    }
}

fn refuse_other_processes(bytes: &[u8]) -> Result<()> {
    for (segment, contents) in markers::all(bytes).take_while(|(segment, _)| segment.marker != SCAN) {
        return Err(match (segment.marker, contents.first()) {
            (0xc3 | 0xc7 | 0xcb | 0xcf, _) => unsupported("lossless JPEG"),
            (0xc9 | 0xca | 0xcd | 0xce, _) => unsupported("JPEG's arithmetic coding"),
            (0xc5 | 0xc6, _) => unsupported("hierarchical JPEG"),
            (0xf7, _) => unsupported("JPEG-LS"),
            (0xc1 | 0xc2, Some(12)) => unsupported("12-bit JPEG"),
            _ => continue,
        });
    }
    Ok(())
}

/// Fills `out` from `file`, of which `picture` is what comes before the end marker.
///
/// A strict decoder also refuses harmless slips, such as stray bytes or a missing end. Then a lenient one decodes the
/// picture twice, with different bytes after it. Only if it needed none of them are the two results the same.
fn decode_whole(file: &[u8], picture: &[u8], converts: bool, out: &mut [u8]) -> Result<()> {
    if picture.len() < file.len()
        && Decoder::new(file, true, converts).and_then(|decoder| decoder.decode(out)).is_ok()
    {
        return Ok(());
    }
    let mut other = zeroed::<u8>(out.len())?;
    for (padding, out) in [(&[][..], &mut *out), (&[0x5a; 4096], &mut other)] {
        Decoder::new(&[picture, padding, &[0xff, END]].concat(), false, converts)?.decode(out)?;
    }
    ensure!(*out == other, "{TRUNCATED}: the JPEG data ends before its last row");
    Ok(())
}

/// The bytes before the end marker, and those after it.
fn split_at_end(bytes: &[u8]) -> (&[u8], &[u8]) {
    let end = markers::all(bytes).find(|(segment, _)| segment.marker == END);
    end.map_or((bytes, &[]), |(end, _)| (&bytes[..end.contents.start - 2], &bytes[end.contents.start..]))
}

pub fn read(bytes: &[u8], budget: &mut Budget, notes: &mut Vec<String>) -> Result<Series> {
    let headers = Decoder::new(bytes, false, true)?;
    let size = headers.size;
    budget.spend_on(size)?;
    // At least a bit for each block of 8 by 8.
    check_size((size.width * size.height / 64 / 8) as u64, bytes.len() as u64)?;
    let (picture, trailer) = split_at_end(bytes);
    let mut samples = zeroed::<u8>(size.len())?;
    decode_whole(bytes, picture, true, &mut samples)?;

    if memchr::memmem::find(trailer, b"\xff\xd8\xff").is_some() {
        notes.push("a further picture in it, such as a gain map or a preview, was left out".to_owned());
    } else if memchr::memmem::find(trailer, b"ftyp").is_some() {
        notes.push("the video in it was left out".to_owned());
    }
    let mut series = Series::images(size, Elements::U8(samples));
    series.metadata.profile = headers.inner.icc_profile();
    if headers.stored.num_components() == 4 {
        notes.push(cmyk_note(series.metadata.profile.take().is_some()));
    }
    series.metadata.resolution = markers::find(bytes, APP0, b"JFIF\0").and_then(jfif_resolution);
    series.metadata.xmp = markers::find(bytes, APP1, XMP_PREFIX).map(<[u8]>::to_vec);
    series.with_exif(markers::find(bytes, APP1, b"Exif\0\0").and_then(exif::parse).as_ref())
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

/// A strip or tile of a TIFF file, of at most `most` samples, and its size.
pub fn decode_strip(bytes: &[u8], converts: bool, most: usize) -> Result<(Vec<u8>, Size)> {
    let size = Decoder::new(bytes, false, converts)?.size;
    ensure!(size.len() <= most, "{TRUNCATED}: a JPEG strip is larger than its place");
    let mut samples = zeroed::<u8>(size.len())?;
    decode_whole(bytes, split_at_end(bytes).0, converts, &mut samples)?;
    Ok((samples, size))
}

pub fn cmyk_note(had_profile: bool) -> String {
    format!(
        "CMYK was converted to RGB without colour management{}",
        if had_profile { ", and its ICC profile dropped" } else { "" }
    )
}
