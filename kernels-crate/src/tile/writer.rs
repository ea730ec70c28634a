//! Writes a row from shared memory to an image, in aligned vectors whatever the row's address.
//!
//! ```text
//! staged   |0               |16              |32              |
//! image    | head |  vector         |  vector        | tail |
//!                 ^ a multiple of 16
//! ```
//!
//! Each vector of the image is cut from two neighbouring vectors of the staged row. Head and tail go byte by byte.

use super::{
    chunks::{Chunk16, next_runs, own_lane},
    source::selector,
};
use crate::simt::{Global, Shared, permute};

/// The most vectors that one thread has of a row.
const MOST_VECTORS: usize = 8;

/// Copies `bytes` bytes from `row` to `to`. `most` is the constant length of a whole row of the tile.
///
/// # Safety
///
/// `row` is aligned to 16, holds the bytes, and has 16 spare ones after `most`. No other block writes those of `to`.
#[inline(always)]
pub unsafe fn write_row<const LANES: usize>(row: Shared<u8>, to: Global<u8>, bytes: i32, most: usize) {
    let own = 16 * own_lane::<LANES>();
    if bytes == most as i32 && to.address().is_multiple_of(16) {
        return write_aligned::<LANES>(row, to, most, own);
    }
    let head = (to.address() as i32).wrapping_neg() & 15;
    let body = (bytes - head).max(0) & -16;
    let runs = most.div_ceil(16 * LANES) as i32;
    next_runs::<Chunk16, LANES>(row.at(own), to.skip((head + own).into()), body - own, runs, |from, to| {
        to.write(straddle(from.read(), from.at(1).read(), head))
    });

    let mut i = own_lane::<LANES>();
    while i < bytes - body {
        let at = if i < head { i } else { i + body };
        to.skip(at.into()).write(row.at(at).read());
        i += LANES as i32;
    }
}

/// Copies a whole row of `bytes` bytes. This thread's first vector is `own` bytes in. All its reads start
/// before the first write.
///
/// # Safety
///
/// As for [`write_row`], and `to` is aligned to 16.
#[inline(always)]
unsafe fn write_aligned<const LANES: usize>(row: Shared<u8>, to: Global<u8>, bytes: usize, own: i32) {
    let from = row.at(own).cast::<Chunk16>();
    let to = to.skip(own.into()).cast::<Chunk16>();
    let run_bytes = 16 * LANES;
    let has_vector = |run: &usize| (run + 1) * run_bytes <= bytes || own as usize + run * run_bytes < bytes;
    let runs = || (0..bytes.div_ceil(run_bytes)).filter(has_vector);

    let mut vectors = [[0; 4]; MOST_VECTORS];
    runs().for_each(|run| vectors[run] = from.at((run * LANES) as i32).read());
    runs().for_each(|run| to.at(run * LANES).write(vectors[run]));
}

/// The sixteen bytes that start `skip` bytes, 0 to 15, into `low` and go on into `high`.
///
/// Registers cannot be indexed, so the words move down by two or not, then by one or not, and then by single bytes.
#[inline(always)]
pub fn straddle(low: Chunk16, high: Chunk16, skip: i32) -> Chunk16 {
    let bytes = selector(skip as u32 & 3);
    let ([a, b, c, d], [e, f, g, h]) = (low, high);
    let by_two = |stay: u32, moved: u32| if skip & 8 == 0 { stay } else { moved };
    let [a, b, c, d, e, f] =
        [by_two(a, c), by_two(b, d), by_two(c, e), by_two(d, f), by_two(e, g), by_two(f, h)];
    let by_one = |stay: u32, moved: u32| if skip & 4 == 0 { stay } else { moved };
    let [a, b, c, d, e] = [by_one(a, b), by_one(b, c), by_one(c, d), by_one(d, e), by_one(e, f)];
    [permute(a, b, bytes), permute(b, c, bytes), permute(c, d, bytes), permute(d, e, bytes)]
}
