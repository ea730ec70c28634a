//! Walks the markers of a JPEG file.
#![allow(missing_docs, reason = "only the command sees it, and the names are the standard's")]

use std::ops::Range;

pub const BASELINE: u8 = 0xc0;
pub const HUFFMAN: u8 = 0xc4;
/// RST0. The eight restart markers are used in rotation.
pub const FIRST_RESTART: u8 = 0xd0;
pub const START: u8 = 0xd8;
pub const END: u8 = 0xd9;
pub const SCAN: u8 = 0xda;
pub const QUANTISERS: u8 = 0xdb;
pub const RESTARTS: u8 = 0xdd;
pub const APP0: u8 = 0xe0;
pub const APP1: u8 = 0xe1;
pub const APP2: u8 = 0xe2;
pub const APP14: u8 = 0xee;

/// Opens each part of an ICC profile. The part's number and the count of parts follow it.
pub const PROFILE_PREFIX: &[u8] = b"ICC_PROFILE\0";

/// Whether it is an SOF marker, of any coding process.
pub fn starts_frame(marker: u8) -> bool {
    matches!(marker, 0xc0..=0xc3 | 0xc5..=0xc7 | 0xc9..=0xcb | 0xcd..=0xcf | 0xf7)
}

/// A segment whose contents are `parts`, unless they are too long for one.
pub fn segment(marker: u8, parts: &[&[u8]]) -> Option<Vec<u8>> {
    let len = u16::try_from(2 + parts.iter().map(|part| part.len()).sum::<usize>()).ok()?;
    Some([&[0xff, marker][..], &len.to_be_bytes(), &parts.concat()].concat())
}

/// A marker, and where its contents lie. They may reach past the bytes that are at hand.
pub struct Segment {
    pub marker: u8,
    pub contents: Range<usize>,
}

/// The first segment that starts at or after `from`, past any entropy-coded data. The end marker has no contents.
/// The error is the place from which to search again once there are more bytes.
pub fn next(bytes: &[u8], mut from: usize) -> Result<Segment, usize> {
    loop {
        let rest = bytes.get(from..).ok_or(from)?;
        from += memchr::memchr(0xff, rest).ok_or(bytes.len())?;
        match bytes[from + 1..] {
            [END, ..] => return Ok(Segment { marker: END, contents: from + 2..from + 2 }),
            // Stuffing, padding and markers with no segment.
            [0 | 1 | 0xd0..=0xd8 | 0xff, ..] => from += 1,
            [marker, high, low, ..] => {
                let len = usize::from(u16::from_be_bytes([high, low])).max(2);
                return Ok(Segment { marker, contents: from + 4..from + 2 + len });
            }
            _ => return Err(from),
        }
    }
}

/// Each whole segment, up to the first end marker, with its contents.
pub fn all(bytes: &[u8]) -> impl Iterator<Item = (Segment, &[u8])> {
    let mut from = Some(2);
    std::iter::from_fn(move || {
        let segment = next(bytes, from?).ok()?;
        from = (segment.marker != END).then_some(segment.contents.end);
        let contents = bytes.get(segment.contents.clone())?;
        Some((segment, contents))
    })
}

/// The contents, after `prefix`, of each segment before the pixels that has `marker` and that prefix.
pub fn find_all<'a>(bytes: &'a [u8], marker: u8, prefix: &[u8]) -> impl Iterator<Item = &'a [u8]> {
    let headers = all(bytes).take_while(|(segment, _)| segment.marker != SCAN);
    headers
        .filter(move |(segment, _)| segment.marker == marker)
        .filter_map(move |(_, contents)| contents.strip_prefix(prefix))
}

/// The first of those.
pub fn find<'a>(bytes: &'a [u8], marker: u8, prefix: &[u8]) -> Option<&'a [u8]> {
    find_all(bytes, marker, prefix).next()
}

/// The ICC profile, if there is one with all its parts.
pub fn profile(bytes: &[u8]) -> Option<Vec<u8>> {
    let mut parts: Vec<(&[u8; 2], &[u8])> =
        find_all(bytes, APP2, PROFILE_PREFIX).filter_map(<[u8]>::split_first_chunk).collect();
    parts.sort_by_key(|([number, _], _)| number);
    let is_whole =
        parts.iter().zip(1..).all(|((numbers, _), nth)| numbers.map(usize::from) == [nth, parts.len()]);
    (is_whole && !parts.is_empty()).then(|| parts.iter().flat_map(|(_, part)| *part).copied().collect())
}

/// Whether the file says that further pictures of its own follow it, such as a gain map or a depth map.
pub fn has_companions(bytes: &[u8]) -> bool {
    find(bytes, APP2, b"MPF\0").is_some()
}

#[test]
fn a_file_ends_only_at_its_own_end() {
    // The first segment holds a thumbnail's end.
    let file = b"\xff\xd8\xff\xe1\x00\x04\xff\xd9\xff\xc0\x00\x08\x08\x00\x01\x00\x01\x04\xff\xda\x00\x02a\xff\x00b\xff\xd9";
    let markers = |bytes: &[u8]| all(bytes).map(|(segment, _)| segment.marker).collect::<Vec<u8>>();
    assert_eq!(markers(file), [APP1, 0xc0, SCAN, END]);
    assert!((0..file.len()).all(|len| !markers(&file[..len]).contains(&END)));
}
