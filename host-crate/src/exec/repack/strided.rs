//! Copies between two views of one form that lie on the same side of the bus, and are not empty.

use super::spec::{AXES, REPACK, RepackArgs, RepackCall, Step, THREADS};
use crate::{
    error::Result,
    runtime::{Access, Cpu, Dims, Launcher, PARALLEL_BYTES},
    tensor::{MAX_AXES, View, ViewMut},
};
use std::{ops::Range, ptr};

const _: () = assert!(AXES == MAX_AXES);

/// The most units in a launch. A scattered one costs a sector of memory on each side, so this is 16 GiB of traffic.
const LAUNCH_UNITS: usize = 1 << 28;
/// The units of a task on the CPU.
const TASK_UNITS: usize = 1 << 16;

/// The copy with as few axes, and as wide a unit, as both views allow.
fn plan(from: &View, to: &View) -> RepackArgs {
    let size = from.dtype.size() as i64;
    let mut axes = [Step { len: 1, from: 0, to: 0 }; AXES];
    let mut used = 0;
    for axis in (0..from.shape().len()).rev().filter(|&axis| from.shape()[axis] > 1) {
        let step = Step {
            len: from.shape()[axis] as u64,
            from: from.strides()[axis] as i64 * size,
            to: to.strides()[axis] as i64 * size,
        };
        match axes[..used].last_mut() {
            Some(inner)
                if inner.from * inner.len as i64 == step.from && inner.to * inner.len as i64 == step.to =>
            {
                inner.len *= step.len
            }
            _ => {
                axes[used] = step;
                used += 1;
            }
        }
    }

    let mut unit = size;
    if (axes[0].from, axes[0].to) == (size, size) {
        let run = axes[0].len as i64 * size;
        let starts = from.origin() as i64 | to.origin() as i64;
        let all_offsets = axes[1..].iter().fold(run | starts, |bits, axis| bits | axis.from | axis.to);
        unit = 1 << (all_offsets | 16).trailing_zeros();
        axes[0] = Step { len: (run / unit) as u64, from: unit, to: unit };
    }
    RepackArgs { axes, first: 0, end: axes.iter().map(|axis| axis.len).product(), unit: unit as u32 }
}

pub fn on_gpu(gpu: Launcher, from: View, to: ViewMut) -> Result<()> {
    let whole = plan(&from, &to.alias());
    gpu.claim(&from.region, Access::Read)?;
    gpu.claim(&to.region, Access::Write)?;
    for first in (0..whole.end).step_by(LAUNCH_UNITS) {
        let args = RepackArgs { first, end: whole.end.min(first + LAUNCH_UNITS as u64), ..whole };
        let dims = Dims::new([((args.end - first) as usize).div_ceil(THREADS), 1, 1], THREADS);
        let call = RepackCall { from: from.origin() as u64, to: to.alias().origin() as u64, args };
        // SAFETY: both are claimed, and the units are their elements.
        unsafe { gpu.launch(REPACK.get(()), dims, &call)? };
    }
    Ok(())
}

pub fn on_cpu(cpu: &Cpu, from: View, to: ViewMut) -> Result<()> {
    let to = to.alias();
    from.region.settled(Access::Read)?;
    to.region.settled(Access::Write)?;
    let args = plan(&from, &to);
    let copy = match args.unit {
        1 => copy_units::<u8>,
        2 => copy_units::<u16>,
        4 => copy_units::<u32>,
        8 => copy_units::<u64>,
        _ => copy_units::<[u64; 2]>,
    };
    let units = args.end as usize;
    cpu.tasks(units.div_ceil(TASK_UNITS), from.form().bytes() >= PARALLEL_BYTES, &|task| {
        let first = task * TASK_UNITS;
        // SAFETY: both are idle host memory, `to` is borrowed exclusively, and each task has its own units.
        unsafe { copy(&args, from.origin(), to.origin(), first..units.min(first + TASK_UNITS)) }
    });
    Ok(())
}

/// # Safety
///
/// `units` of `args`, each a `U`, may be read at `from` and written at `to`.
unsafe fn copy_units<U>(args: &RepackArgs, from: *const u8, to: *mut u8, units: Range<usize>) {
    let inner = args.axes[0];
    let mut index = units.start;
    while index < units.end {
        let count = (inner.len as usize - index % inner.len as usize).min(units.end - index);
        let offsets = args.offsets(index as u64);
        for step in 0..count as i64 {
            // SAFETY: as the caller says. The unit divides every address.
            unsafe {
                let source = from.offset((offsets.0 + step * inner.from) as isize);
                ptr::copy_nonoverlapping(
                    source.cast::<U>(),
                    to.offset((offsets.1 + step * inner.to) as isize).cast(),
                    1,
                )
            }
        }
        index += count;
    }
}
