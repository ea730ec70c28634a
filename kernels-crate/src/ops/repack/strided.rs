//! The general copy: each thread works out where its unit lies on both sides.

use super::spec::{RepackArgs, THREADS};
use crate::simt::{self, Global};

/// # Safety
///
/// Every unit from `args.first` to `args.end` lies within both tensors, and no two share a place in `to`.
#[inline(always)]
pub unsafe fn copy(from: Global<u8>, to: Global<u8>, args: &RepackArgs) {
    simt::launch_bounds::<THREADS, 1>();
    let index =
        args.first + u64::from(simt::block_index()[0]) * THREADS as u64 + u64::from(simt::thread_index());
    if index >= args.end {
        return;
    }
    let offsets = args.offsets(index);
    let (from, to) = (from.skip(offsets.0), to.skip(offsets.1));
    match args.unit {
        1 => to.write(from.read()),
        2 => to.cast::<u16>().write(from.cast().read()),
        4 => to.cast::<u32>().write(from.cast().read()),
        8 => to.cast::<u64>().write(from.cast().read()),
        _ => to.cast::<[u32; 4]>().write(from.cast().read()),
    }
}
