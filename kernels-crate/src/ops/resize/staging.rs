//! Brings rows of bytes to shared memory, each from the start of its row there, and weighs their colours.
//!
//! A warp has whole rows. It copies the aligned vectors that hold them, and then moves those that were not aligned.

use super::{
    place::Place,
    products::Rows,
    spec::{args::THREADS, sum::Sum},
};
use crate::{
    simt::{self, Global, Shared, WARP},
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
pub unsafe fn stage<const C: usize>(place: &Place, to: Rows, [top, left]: [i32; 2], [rows, bytes]: [i32; 2]) {
    let item = &place.item;
    let own = 16 * own_lane::<WARP>();
    let each_row = |each: &dyn Fn(Shared<u8>, Global<u8>, i32)| {
        let mut y = top.max(item.first_row) + own_row::<WARP>();
        while y < (top + rows).min(item.end_row) {
            let from = place.source_row(y).skip(left.into());
            let shift = from.address() as i32 & 15;
            each(to.at(y - top, 0).start, from.skip((-shift).into()), shift);
            y += (THREADS / WARP) as i32;
        }
    };
    each_row(&|row, from, shift| {
        let mut x = own;
        while x < shift + bytes {
            row.at(x).cast::<Vector>().copy_from(from.skip(x.into()).cast());
            x += 16 * WARP as i32;
        }
    });
    simt::commit_copies();
    simt::wait_for_copies::<0>();

    let is_weighted = C.is_multiple_of(2) && item.is_weighted != 0;
    if ((item.src as i64 | item.src_row) % 16 == 0) & !is_weighted {
        return;
    }
    simt::sync_warp();
    each_row(&|row, _, shift| {
        let mut x = own;
        while x - own < bytes {
            let from = row.at(x.min((bytes - 1) & -16)).cast::<Vector>();
            let vector = straddle(from.read_any(), from.at(1).read_any(), shift);
            simt::sync_warp();
            if x < bytes {
                from.write(if is_weighted {
                    vector.map(|word| each_colour::<C>(word, i32::weigh))
                } else {
                    vector
                });
            }
            x += 16 * WARP as i32;
        }
    });
}

/// Undoes the weighing in a `row` of `bytes` bytes, which is the work of `LANES` threads.
#[inline(always)]
pub unsafe fn unweigh_row<const C: usize, const LANES: usize>(row: Shared<u8>, bytes: i32) {
    let mut x = 4 * own_lane::<LANES>();
    while x < bytes {
        let word = row.at(x).cast::<u32>();
        word.write(each_colour::<C>(word.read(), |colour, alpha| colour.unweigh(alpha, DType::U8)));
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
