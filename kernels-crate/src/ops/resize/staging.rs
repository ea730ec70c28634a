//! Brings rows of bytes to shared memory, each from the start of its row there, and weighs their colours.
//!
//! A warp has whole rows. It copies the aligned vectors that hold them, and then moves those that were not aligned.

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

/// Stages `size`, in rows and bytes, from the row and byte `corner` of the source. Rows that it lacks are left as they are.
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

    // A row that is not aligned may have one more vector.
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

/// Moves a `row` that lies `shift` bytes late to its start, and weighs it. The whole warp calls this together.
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

/// Undoes the weighing in a `row` of `bytes` bytes, which is the work of `LANES` threads.
#[inline(always)]
pub unsafe fn unweigh_row<const C: usize, const LANES: usize>(row: Shared<u8>, bytes: i32) {
    let mut x = 4 * own_lane::<LANES>();
    while x < bytes {
        let word = row.at(x).cast::<u32>();
        // Most pixels are opaque, and stay as they are.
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
