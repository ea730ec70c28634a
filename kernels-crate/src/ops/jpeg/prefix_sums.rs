//! Exclusive prefix sums of a picture's counts. One thread block does each.

use super::{
    picture::DecodeContext,
    spec::args::{DecodeArgs, EncodeArgs, SUM_THREADS, THREADS},
    state::DC_LANES,
};
use crate::{
    collective::{Block, Warp},
    simt::{self, Global, WARP},
    spec::unroll::unrolled,
};
use core::array;

#[inline(always)]
pub unsafe fn for_decoding(memory: Global<u8>, args: &DecodeArgs) {
    let context = DecodeContext::find(memory, args);
    let picture = &context.picture;
    let (values, len, mask) = match args.turn {
        0 => (picture.counts, picture.run_count, u64::MAX),
        _ => (picture.dc_sums, picture.piece_count, DC_LANES),
    };
    in_place(context.at(values, 0), len, mask);
}

#[inline(always)]
pub unsafe fn for_encoding(memory: Global<u8>, _: Global<u8>, total: Global<u8>, args: &EncodeArgs) {
    let groups = args.layout.all_blocks().div_ceil(THREADS as u32);
    if let Some(bits) = in_place(memory.at(args.groups as usize).cast(), groups, u64::MAX) {
        total.cast::<u64>().write(bits);
    }
}

/// Replaces each of `len` values by the sum of those before it, masked by `mask`. Stores the total after the last
/// value, and returns it to one thread.
///
/// Each warp takes a contiguous part of the values, in steps of `EACH` for each lane. It sums that part, the block
/// scans the warps' sums, and the warp then scans its part.
#[inline(always)]
unsafe fn in_place(values: Global<u64>, len: u32, mask: u64) -> Option<u64> {
    const EACH: usize = 4;
    let (thread, len) = (simt::thread_index() as usize, len as usize);
    let steps = len.div_ceil(SUM_THREADS * EACH);
    let first = |step: usize| ((thread / WARP * steps + step) * WARP + thread % WARP) * EACH;
    let read = |step: usize| -> [u64; EACH] {
        array::from_fn(|k| if first(step) + k < len { values.at(first(step) + k).read() } else { 0 })
    };
    let add = |sum: u64, value: u64| (sum + value) & mask;
    let total = |[a, b, c, d]: [u64; EACH]| add(add(a, b), add(c, d));

    let sum = (0..steps).fold(0, |sum, step| add(sum, total(read(step))));
    let warp = Warp::full();
    let mut before_step = warp.shuffle(Block::linear::<SUM_THREADS>().exclusive_scan(sum, 0, add), 0);
    for step in 0..steps {
        let own = read(step);
        let mut before = warp.exclusive_scan(total(own), before_step, add);
        unrolled!(K < EACH, of 8, {
            if first(step) + K < len {
                values.at(first(step) + K).write(before);
            }
            before = add(before, own[K % EACH]);
        });
        before_step = warp.shuffle(before, WARP as u32 - 1);
    }
    (thread == SUM_THREADS - 1).then(|| {
        values.at(len).write(before_step);
        before_step
    })
}
