//! Non-temporal stores, which bypass the cache. An ordinary store first reads the cache line that it overwrites, and
//! that read is a quarter of an addition's memory traffic.

use crate::tensor::Element;
use std::ops::Range;

const LINE: usize = 64;
/// The elements that are computed in a buffer and then stored together. For any type, they are whole cache lines.
const PIECE: usize = 128;

/// Whether an output of `bytes` bytes would be evicted from the cache before anything reads it.
pub fn pays(bytes: usize) -> bool {
    cfg!(target_arch = "x86_64") && bytes >= 32 << 20
}

/// Fills `out` with non-temporal stores. `compute` produces the elements of each range.
pub fn fill<T: Element>(out: &mut [T], compute: impl Fn(Range<usize>, &mut [T])) {
    let head = out.as_ptr().align_offset(LINE).min(out.len());
    let (first, rest) = out.split_at_mut(head);
    let (pieces, last) = rest.as_chunks_mut::<PIECE>();
    let tail = head + pieces.len() * PIECE;
    compute(0..head, first);
    compute(tail..tail + last.len(), last);
    let mut aside = [T::ZERO; PIECE];
    for (piece, start) in pieces.iter_mut().zip((head..).step_by(PIECE)) {
        compute(start..start + PIECE, &mut aside);
        #[cfg(target_arch = "x86_64")]
        for i in 0..size_of_val(piece) / 16 {
            use std::arch::x86_64::{__m128i, _mm_loadu_si128, _mm_stream_si128};
            let (from, to) = (aside.as_ptr().cast::<__m128i>(), piece.as_mut_ptr().cast::<__m128i>());
            // SAFETY: both hold the vector, the piece starts a line, and nothing reads it before the fence.
            unsafe { _mm_stream_si128(to.add(i), _mm_loadu_si128(from.add(i))) }
        }
        #[cfg(not(target_arch = "x86_64"))]
        piece.copy_from_slice(&aside);
    }
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 CPU has the instruction.
    unsafe {
        std::arch::x86_64::_mm_sfence()
    }
}

#[test]
fn every_element_is_filled_at_any_alignment_and_length() {
    for (start, len) in (0..33).flat_map(|start| [0, 5, 127, 160, 1000].map(|len| (start, len))) {
        let mut out = vec![u16::MAX; start + len + 1];
        fill(&mut out[start..start + len], |range, part| {
            part.iter_mut().zip(range).for_each(|(to, i)| *to = i as u16)
        });
        let expected = (0..out.len())
            .map(|i| if (start..start + len).contains(&i) { (i - start) as u16 } else { u16::MAX });
        assert!(out.iter().copied().eq(expected), "{start} {len}");
    }
}
