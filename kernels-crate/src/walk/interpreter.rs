//! Interprets an expression's program on one thread's patch.
//!
//! The accumulator and the operand are patches in registers. Slots are indexed at run time, which registers cannot be,
//! so they are in shared memory. Each thread has its own slots, and needs no barrier.

use super::{
    fast_paths::{apply_number, roots, update},
    patch::{Patch, PatchPointer},
    position::PatchPosition,
};
use crate::{
    simt::{self, Global, ParamPtr, Shared},
    spec::{
        number::{Number, with_type},
        program::{BoundProgram, Function, Instruction, Opcode, OperandSource, ROWS, with_function},
        real::IeeeFloat,
        walk::{AccessPattern, Operand},
    },
};
use core::{
    hint::unreachable_unchecked,
    mem::{MaybeUninit, offset_of, replace, swap},
};

/// An interpreter that computes in `R`. `COLUMNS` elements of `R` fill 16 bytes.
pub struct GpuInterpreter<R, const COLUMNS: usize> {
    memory: Global<u8>,
    code: ParamPtr<BoundProgram>,
    /// Row 0 of this thread's slot 0. The layout is `[slot][row][thread]`, which has no bank conflicts.
    slots: Shared<[R; COLUMNS]>,
}

impl<R: IeeeFloat, const COLUMNS: usize> GpuInterpreter<R, COLUMNS> {
    /// # Safety
    ///
    /// The launch's dynamic shared memory has room for the program's slots.
    #[inline(always)]
    pub unsafe fn new(memory: Global<u8>, code: ParamPtr<BoundProgram>) -> Self {
        Self { memory, code, slots: simt::dynamic_shared().cast().at(simt::thread_index() as i32) }
    }

    /// The program's values for the patch at `position`. Elements outside the tensors are garbage.
    ///
    /// # Safety
    ///
    /// The program's inputs belong to the same walk as `position`.
    #[inline(always)]
    pub unsafe fn run(&self, position: &PatchPosition<ROWS, COLUMNS>) -> Patch<R, ROWS, COLUMNS> {
        let instructions = self.code.field::<Instruction>(offset_of!(BoundProgram, program.instructions));
        let mut values = [[R::ZERO; COLUMNS]; ROWS];
        // Each instruction is fetched during the one before it. The program has room for one more than it uses.
        let mut instruction = instructions.read();
        for index in 1..self.code.field::<u32>(offset_of!(BoundProgram, program.len)).read() + 1 {
            self.execute(replace(&mut instruction, instructions.at(index).read()), position, &mut values);
        }
        values
    }

    #[inline(always)]
    unsafe fn execute(
        &self,
        instruction: Instruction,
        position: &PatchPosition<ROWS, COLUMNS>,
        values: &mut Patch<R, ROWS, COLUMNS>,
    ) {
        let index = u32::from(instruction.index);
        let slot_row =
            |row: usize| self.slots.at(((index * ROWS as u32 + row as u32) * simt::block_size()) as i32);
        let mut operand = MaybeUninit::<Patch<R, ROWS, COLUMNS>>::uninit();
        let number = match instruction.source {
            OperandSource::None if instruction.function == Function::Sqrt && roots(values) => return,
            OperandSource::None => None,
            OperandSource::Slot if instruction.opcode == Opcode::Save => {
                return (0..ROWS).for_each(|row| slot_row(row).write(values[row]));
            }
            OperandSource::Slot => {
                let saved = operand.write([[R::ZERO; COLUMNS]; ROWS]);
                (0..ROWS).for_each(|row| saved[row] = slot_row(row).read());
                None
            }
            OperandSource::Constant => Some(R::from_word(
                self.code.field(offset_of!(BoundProgram, program.constants)).at(index).read(),
            )),
            OperandSource::Input => self.read_input(index, position, &mut operand),
        };
        if let Some(number) = number {
            if instruction.opcode == Opcode::Apply && apply_number(instruction.function, values, number) {
                return;
            }
            operand.write([[number; COLUMNS]; ROWS]);
        }

        if instruction.opcode == Opcode::Load {
            *values = operand.assume_init();
            return;
        }
        let is_swapped = instruction.opcode == Opcode::ApplySwapped;
        with_function!(instruction.function, FUNCTION => {
            let mut operand = if FUNCTION.is_unary() { *values } else { operand.assume_init() };
            let function = |a: R, b: R| FUNCTION.apply(a, b);
            match FUNCTION {
                Function::Exp | Function::Log => apply_in_loop::<R, COLUMNS, COLUMNS>(values, operand, function),
                Function::Pow | Function::Divide => {
                    if is_swapped {
                        swap(values, &mut operand);
                    }
                    match FUNCTION {
                        Function::Pow => apply_in_loop::<R, COLUMNS, 1>(values, operand, function),
                        _ => apply_in_loop::<R, COLUMNS, COLUMNS>(values, operand, function),
                    }
                }
                _ if FUNCTION.is_unary() || FUNCTION.commutes() || !is_swapped => {
                    update(values, |a, row, column| function(a, operand[row][column]))
                }
                _ => update(values, |b, row, column| function(operand[row][column], b)),
            }
        })
    }

    /// Loads input `index` into `patch`. If the input is broadcast over the patch, returns its one value instead.
    #[inline(always)]
    unsafe fn read_input(
        &self,
        index: u32,
        position: &PatchPosition<ROWS, COLUMNS>,
        patch: &mut MaybeUninit<Patch<R, ROWS, COLUMNS>>,
    ) -> Option<R> {
        let input = self.code.field::<Operand>(offset_of!(BoundProgram, inputs)).at(index).read();
        let position = &position.opaque();
        let pointer = PatchPointer::new(self.memory, position, &input);
        if (input.next_input != 0) & position.is_whole() {
            pointer.skip(input.next_input).prefetch();
        }
        with_type!(input.dtype, T => {
            let widen = |element: T| R::from_value(element.to_value(), false);
            if const { R::TYPE.fits_f32() && !T::TYPE.fits_f32() } {
                // An input of this type makes the host choose the `f64` kernel.
                unreachable_unchecked()
            } else if pointer.access == AccessPattern::Broadcast {
                Some(widen(pointer.read_first()))
            } else {
                patch.write(pointer.read(widen));
                None
            }
        })
    }
}

/// Applies an expensive `function` in a rolled loop: the body handles `AT_ONCE` elements, and then rotates the patch's
/// registers. Unrolling would raise register pressure and the driver's compile time.
#[inline(always)]
fn apply_in_loop<R: IeeeFloat, const COLUMNS: usize, const AT_ONCE: usize>(
    values: &mut Patch<R, ROWS, COLUMNS>,
    mut operand: Patch<R, ROWS, COLUMNS>,
    function: impl Fn(R, R) -> R,
) {
    let (values, operand) = (values.as_flattened_mut(), operand.as_flattened_mut());
    for _ in 0..simt::opaque((ROWS * COLUMNS / AT_ONCE) as i32) {
        let mut done = [R::ZERO; AT_ONCE];
        (0..AT_ONCE).for_each(|i| done[i] = function(values[i], operand[i]));
        for i in AT_ONCE..ROWS * COLUMNS {
            (values[i - AT_ONCE], operand[i - AT_ONCE]) = (values[i], operand[i]);
        }
        (0..AT_ONCE).for_each(|i| values[ROWS * COLUMNS - AT_ONCE + i] = done[i]);
    }
}
