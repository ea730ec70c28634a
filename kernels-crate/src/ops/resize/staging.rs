//! Stages rows of `u8` in shared memory, and premultiplies their colours by alpha if the resize asks for that.
//!
//! Each warp takes whole rows. It copies the aligned 16-byte vectors that cover a row with `cp.async`. If the row was
//! not aligned in global memory, the warp then shifts it to the start of its row in shared memory.

use super::{
    block::ResizeBlock,
    mma_passes::SharedRows,
    spec::{args::THREADS, sum::ResizeSum},
};
use crate::{
    simt::{self, Shared, WARP},
    spec::number::DType,
    tile::{own_lane, own_row, straddle},
};

type Vector = [u32; 4];

/// Stages a rectangle of `rows` by `bytes`, from row `top` and byte `left` of the source. Rows that the band lacks are
/// left unwritten.
///
/// # Safety
///
/// The bytes are within the source's rows, `to` has a vector more, and no thread reads it any longer. The whole block
/// calls this together.
#[inline(always)]
pub unsafe fn stage<const C: usize>(
    block: &ResizeBlock,
    to: SharedRows,
    [top, left]: [i32; 2],
    [rows, bytes]: [i32; 2],
) {
    let item = &block.item;
    const WARPS: i32 = (THREADS / WARP) as i32;
    let first = top.max(item.first_row) + own_row::<WARP>();
    let end = (top + rows).min(item.end_row);
    let (start, to) = (block.source_row(first).skip(left.into()), to.at(first - top, 0));
    let is_aligned = (item.src as i32 | item.src_row as i32) & 15 == 0;

    // An unaligned row may straddle one more vector.
    let mut x = 16 * own_lane::<WARP>();
    while x < bytes + if is_aligned { 0 } else { 15 } {
        let (mut y, mut from, mut row) = (first, start.skip(x.into()), to.at(0, x));
        let mut copy_rows = |is_aligned: bool| {
            while y < end {
                let shift = if is_aligned { 0 } else { from.address() as i32 & 15 };
                if is_aligned | (x - shift < bytes) {
                    row.start.cast::<Vector>().copy_from(from.skip((-shift).into()).cast());
                }
                (y, from, row) = (y + WARPS, from.skip(i64::from(WARPS) * item.src_row), row.at(WARPS, 0));
            }
        };
        if is_aligned {
            copy_rows(true)
        } else {
            copy_rows(false)
        }
        x += 16 * WARP as i32;
    }
    simt::commit_copies();
    simt::wait_for_copies::<0>();

    let is_weighted = C.is_multiple_of(2) && item.is_weighted != 0;
    if is_aligned & !is_weighted {
        return;
    }
    simt::sync_warp();
    for y in (0..(end - first).max(0)).step_by(WARPS as usize) {
        let shift = (start.address() as i32).wrapping_add(y.wrapping_mul(item.src_row as i32)) & 15;
        align_row::<C>(to.at(y, 0).start, bytes, shift, is_weighted);
    }
}

/// Shifts `row` left by `shift` bytes, and premultiplies it if `is_weighted`. The whole warp calls this together.
#[inline(always)]
unsafe fn align_row<const C: usize>(row: Shared<u8>, bytes: i32, shift: i32, is_weighted: bool) {
    let mut run = 0;
    while run < bytes {
        let x = run + 16 * own_lane::<WARP>();
        let from = row.at(x.min((bytes - 1) & -16)).cast::<Vector>();
        let vector = straddle(from.read(), from.at(1).read(), shift);
        simt::sync_warp();
        if x < bytes {
            from.write(if is_weighted {
                vector.map(|word| each_colour::<C>(word, i32::weigh))
            } else {
                vector
            });
        }
        run += 16 * WARP as i32;
    }
}

/// Divides the colours of `row`, which has `bytes` bytes, by their alpha. `LANES` threads share the row.
#[inline(always)]
pub unsafe fn unweigh_row<const C: usize, const LANES: usize>(row: Shared<u8>, bytes: i32) {
    let mut x = 4 * own_lane::<LANES>();
    while x < bytes {
        let word = row.at(x).cast::<u32>();
        // Most pixels are opaque, and need no division.
        let (pixels, alphas) = (word.read(), if C == 2 { 0xff00_ff00 } else { 0xff00_0000 });
        if pixels & alphas != alphas {
            word.write(each_colour::<C>(pixels, |colour, alpha| colour.unweigh(alpha, DType::U8)));
        }
        x += 4 * LANES as i32;
    }
}

/// Replaces each colour of the pixels in `word` by a function of it and its alpha.
#[inline(always)]
fn each_colour<const C: usize>(word: u32, change: impl Fn(i32, i32) -> i32) -> u32 {
    let sample = |byte: usize| (word >> (8 * byte) & 0xff) as i32;
    let mut changed = 0;
    for byte in 0..4 {
        let alpha = (byte | (C - 1)) % 4;
        changed |= (if byte == alpha { sample(byte) } else { change(sample(byte), sample(alpha)) } as u32)
            << (8 * byte);
    }
    changed
}
