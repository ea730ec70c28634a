//! In a file, each 0xff of a Huffman stream is followed by a 0, so that it is no marker.

use super::{frame::ends_early, markers::FIRST_RESTART};
use crate::error::Result;
use std::mem::MaybeUninit;

/// Copies the stream at the start of `data` to `room`, which is as long, without its stuffing and its restart markers.
/// Returns where each of its `intervals` ends. None is empty, and `room` is written up to the last one's end.
pub fn remove(data: &[u8], intervals: usize, room: &mut [MaybeUninit<u8>]) -> Result<Vec<usize>> {
    let mut ends: Vec<usize> = Vec::new();
    let (mut read, mut written) = (0, 0);
    let mut escapes = memchr::memchr_iter(0xff, data);
    loop {
        let escape = escapes.next().unwrap_or(data.len());
        let next = data.get(escape + 1).copied();
        let kept = &data[read..escape + usize::from(next == Some(0))];
        room[written..][..kept.len()].write_copy_of_slice(kept);
        written += kept.len();
        read = escape + 2;
        match next {
            Some(0) => continue,
            // Any number of these may come before a marker.
            Some(0xff) => {
                read -= 1;
                continue;
            }
            _ if written == ends.last().copied().unwrap_or(0) => return Err(ends_early()),
            _ => ends.push(written),
        }
        if ends.len() == intervals {
            return Ok(ends);
        }
        if next != Some(FIRST_RESTART + ((ends.len() - 1) % 8) as u8) {
            return Err(ends_early());
        }
    }
}

/// Adds the first `bits` of `stream` to `file`, with ones up to a whole byte.
pub fn append(stream: &[u8], bits: usize, file: &mut Vec<u8>) {
    let (whole, mut read) = (&stream[..bits / 8], 0);
    for escape in memchr::memchr_iter(0xff, whole) {
        file.extend_from_slice(&whole[read..=escape]);
        file.push(0);
        read = escape + 1;
    }
    file.extend_from_slice(&whole[read..]);
    if !bits.is_multiple_of(8) {
        append(&[stream[bits / 8] | 0xff >> (bits % 8)], 8, file);
    }
}
