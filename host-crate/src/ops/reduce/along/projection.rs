//! A CPU fast path for the minimum or maximum of narrow integers down long rows, as in a stack's maximum projection.
//!
//! Equal integers are indistinguishable, so no index is kept, and the elements stay in their own narrow type.

use super::request::AxisRequest;
use crate::{
    error::Result,
    exec::{CPU_TILE_ELEMENTS, CpuTiling, IterationSpace, OperandId},
    ops::reduce::{fold::Fold, spec::ResultKind},
    runtime::{Cpu, PARALLEL_BYTES},
    spec::number::{DType, Number},
};
use pulp::{Simd, WithSimd};
use std::slice;

/// Long runs suit the hardware prefetcher, and this many extremes still fit in the L2 cache.
const MOST_COLUMNS: usize = 1 << 16;

/// Does the reduction if this fast path applies, and returns whether it did.
///
/// # Safety
///
/// The operands of `space` are idle host memory, and `out` is borrowed exclusively.
pub unsafe fn try_reduce(
    cpu: &Cpu,
    request: &AxisRequest,
    space: IterationSpace,
    out: OperandId,
) -> Result<bool> {
    let project = match request.dtype {
        DType::U8 => project::<u8>,
        DType::U16 => project::<u16>,
        DType::I16 => project::<i16>,
        _ => return Ok(false),
    };
    let tiling = CpuTiling::for_reducing(space, CPU_TILE_ELEMENTS);
    let columns = tiling.space.axes[0].len.div_ceil(cpu.threads()).clamp(CPU_TILE_ELEMENTS, MOST_COLUMNS);
    let tiling = tiling.widened(columns, 1);
    let [columns, rows, ..] = tiling.space.axes;
    let is_down_columns = !columns.is_reduced && rows.is_reduced;
    let is_projection = request.program.is_none() && request.kind == ResultKind::Element && is_down_columns;
    let is_packed = |operand: OperandId| {
        space.dtypes[operand] == request.dtype && columns.strides[operand] == request.dtype.size() as isize
    };
    let suits = is_projection && is_packed(0) && is_packed(out) && tiling.groups >= cpu.threads();
    if suits {
        // SAFETY: as the caller says, and both operands have packed rows of this type.
        unsafe { project(cpu, &tiling, out, request.fold == Fold::Min)? }
    }
    Ok(suits)
}

unsafe fn project<T: Number + Ord>(
    cpu: &Cpu,
    tiling: &CpuTiling,
    out: OperandId,
    is_least: bool,
) -> Result<()> {
    let is_large = tiling.space.product(|_| true) * size_of::<T>() >= PARALLEL_BYTES;
    cpu.try_tasks(tiling.groups, is_large, &|group| {
        let numbers = group * tiling.tiles_in_group..(group + 1) * tiling.tiles_in_group;
        let first = tiling.tile(numbers.start);
        let (input, output) = (tiling.pointer(&first, 0).first, tiling.pointer(&first, out).first);
        // SAFETY: the group's results are this task's, and apart from the input.
        let extremes = unsafe {
            output.cast::<T>().copy_from_nonoverlapping(input.cast(), first.columns);
            slice::from_raw_parts_mut(output.cast::<T>(), first.columns)
        };
        for tile in numbers.map(|number| tiling.tile(number)) {
            cpu.check_interrupt()?;
            let pointer = tiling.pointer(&tile, 0);
            for y in 0..tile.rows {
                // SAFETY: the input has this row.
                let row = unsafe { slice::from_raw_parts(pointer.at(y, 0).cast::<T>(), tile.columns) };
                cpu.arch.dispatch(Pick { extremes, row, is_least });
            }
        }
        Ok(())
    })
    .map(drop)
}

/// The inner loop, which pulp compiles for each instruction set.
struct Pick<'a, T> {
    extremes: &'a mut [T],
    row: &'a [T],
    is_least: bool,
}

impl<T: Copy + Ord> WithSimd for Pick<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        for (extreme, &element) in self.extremes.iter_mut().zip(self.row) {
            *extreme = if self.is_least { element.min(*extreme) } else { element.max(*extreme) };
        }
    }
}
