//! Runs a program on a thread's patch.
//!
//! The accumulator and the operand are patches in registers. Slots are picked at run time, which registers cannot be,
//! so they lie in shared memory. Each thread has its own, and needs no barrier.

use super::{
    patch::{Patch, Place},
    spot::Spot,
};
use crate::{
    simt::{self, Global, Parameter, Shared},
    spec::{
        number::{DType, Number, with_type},
        program::{Action, Code, Function, ROWS, Source, Step, with_function},
        real::Real,
        walk::{Operand, Reach},
    },
};
use core::{
    hint::unreachable_unchecked,
    mem::{offset_of, swap},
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
        for index in 0..self.code.field::<u32>(offset_of!(Code, program.len)).read() {
            self.take(steps.at(index).read(), spot, &mut values);
        }
        values
    }

    #[inline(always)]
    unsafe fn take(&self, step: Step, spot: &Spot<ROWS, COLUMNS>, values: &mut Patch<R, ROWS, COLUMNS>) {
        let index = u32::from(step.index);
        let slot_row = |row: usize| self.slots.at(((index * ROWS as u32 + row as u32) * simt::block_size()) as i32);
        let fetched = match step.source {
            Source::Itself if step.function == Function::Multiply => return update(values, |a, _, _| a * a),
            Source::Itself => Fetched::Patch(*values),
            Source::Slot if step.action == Action::Save => return (0..ROWS).for_each(|row| slot_row(row).write(values[row])),
            Source::Slot => {
                let mut saved = [[R::ZERO; COLUMNS]; ROWS];
                (0..ROWS).for_each(|row| saved[row] = slot_row(row).read());
                Fetched::Patch(saved)
            }
            Source::Constant => {
                Fetched::Number(R::from_word(self.code.field(offset_of!(Code, program.constants)).at(index).read()))
            }
            Source::Input => self.read_input(index, spot),
        };
        let mut operand = match fetched {
            Fetched::Number(number) if step.action == Action::Apply && apply_number(step.function, values, number) => return,
            Fetched::Number(number) => [[number; COLUMNS]; ROWS],
            Fetched::Patch(patch) => patch,
        };

        if step.action == Action::Load {
            *values = operand;
            return;
        }
        if step.action == Action::ApplySwapped {
            swap(values, &mut operand);
        }
        with_function!(step.function, FUNCTION => {
            if FUNCTION.is_long() {
                row_by_row(values, operand, |a, b| FUNCTION.apply(a, b))
            } else {
                update(values, |a, row, column| FUNCTION.apply(a, operand[row][column]))
            }
        })
    }

    #[inline(always)]
    unsafe fn read_input(&self, index: u32, spot: &Spot<ROWS, COLUMNS>) -> Fetched<R, COLUMNS> {
        let input = self.code.field::<Operand>(offset_of!(Code, inputs)).at(index).read();
        let spot = &spot.afresh();
        let place = Place::new(self.memory, spot, &input);
        with_type!(input.dtype, T => {
            let widen = |element: T| R::from_value(element.to_value(), false);
            if const { R::TYPE.fits_f32() && !T::TYPE.fits_f32() } {
                // Such an input makes a program compute in `f64`.
                unreachable_unchecked()
            } else if place.reach == Reach::Same {
                Fetched::Number(widen(place.read_first()))
            } else {
                Fetched::Patch(place.read(widen))
            }
        })
    }
}

/// A step's operand.
enum Fetched<R, const COLUMNS: usize> {
    /// For the whole patch.
    Number(R),
    Patch(Patch<R, ROWS, COLUMNS>),
}

#[inline(always)]
fn update<R: Real, const COLUMNS: usize>(values: &mut Patch<R, ROWS, COLUMNS>, new: impl Fn(R, usize, usize) -> R) {
    for row in 0..ROWS {
        for column in 0..COLUMNS {
            values[row][column] = new(values[row][column], row, column);
        }
    }
}

/// Has code for one row only, and moves each row past it. The driver then has a quarter as much to compile.
#[inline(always)]
fn row_by_row<R: Real, const COLUMNS: usize>(
    values: &mut Patch<R, ROWS, COLUMNS>,
    mut operand: Patch<R, ROWS, COLUMNS>,
    function: impl Fn(R, R) -> R,
) {
    for _ in 0..simt::opaque(ROWS as i32) {
        let mut done = values[0];
        (0..COLUMNS).for_each(|column| done[column] = function(done[column], operand[0][column]));
        for row in 1..ROWS {
            (values[row - 1], operand[row - 1]) = (values[row], operand[row]);
        }
        values[ROWS - 1] = done;
    }
}

/// The commonest steps, where the operand is one number. Returns whether it has taken the step.
#[inline(always)]
fn apply_number<R: Real, const COLUMNS: usize>(function: Function, values: &mut Patch<R, ROWS, COLUMNS>, b: R) -> bool {
    match function {
        Function::Add => update(values, |a, _, _| a + b),
        Function::Subtract => update(values, |a, _, _| a - b),
        Function::Multiply => update(values, |a, _, _| a * b),
        Function::Divide if R::TYPE == DType::F32 => return divide(values, f32::from_word(b.to_word())),
        _ => return false,
    }
    true
}

/// Divides `f32` values by one reciprocal. A quotient that is corrected once by its exact remainder is rounded as IEEE
/// does (Brisebarre, Muller and Raina, 2004), provided that nothing overflows or is subnormal. Otherwise it returns false.
#[inline(always)]
fn divide<R: Real, const COLUMNS: usize>(values: &mut Patch<R, ROWS, COLUMNS>, divisor: f32) -> bool {
    const LARGE: f32 = (1_u64 << 48) as f32;
    // Without their signs, and less one, so that 0 counts as great.
    let rank = |value: f32| (value.to_bits() << 1).wrapping_sub(1);
    let (mut least, mut greatest) = (u32::MAX, 0.0_f32);
    for row in 0..ROWS {
        for column in 0..COLUMNS {
            let value = f32::from_word(values[row][column].to_word());
            (least, greatest) = (least.min(rank(value)), greatest.max(value.abs()));
        }
    }
    let is_ordinary = (least >= rank(1.0 / LARGE)) & (greatest <= LARGE) & (1.0 / LARGE..=LARGE).contains(&divisor);
    if is_ordinary {
        let reciprocal = 1.0 / divisor;
        update(values, |value, _, _| {
            let value = f32::from_word(value.to_word());
            let quotient = value * reciprocal;
            let excess = simt::fma_f32(divisor, quotient, -value);
            R::from_word(simt::fma_f32(-reciprocal, excess, quotient).to_word())
        });
    }
    is_ordinary
}
