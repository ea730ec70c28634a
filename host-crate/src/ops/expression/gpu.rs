//! Expressions on a GPU.

use super::spec::{EVALUATE, EvaluateArgs, EvaluateCall, RESIDENT_BLOCKS};
use crate::{
    error::Result,
    exec::{GpuTiling, IterationSpace, PatchSize},
    runtime::{Dims, Launcher},
    spec::{
        number::DType,
        program::{BoundProgram, Function, MOST_INPUTS, OperandSource, Program, ROWS, SLOT_BYTES},
        walk::{self, AccessPattern, Operand, THREADS},
    },
};
use std::{array, mem};

/// The most shared memory for one block's slots. A program with more than two slots gets smaller blocks.
const BLOCK_SLOT_BYTES: usize = 32 << 10;

/// The resources that a program needs from any kernel that interprets it.
pub struct ProgramResources<'a> {
    program: &'a Program,
    pub patch: PatchSize,
    pub most_threads: usize,
    /// An estimate of the instructions for each element, on a card that is slow in `f64`.
    pub cost: usize,
}

impl<'a> ProgramResources<'a> {
    pub fn of(program: &'a Program, real: DType) -> Self {
        let slowness = if real == DType::F64 { 32 } else { 1 };
        let cost = |function: Function| match function {
            // `pow` computes in `f64` whatever the program's type.
            Function::Pow => 4096,
            Function::Divide | Function::Sqrt | Function::Exp | Function::Log => 32 * slowness,
            _ => 4 * slowness,
        };
        let fitting = BLOCK_SLOT_BYTES / SLOT_BYTES / (program.slots as usize).next_power_of_two();
        Self {
            program,
            patch: PatchSize { rows: ROWS, columns: walk::columns(real.size()) },
            most_threads: fitting.min(THREADS),
            cost: program.instructions[..program.len as usize]
                .iter()
                .map(|instruction| cost(instruction.function))
                .sum(),
        }
    }

    pub fn code(&self, tiling: &GpuTiling) -> BoundProgram {
        let first = tiling.operand(0);
        let input =
            |id: usize| if (1..tiling.space.inputs).contains(&id) { tiling.operand(id) } else { first };
        let mut inputs: [Operand; MOST_INPUTS] = array::from_fn(input);

        // The interpreter waits for one input before it loads the next. Linking each input to the next lets it prefetch
        // that one.
        let instructions = self.program.instructions[..self.program.len as usize].iter();
        let (mut is_read, mut previous) = ([false; MOST_INPUTS], None::<usize>);
        for id in instructions
            .filter(|instruction| instruction.source == OperandSource::Input)
            .map(|instruction| usize::from(instruction.index))
        {
            if inputs[id].access == AccessPattern::RowVectors && !mem::replace(&mut is_read[id], true) {
                let strides = |id: usize| (inputs[id].tile_strides, inputs[id].outer_strides);
                if let Some(previous) = previous.filter(|&previous| strides(previous) == strides(id)) {
                    inputs[previous].next_input =
                        inputs[id].address.wrapping_sub(inputs[previous].address) as i64;
                }
                previous = Some(id);
            }
        }
        BoundProgram { inputs, program: *self.program }
    }

    /// Adds the slots' shared memory to `dims`.
    pub fn with_slots(&self, dims: Dims) -> Dims {
        dims.with_shared(dims.block[0] as usize * self.program.slots as usize * SLOT_BYTES)
    }
}

/// # Safety
///
/// The operands of `space`, which are the inputs and then the output, are claimed.
pub unsafe fn store(gpu: Launcher, program: &Program, real: DType, space: IterationSpace) -> Result<()> {
    let (resources, out) = (ProgramResources::of(program, real), space.inputs);
    let tiling = GpuTiling::for_storing(space, out, resources.patch, resources.most_threads);
    let args = EvaluateArgs {
        walk: tiling.walk,
        tiles: tiling.groups as u32,
        out: tiling.operand(out),
        code: resources.code(&tiling),
    };
    let mut dims = resources.with_slots(tiling.dims(1));
    let resident = gpu.facts().multiprocessors * RESIDENT_BLOCKS * THREADS / dims.block[0] as usize;
    dims.grid[0] = tiling.groups.min(resident) as u32;
    // SAFETY: as the caller says, and the walk is of their elements.
    unsafe { gpu.launch(EVALUATE.get(real), dims, &EvaluateCall { memory: 0, args }) }
}
