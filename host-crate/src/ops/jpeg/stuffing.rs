//! Byte stuffing: in a file, each 0xff of the entropy-coded data is followed by a 0, so that it is not taken for a marker.

use super::{frame::ends_early, markers::FIRST_RESTART};
use crate::{error::Result, runtime::fallible};
use std::mem::MaybeUninit;

/// The bytes that are copied and searched at once.
const CHUNK: usize = 32;

/// Copies the stream at the start of `data` to `room`, which is as long, without its stuffing and its restart markers.
/// Returns where each of its `intervals` ends. None is empty, and `room` is written up to the last one's end.
pub fn remove(data: &[u8], intervals: usize, room: &mut [MaybeUninit<u8>]) -> Result<Vec<usize>> {
    // A restart interval has at least one byte, and all but the last have a marker.
    let mut ends: Vec<usize> = fallible::with_capacity(intervals.min(data.len() / 3 + 1))?;
    let (mut read, mut written) = (0, 0);
    loop {
        let plain = copy_plain(&data[read..], &mut room[written..]);
        let next = data.get(read + plain + 1).copied();
        written += plain + usize::from(next == Some(0));
        read += plain + 2;
        match next {
            Some(0) => continue,
            // Any number of 0xff fill bytes may come before a marker.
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
pub fn append(stream: &[u8], bits: usize, file: &mut Vec<u8>) -> Result<()> {
    let mut rest = &stream[..bits / 8];
    loop {
        // With room for the 0 after the next 0xff.
        fallible::reserve(file, rest.len() + 1)?;
        let plain = copy_plain(rest, file.spare_capacity_mut());
        // SAFETY: so many have been written.
        unsafe { file.set_len(file.len() + plain) };
        let Some(after) = rest.get(plain + 1..) else { break };
        file.extend([0xff, 0]);
        rest = after;
    }
    if !bits.is_multiple_of(8) {
        append(&[stream[bits / 8] | 0xff >> (bits % 8)], 8, file)?;
    }
    Ok(())
}

/// Returns how many bytes come before the first 0xff. It copies those, the 0xff, and perhaps more, to `room`, which is
/// at least as long. An 0xff comes every 200 bytes or so, which is too often for `memchr` and `memcpy` to get going.
#[inline(always)]
fn copy_plain(bytes: &[u8], room: &mut [MaybeUninit<u8>]) -> usize {
    let (chunks, rest) = bytes.as_chunks::<CHUNK>();
    for (index, (chunk, room)) in chunks.iter().zip(room.as_chunks_mut::<CHUNK>().0).enumerate() {
        room.write_copy_of_slice(chunk);
        if let Some(place) = first_escape(chunk) {
            return index * CHUNK + place;
        }
    }
    let copied = bytes.len() - rest.len();
    room[copied..bytes.len()].write_copy_of_slice(rest);
    copied + memchr::memchr(0xff, rest).unwrap_or(rest.len())
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn first_escape(chunk: &[u8; CHUNK]) -> Option<usize> {
    use std::arch::x86_64::{__m128i, _mm_cmpeq_epi8, _mm_movemask_epi8, _mm_set1_epi8};
    // SAFETY: every x86-64 processor has SSE2.
    let marks = |half: __m128i| unsafe { _mm_movemask_epi8(_mm_cmpeq_epi8(half, _mm_set1_epi8(-1))) };
    let [low, high]: [__m128i; 2] = bytemuck::cast(*chunk);
    let marks = marks(low) | marks(high) << 16;
    (marks != 0).then(|| marks.trailing_zeros() as usize)
}

#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
fn first_escape(chunk: &[u8; CHUNK]) -> Option<usize> {
    memchr::memchr(0xff, chunk)
}

#[test]
fn an_escape_is_stuffed_and_unstuffed_at_every_place() {
    for len in 1..3 * CHUNK {
        for place in 0..len {
            let stream: Vec<u8> = (0..len).map(|i| if i == place { 0xff } else { i as u8 }).collect();
            let mut file = Vec::new();
            append(&stream, 8 * len, &mut file).unwrap();
            assert_eq!(file, [&stream[..=place], &[0], &stream[place + 1..]].concat());

            let mut room = vec![MaybeUninit::new(0); file.len()];
            assert_eq!(remove(&file, 1, &mut room).unwrap(), [len]);
            // SAFETY: all of it has a value.
            assert_eq!(unsafe { room[..len].assume_init_ref() }, stream);
        }
    }
}
