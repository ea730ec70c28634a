//! Runs a program on a thread's patch.
//!
//! The accumulator and the operand are patches in registers. Slots are picked at run time, which registers cannot be,
//! so they lie in shared memory. Each thread has its own, and needs no barrier.

use super::{
    patch::{Patch, Place},
    shortcuts::{apply_number, roots, update},
    spot::Spot,
};
use crate::{
    simt::{self, Global, Parameter, Shared},
    spec::{
        number::{Number, with_type},
        program::{Action, Code, Function, ROWS, Source, Step, with_function},
        real::Real,
        walk::{Operand, Reach},
    },
};
use core::{
    hint::unreachable_unchecked,
    mem::{MaybeUninit, offset_of, replace, swap},
};

/// It computes in `R`, of which `COLUMNS` fill 16 bytes.
pub struct Machine<R, const COLUMNS: usize> {
    memory: Global<u8>,
    code: Parameter<Code>,
    /// The first row of this thread's first slot. The threads' rows are side by side.
    slots: Shared<[R; COLUMNS]>,
}

impl<R: Real, const COLUMNS: usize> Machine<R, COLUMNS> {
    /// # Safety
    ///
    /// The launch's dynamic shared memory has room for the program's slots.
    #[inline(always)]
    pub unsafe fn new(memory: Global<u8>, code: Parameter<Code>) -> Self {
        Self { memory, code, slots: simt::dynamic_shared().cast().at(simt::thread_index() as i32) }
    }

    /// The program's values at `spot`. Those that are outside may be anything.
    ///
    /// # Safety
    ///
    /// The code's inputs are of the spot's walk.
    #[inline(always)]
    pub unsafe fn run(&self, spot: &Spot<ROWS, COLUMNS>) -> Patch<R, ROWS, COLUMNS> {
        let steps = self.code.field::<Step>(offset_of!(Code, program.steps));
        let mut values = [[R::ZERO; COLUMNS]; ROWS];
        // Each step is read during the one before it. The program has room for one more than it uses.
        let mut step = steps.read();
        for index in 1..self.code.field::<u32>(offset_of!(Code, program.len)).read() + 1 {
            self.take(replace(&mut step, steps.at(index).read()), spot, &mut values);
        }
        values
    }

    #[inline(always)]
    unsafe fn take(&self, step: Step, spot: &Spot<ROWS, COLUMNS>, values: &mut Patch<R, ROWS, COLUMNS>) {
        let index = u32::from(step.index);
        let slot_row =
            |row: usize| self.slots.at(((index * ROWS as u32 + row as u32) * simt::block_size()) as i32);
        let mut operand = MaybeUninit::<Patch<R, ROWS, COLUMNS>>::uninit();
        let number = match step.source {
            Source::None if step.function == Function::Sqrt && roots(values) => return,
            Source::None => None,
            Source::Slot if step.action == Action::Save => {
                return (0..ROWS).for_each(|row| slot_row(row).write(values[row]));
            }
            Source::Slot => {
                let saved = operand.write([[R::ZERO; COLUMNS]; ROWS]);
                (0..ROWS).for_each(|row| saved[row] = slot_row(row).read());
                None
            }
            Source::Constant => {
                Some(R::from_word(self.code.field(offset_of!(Code, program.constants)).at(index).read()))
            }
            Source::Input => self.read_input(index, spot, &mut operand),
        };
        if let Some(number) = number {
            if step.action == Action::Apply && apply_number(step.function, values, number) {
                return;
            }
            operand.write([[number; COLUMNS]; ROWS]);
        }

        if step.action == Action::Load {
            *values = operand.assume_init();
            return;
        }
        let is_swapped = step.action == Action::ApplySwapped;
        with_function!(step.function, FUNCTION => {
            let mut operand = if FUNCTION.is_unary() { *values } else { operand.assume_init() };
            let function = |a: R, b: R| FUNCTION.apply(a, b);
            match FUNCTION {
                Function::Exp | Function::Log => in_turns::<R, COLUMNS, COLUMNS>(values, operand, function),
                Function::Pow | Function::Divide => {
                    if is_swapped {
                        swap(values, &mut operand);
                    }
                    match FUNCTION {
                        Function::Pow => in_turns::<R, COLUMNS, 1>(values, operand, function),
                        _ => in_turns::<R, COLUMNS, COLUMNS>(values, operand, function),
                    }
                }
                _ if FUNCTION.is_unary() || FUNCTION.commutes() || !is_swapped => {
                    update(values, |a, row, column| function(a, operand[row][column]))
                }
                _ => update(values, |b, row, column| function(operand[row][column], b)),
            }
        })
    }

    /// Writes `patch`, unless all the input's elements there are one number.
    #[inline(always)]
    unsafe fn read_input(
        &self,
        index: u32,
        spot: &Spot<ROWS, COLUMNS>,
        patch: &mut MaybeUninit<Patch<R, ROWS, COLUMNS>>,
    ) -> Option<R> {
        let input = self.code.field::<Operand>(offset_of!(Code, inputs)).at(index).read();
        let spot = &spot.afresh();
        let place = Place::new(self.memory, spot, &input);
        if (input.next_input != 0) & spot.is_whole() {
            place.skip(input.next_input).prefetch();
        }
        with_type!(input.dtype, T => {
            let widen = |element: T| R::from_value(element.to_value(), false);
            if const { R::TYPE.fits_f32() && !T::TYPE.fits_f32() } {
                // Such an input makes a program compute in `f64`.
                unreachable_unchecked()
            } else if place.reach == Reach::Same {
                Some(widen(place.read_first()))
            } else {
                patch.write(place.read(widen));
                None
            }
        })
    }
}

/// Has code for only `AT_ONCE` elements, and moves the others past it. That needs fewer registers, and leaves the driver
/// less to compile.
#[inline(always)]
fn in_turns<R: Real, const COLUMNS: usize, const AT_ONCE: usize>(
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
