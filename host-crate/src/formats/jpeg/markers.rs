//! Walks the markers of a JPEG file.

use std::ops::Range;

pub const END: u8 = 0xd9;
pub const SCAN: u8 = 0xda;
pub const APP0: u8 = 0xe0;
pub const APP1: u8 = 0xe1;
pub const APP2: u8 = 0xe2;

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

/// The contents, after `prefix`, of the first segment before the pixels that has `marker` and that prefix.
pub fn find<'a>(bytes: &'a [u8], marker: u8, prefix: &[u8]) -> Option<&'a [u8]> {
    let headers = all(bytes).take_while(|(segment, _)| segment.marker != SCAN);
    headers
        .filter(|(segment, _)| segment.marker == marker)
        .find_map(|(_, contents)| contents.strip_prefix(prefix))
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
