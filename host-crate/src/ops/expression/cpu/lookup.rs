//! A slow function of one 8-bit or 16-bit array, as a lookup table.
//!
//! The program itself fills the table, by running on every bit pattern of the input's type. So the results have the same bits.

use super::{schedule::Schedule, tasks};
use crate::{
    error::Result,
    exec::{AxisSet, IterationSpace},
    ops::{
        expression::{
            inputs::InputPlace,
            program::{Program, ProgramStep, StepSource},
        },
        simd_loops::{BLOCK, BlockLoop, LoopCall, with_width},
    },
    runtime::{Cpu, HostMemory, fallible},
    spec::{function::Function, number::DType},
    tensor::IntoView,
};
use pulp::Arch;
use smallvec::{SmallVec, smallvec};

/// Each thread must have this many elements for each entry, so that filling the table adds little to the time.
const LEAST_USES: usize = 16;

/// The values of a program for every bit pattern of its one input.
pub struct LookupTable {
    values: HostMemory<u64>,
    place: InputPlace,
    /// The bytes of an element of the input, and of a value.
    sizes: [usize; 2],
}

/// Whether the step's vectorised loop takes longer than a scalar load from a table.
fn is_slow(step: &ProgramStep) -> bool {
    use Function::*;
    let StepSource::Apply(function, _) = step.source else { return false };
    matches!(function, Pow | Log | Log2 | Log10 | Sin | Cos | Tan | Arcsin | Arccos | Arctan | Arctan2 | Tanh)
        || function.is_floor_division() && step.dtype.is_float()
}

/// The number and the type of the program's input, if its values depend on nothing else.
fn sole_input(program: &Program) -> Option<(usize, DType)> {
    let mut leaves = program
        .steps
        .iter()
        .filter(|step| matches!(step.source, StepSource::Input(_) | StepSource::Index(_)));
    match (leaves.next()?, leaves.next()) {
        (&ProgramStep { dtype, source: StepSource::Input(input) }, None) => Some((input.into(), dtype)),
        _ => None,
    }
}

impl LookupTable {
    /// The table of `program`'s values as `dtype`, if that is the faster way to compute `len` of them.
    pub fn new(
        cpu: &Cpu,
        program: &Program,
        places: &[InputPlace],
        dtype: DType,
        len: usize,
    ) -> Result<Option<Self>> {
        let Some((input, key_type)) = sole_input(program).filter(|(_, own)| own.size() <= 2) else {
            return Ok(None);
        };
        let entries = 1_usize << (8 * key_type.size());
        if !program.steps.iter().any(is_slow) || len / cpu.threads() < LEAST_USES * entries {
            return Ok(None);
        }
        // An 8-bit input is read from the first byte of each key, which is its low byte.
        let keys = fallible::collect((0..entries).map(|key| key as u16))?;
        let mut values = HostMemory::<u64>::unfilled(entries * dtype.size() / size_of::<u64>())?;
        let key_places: SmallVec<[InputPlace; 4]> =
            smallvec![InputPlace { operand: 0, offset: 0 }; places.len()];
        let mut space = IterationSpace::new(&[(&keys).into_view()?], AxisSet::NONE);
        let out = space.add(values.as_mut_ptr() as u64, dtype, |_| dtype.size() as isize);
        space.simplify(out);
        // SAFETY: the operands are the two new arrays.
        unsafe {
            tasks::run(cpu, &Schedule::new(cpu.arch, program, &key_places, dtype), &key_places, space)?
        };
        Ok(Some(Self { values, place: places[input], sizes: [key_type.size(), dtype.size()] }))
    }

    /// A schedule that gives the program's values. It may run only while the table exists.
    pub fn schedule(&self, arch: Arch) -> Schedule {
        let block_loop: BlockLoop = with_width!(self.sizes[1], Value => match self.sizes[0] {
            1 => look_up::<u8, Value>,
            _ => look_up::<u16, Value>,
        });
        Schedule::of_loop(arch, block_loop, self.place, self.values.as_ptr() as u64, self.sizes)
    }
}

/// A [`BlockLoop`] whose second argument holds the table's address. It is scalar, since vector gathers are no faster.
unsafe fn look_up<Key: Copy + Into<usize>, Value: Copy>(_: Arch, call: &LoopCall) {
    // SAFETY: the second argument has an element.
    let table = unsafe { call.arguments[1].first.cast::<u64>().read() } as *const Value;
    call.for_each_block(|keys: *const Key, _: *const u8, _, out: *mut Value| {
        // SAFETY: the first argument and the output have these blocks, and the table has an entry for every key.
        (0..BLOCK).for_each(|i| unsafe { *out.add(i) = *table.add((*keys.add(i)).into()) })
    })
}
