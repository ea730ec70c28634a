//! Refuses files that hold less than their headers promise, which some decoders would pad without a word.

use super::format::Format;
use anyhow::{Result, ensure};
use std::{fs, path::Path};

pub const TRUNCATED: &str = "the file is truncated or damaged";

/// The length of a regular file.
pub fn file_len(path: &Path) -> Option<u64> {
    fs::metadata(path).ok().filter(fs::Metadata::is_file).map(|metadata| metadata.len())
}

pub fn check_size(needed: u64, held: u64) -> Result<()> {
    ensure!(
        needed <= held,
        "{TRUNCATED}: its header promises data that needs at least {needed} bytes, and there are {held}"
    );
    Ok(())
}

fn little_endian(bytes: &[u8], at: usize, len: usize) -> u64 {
    bytes.iter().skip(at).take(len).rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

/// Checks a file of `pixels` pixels, which decode to `decoded` bytes, against its format's best compression.
pub fn check(bytes: &[u8], format: Format, pixels: u64, decoded: u64) -> Result<()> {
    let needed = match format {
        // Deflate packs 1032 bytes into one, and a pixel has at least its sample's bits.
        Format::Png => pixels.saturating_mul(little_endian(bytes, 24, 1)) / 8 / 1032,
        // At least a bit for each block of 8 by 8.
        Format::Jpeg => pixels / 64 / 8,
        // A code of 12 bits stands for at most 4096 pixels.
        Format::Gif => pixels / 4096,
        Format::Webp => little_endian(bytes, 4, 4) + 8,
        Format::Bmp => match (little_endian(bytes, 14, 4), little_endian(bytes, 30, 4)) {
            (12, _) => pixels / 8,
            // A run of two bytes covers at most 255 pixels.
            (_, 1 | 2) => pixels / 128,
            _ => pixels.saturating_mul(little_endian(bytes, 28, 2)) / 8,
        },
        _ => match bytes.get(1) {
            Some(b'4') => pixels / 8,
            Some(b'1'..=b'3') => pixels,
            _ => decoded,
        },
    };
    check_size(needed, bytes.len() as u64)?;
    ensure!(format != Format::Jpeg || jpeg_is_whole(bytes), "{TRUNCATED}: the JPEG data has no end");
    Ok(())
}

/// Whether a JPEG file reaches its end marker, which the decoder does not tell.
fn jpeg_is_whole(bytes: &[u8]) -> bool {
    let mut at = 2;
    while let Some(offset) = bytes.get(at..).and_then(|rest| rest.iter().position(|&byte| byte == 0xff)) {
        at += offset + 1;
        match bytes[at..] {
            [0xd9, ..] => return true,
            // Stuffing, padding and markers with no segment.
            [0 | 1 | 0xd0..=0xd8 | 0xff, ..] => {}
            [_, high, low, ..] => at += 1 + usize::from(u16::from_be_bytes([high, low])),
            _ => break,
        }
    }
    false
}

#[test]
fn a_jpeg_is_whole_only_with_its_own_end() {
    // The first segment holds a thumbnail's end.
    let file = b"\xff\xd8\xff\xe1\x00\x04\xff\xd9\xff\xc0\x00\x08\x08\x00\x01\x00\x01\x04\xff\xda\x00\x02a\xff\x00b\xff\xd9";
    assert!(jpeg_is_whole(file));
    assert!((0..file.len()).all(|len| !jpeg_is_whole(&file[..len])));
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let noise: Vec<u8> =
            (0..rng.usize(..20)).map(|_| *rng.choice(&[0xff, 0xc0, 0, 2, 0xda]).unwrap()).collect();
        assert!(!jpeg_is_whole(&noise));
    }
}
