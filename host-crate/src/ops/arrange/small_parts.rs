//! Joins small arrays on a GPU with one launch for many parts, where a copy for each would be bound by the cost of a launch.

use super::spec::{JOIN, JoinArgs, JoinCall, JoinedPart, PARTS, THREADS, join_batch};
use crate::{
    error::Result,
    exec::WholeArrayCall,
    runtime::{Device, Dims},
    spec::walk::Divisor,
    tensor::{View, ViewMut},
};
use std::slice;

/// An H100 copies this many bytes in about twice the time of a launch.
const MOST_PART_BYTES: usize = 8 << 20;
const WIDEST_UNIT: usize = 16;

/// Whether [`join`] can take these operands, and gains by it.
pub fn suit(device: &Device, parts: &[View], out: &View) -> bool {
    let is_plain = |view: &View| view.region.is_on_gpu() && view.is_contiguous() && view.dtype == out.dtype;
    let is_small = |part: &View| part.form().bytes() <= MOST_PART_BYTES;
    device.gpu_side().is_some()
        && !out.is_empty()
        && is_plain(out)
        && parts.iter().all(|part| is_plain(part) && is_small(part))
}

/// The operands [`suit`] this method, and `out` has the shape of the `parts` joined along its `axis`.
pub fn join(device: &Device, parts: &[View], axis: usize, mut out: ViewMut) -> Result<()> {
    let rows: usize = out.shape()[..axis].iter().product();
    let (address, out_bytes) = (out.alias().origin() as usize, out.form().bytes());
    let filled = || parts.iter().filter(|part| !part.is_empty());
    let bits = filled().fold(address | WIDEST_UNIT, |bits, part| {
        bits | part.origin() as usize | (part.form().bytes() / rows)
    });
    let unit = 1 << bits.trailing_zeros();

    WholeArrayCall::new(device, parts, slice::from_mut(&mut out))?.on_gpu(0, |gpu, _| {
        let mut next_column = 0;
        let mut described = filled().map(|part| {
            let len = (part.form().bytes() / unit) as u32;
            let (width, first_column) = (len / rows as u32, next_column);
            next_column += u64::from(width);
            JoinedPart {
                address: part.origin() as u64,
                first_column,
                width,
                len,
                by_width: Divisor::new(width),
            }
        });
        while let Some(first) = described.next() {
            let mut args = JoinArgs { parts: [first; PARTS], out_width: (out_bytes / rows / unit) as u64 };
            let (mut count, mut longest) = (1, first.len);
            for (slot, part) in args.parts[1..].iter_mut().zip(&mut described) {
                (*slot, count, longest) = (part, count + 1, longest.max(part.len));
            }
            let dims =
                Dims::new([(longest as usize).div_ceil(THREADS * join_batch(unit)), count, 1], THREADS);
            // SAFETY: the operands are contiguous device memory, so the executor has claimed them where they lie.
            unsafe { gpu.launch(JOIN.get(unit), dims, &JoinCall { out: address as u64, args })? }
        }
        Ok(())
    })
}
