//! Expressions on the CPU. Each instruction of a program is a vectorised loop over one tile, which stays in the cache.

use crate::{
    error::Result,
    exec::{CPU_TILE_ELEMENTS, CpuTile, CpuTiling, IterationSpace, OperandId, TilePointer},
    ops::simd_loops::convert,
    runtime::{Cpu, PARALLEL_BYTES},
    spec::{
        number::DType,
        program::{Function, MOST_SLOTS, Opcode, OperandSource, Program, with_function},
        real::IeeeFloat,
    },
};
use pulp::{Arch, Simd, WithSimd};
use std::{mem::MaybeUninit, ptr, slice};

/// The tiles in one task.
const TASK_TILES: usize = 32;

/// One of the interpreter's registers: room for a tile of any type.
#[repr(align(64))]
struct Register(MaybeUninit<[u64; CPU_TILE_ELEMENTS]>);

/// The registers after the slots: two that alternate as the accumulator, one for the operand, and one for elements that
/// are being converted to or from another type.
const ACCUMULATORS: [usize; 2] = [MOST_SLOTS, MOST_SLOTS + 1];
const OPERAND: usize = MOST_SLOTS + 2;
const RAW: usize = MOST_SLOTS + 3;

/// One thread's interpreter.
///
/// # Safety
///
/// Each method needs the operands of the tiling to be idle host memory. What a method returns is valid until the next
/// call.
pub struct CpuInterpreter<'a> {
    arch: Arch,
    tiling: &'a CpuTiling,
    registers: *mut Register,
}

impl CpuInterpreter<'_> {
    /// Calls `work` with an interpreter whose registers are on the stack.
    pub fn with<T>(arch: Arch, tiling: &CpuTiling, work: impl FnOnce(&mut CpuInterpreter) -> T) -> T {
        let mut registers = [const { Register(MaybeUninit::uninit()) }; RAW + 1];
        work(&mut CpuInterpreter { arch, tiling, registers: registers.as_mut_ptr() })
    }

    fn register(&self, index: usize) -> *mut u8 {
        // SAFETY: there is a register for each index that is used.
        unsafe { (*self.registers.add(index)).0.as_mut_ptr().cast() }
    }

    /// One tile's values of `program` as `dtype`, or with no program, the elements of input 0. Each row is contiguous.
    pub unsafe fn values(&mut self, program: Option<&Program>, dtype: DType, tile: &CpuTile) -> TilePointer {
        let input = self.tiling.pointer(tile, 0);
        // SAFETY: as the caller says.
        let first = unsafe {
            match program {
                Some(program) if dtype == DType::F32 => self.run::<f32>(program, tile),
                Some(program) => self.run::<f64>(program, tile),
                None if self.tiling.space.dtypes[0] == dtype && input.has_packed_rows(tile, dtype.size()) => {
                    return input;
                }
                None => self.read(0, dtype, tile, OPERAND),
            }
        };
        TilePointer::packed(first, tile, dtype.size())
    }

    /// A tile of `input` as contiguous elements of `dtype`: in place if they are stored so, and otherwise copied to the
    /// register `spare`.
    unsafe fn read(&self, input: OperandId, dtype: DType, tile: &CpuTile, spare: usize) -> *mut u8 {
        let (pointer, own) = (self.tiling.pointer(tile, input), self.tiling.space.dtypes[input]);
        let mut first = pointer.first;
        // SAFETY: the input has this tile, and a register has room for them.
        unsafe {
            if !pointer.is_packed(tile, own.size()) {
                first = self.register(if own == dtype { spare } else { RAW });
                pointer.copy_to(TilePointer::packed(first, tile, own.size()), tile, own.size());
            }
            if own != dtype {
                convert(self.arch, (first, own), (self.register(spare), dtype), tile.len());
                first = self.register(spare);
            }
        }
        first
    }

    /// Converts the contiguous values of `dtype` at `first`, and stores them in a tile of `out`, which is this
    /// thread's.
    unsafe fn write(&self, (first, dtype): (*mut u8, DType), out: OperandId, tile: &CpuTile) {
        let (pointer, own) = (self.tiling.pointer(tile, out), self.tiling.space.dtypes[out]);
        // SAFETY: the output has this tile, and a register has room for them.
        unsafe {
            if pointer.is_packed(tile, own.size()) {
                return convert(self.arch, (first, dtype), (pointer.first, own), tile.len());
            }
            convert(self.arch, (first, dtype), (self.register(RAW), own), tile.len());
            TilePointer::packed(self.register(RAW), tile, own.size()).copy_to(pointer, tile, own.size())
        }
    }

    unsafe fn run<R: IeeeFloat>(&self, program: &Program, tile: &CpuTile) -> *mut u8 {
        let len = tile.len();
        let [mut next, mut other] = ACCUMULATORS;
        let mut values: *mut u8 = ptr::null_mut();
        for instruction in &program.instructions[..program.len as usize] {
            let index = usize::from(instruction.index);
            let spare = if instruction.opcode == Opcode::Load { next } else { OPERAND };
            // SAFETY: a program loads before all else, and saves a slot before it reads it. The accumulator is an input,
            // a slot or the register `other`, so never `next`.
            unsafe {
                let operand = match instruction.source {
                    OperandSource::None => values,
                    OperandSource::Slot => self.register(index),
                    OperandSource::Input => self.read(index, R::TYPE, tile, spare),
                    OperandSource::Constant => {
                        let room =
                            slice::from_raw_parts_mut(self.register(spare).cast::<MaybeUninit<R>>(), len);
                        room.fill(MaybeUninit::new(R::from_word(program.constants[index])));
                        self.register(spare)
                    }
                };
                let [a, b] = match instruction.opcode {
                    Opcode::Apply => [values, operand],
                    Opcode::ApplySwapped => [operand, values],
                    Opcode::Load => {
                        (values, next, other) = (operand, other, next);
                        continue;
                    }
                    Opcode::Save => {
                        ptr::copy(values.cast::<R>(), operand.cast(), len);
                        continue;
                    }
                };
                let [a, b] = [a, b].map(|first| slice::from_raw_parts(first.cast::<R>(), len));
                let out = slice::from_raw_parts_mut(self.register(next).cast(), len);
                self.arch.dispatch(Apply { function: instruction.function, a, b, out });
                (values, next, other) = (self.register(next), other, next);
            }
        }
        values
    }
}

/// The inner loops, which pulp compiles for each instruction set.
struct Apply<'a, R> {
    function: Function,
    a: &'a [R],
    b: &'a [R],
    out: &'a mut [MaybeUninit<R>],
}

impl<R: IeeeFloat> WithSimd for Apply<'_, R> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        with_function!(self.function, FUNCTION => {
            for ((out, a), b) in self.out.iter_mut().zip(self.a).zip(self.b) {
                out.write(FUNCTION.apply(*a, *b));
            }
        })
    }
}

/// # Safety
///
/// The operands of `space`, which are the inputs and then the output, are idle host memory. The output is apart from
/// the inputs, and is borrowed exclusively.
pub unsafe fn store(cpu: &Cpu, program: &Program, real: DType, space: IterationSpace) -> Result<()> {
    let (tiling, out) = (CpuTiling::for_storing(space), space.inputs);
    let is_large = space.product(|_| true) * program.len as usize >= PARALLEL_BYTES;
    cpu.try_tasks(tiling.groups.div_ceil(TASK_TILES), is_large, &|task| {
        CpuInterpreter::with(cpu.arch, &tiling, |interpreter| {
            for number in (task * TASK_TILES..tiling.groups).take(TASK_TILES) {
                let tile = tiling.tile(number);
                // SAFETY: as the caller says, and each task has its own tiles.
                unsafe {
                    let values = interpreter.values(Some(program), real, &tile);
                    interpreter.write((values.first, real), out, &tile)
                }
            }
        });
        Ok(())
    })?;
    Ok(())
}
