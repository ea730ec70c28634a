//! Running sums, by one block.

use super::{
    picture::Work,
    spec::args::{DC_LANES, DecodeArgs, EncodeArgs, SUM_THREADS, THREADS},
};
use crate::simt::{self, Global, WARP, shared};

#[inline(always)]
pub unsafe fn for_decoding(memory: Global<u8>, args: &DecodeArgs) {
    let work = Work::find(memory, args);
    let picture = &work.picture;
    let (values, len, mask) = match args.turn {
        0 => (picture.counts, picture.run_count, u64::MAX),
        _ => (picture.dc_sums, picture.piece_count, DC_LANES),
    };
    in_place(work.at(values, 0), len, mask);
}

#[inline(always)]
pub unsafe fn for_encoding(memory: Global<u8>, _: Global<u8>, total: Global<u8>, args: &EncodeArgs) {
    let groups = args.layout.all_blocks().div_ceil(THREADS as u32);
    if let Some(bits) = in_place(memory.at(args.groups as usize).cast(), groups, u64::MAX) {
        total.cast::<u64>().write(bits);
    }
}

/// Replaces each of `len` values by the sum of those before it, keeping the bits of `mask`. The total goes after them,
/// and is returned to one thread.
#[inline(always)]
unsafe fn in_place(values: Global<u64>, len: u32, mask: u64) -> Option<u64> {
    let (thread, share) = (simt::thread_index(), len.div_ceil(SUM_THREADS as u32));
    let own = (thread * share).min(len) as usize..((thread + 1) * share).min(len) as usize;
    let sum = own.clone().fold(0, |sum: u64, i| (sum + values.at(i).read()) & mask);
    let mut before = sum_before(sum, mask);
    for i in own {
        let value = values.at(i).read();
        values.at(i).write(before);
        before = (before + value) & mask;
    }
    (thread == SUM_THREADS as u32 - 1).then(|| {
        values.at(len as usize).write(before);
        before
    })
}

/// The sum of the `value`s of the threads before this one. The block calls this together, once.
#[inline(always)]
pub unsafe fn sum_before(value: u64, mask: u64) -> u64 {
    let (lane, warp) = (simt::thread_index() % WARP as u32, simt::thread_index() / WARP as u32);
    let (mut before, mut through) = (0, value);
    for distance in [1, 2, 4, 8, 16] {
        let further = simt::shuffle_u64(through, lane.wrapping_sub(distance) % WARP as u32);
        before = (before + if lane >= distance { further } else { 0 }) & mask;
        through = (before + value) & mask;
    }
    let of_warps = shared![u64; SUM_THREADS / WARP];
    if lane == WARP as u32 - 1 {
        of_warps.at(warp as i32).write(through);
    }
    simt::sync_block();
    (0..warp as i32).fold(before, |sum, earlier| (sum + of_warps.at(earlier).read()) & mask)
}
