//! Cuts an expression's elements into tiles, and shares those among the CPU's threads.

use super::{interpreter::CpuInterpreter, schedule::Schedule};
use crate::{
    error::Result,
    exec::{CpuTiling, IterationSpace},
    ops::expression::inputs::InputPlace,
    runtime::{Cpu, PARALLEL_BYTES},
};

/// The bytes of the widest value in one task: enough to amortise the task's scheduling, and its interpreter.
const TASK_BYTES: usize = 512 << 10;
/// The bytes of the widest value in one tile, so that several registers and operands fit the L1 cache together.
const TILE_BYTES: usize = 4 << 10;
/// A tile that needs no register need not fit the L1 cache, and a larger one amortises the work of finding its addresses.
const UNBUFFERED_TILE_BYTES: usize = 64 << 10;

/// # Safety
///
/// The operands of `space`, which are the inputs and then the output, are idle host memory. The output is borrowed
/// exclusively. Each input is apart from it, or is the output, element for element.
pub unsafe fn run(
    cpu: &Cpu,
    schedule: &Schedule,
    places: &[InputPlace],
    space: IterationSpace,
) -> Result<()> {
    let out = space.inputs;
    let address =
        |place: &InputPlace| space.addresses[place.operand].wrapping_add_signed(place.offset as i64);
    let is_in_place = places.iter().any(|place| address(place) == space.addresses[out]);
    let is_contiguous =
        |operand: usize| [0, space.dtypes[operand].size() as isize].contains(&space.axes[0].strides[operand]);
    let is_unbuffered = schedule.loops() == 1 && space.axes[1].len == 1 && (0..=out).all(is_contiguous);

    let tile_bytes = if is_unbuffered { UNBUFFERED_TILE_BYTES } else { TILE_BYTES };
    let tiling = CpuTiling::for_storing(space, schedule.widest, tile_bytes);
    let task_tiles = (TASK_BYTES / schedule.widest).div_ceil(tiling.tile_elements());
    let is_large =
        space.product(|_| true).saturating_mul(schedule.widest * schedule.loops()) >= PARALLEL_BYTES;
    cpu.try_tasks(tiling.groups.div_ceil(task_tiles), is_large, &|task| {
        let mut interpreter = CpuInterpreter::new(schedule, &tiling)?;
        for number in (task * task_tiles..tiling.groups).take(task_tiles) {
            // SAFETY: as the caller says, and each task has its own tiles.
            unsafe { interpreter.store(&tiling.tile(number), out, is_in_place) }
        }
        Ok(())
    })
    .map(drop)
}
