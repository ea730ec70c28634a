//! Expressions on the CPU. Each step of a program is a vectorised loop over one tile, which stays in the L1 cache.
//!
//! ```text
//! program ──> schedule: a loop and a register for each step ──> interpreter: every loop, for one tile after another
//! ```

mod constant_division;
mod fusion;
mod integer_division;
mod interpreter;
mod lookup;
mod loops;
mod pow;
mod schedule;
mod tasks;

pub use {interpreter::CpuInterpreter, schedule::Schedule};

use super::{inputs::InputPlace, program::Program};
use crate::{error::Result, exec::IterationSpace, runtime::Cpu};
use lookup::LookupTable;

/// # Safety
///
/// As for [`tasks::run`].
pub unsafe fn store(
    cpu: &Cpu,
    program: &Program,
    places: &[InputPlace],
    space: IterationSpace,
) -> Result<()> {
    let dtype = space.dtypes[space.inputs];
    let table = LookupTable::new(cpu, program, places, dtype, space.product(|_| true))?;
    let schedule = match &table {
        Some(table) => table.schedule(cpu.arch),
        None => Schedule::new(cpu.arch, program, places, dtype),
    };
    // SAFETY: as the caller says, and any table outlives the call.
    unsafe { tasks::run(cpu, &schedule, places, space) }
}
