//! Quicker ways to take the commonest steps of a program. Each gives the bits that the general way does, or declines.
//!
//! The GPU's own division and root test each element's range, and branch on it. These test a whole patch at once, so
//! that the work on its elements overlaps.

use super::patch::Patch;
use crate::{
    simt,
    spec::{
        number::{DType, Number},
        program::{Function, ROWS},
        real::IeeeFloat,
    },
};

/// Between it and its reciprocal, nothing below overflows or is subnormal.
const LARGE: f32 = (1_u64 << 48) as f32;

#[inline(always)]
pub fn update<R: IeeeFloat, const COLUMNS: usize>(
    values: &mut Patch<R, ROWS, COLUMNS>,
    new: impl Fn(R, usize, usize) -> R,
) {
    for row in 0..ROWS {
        for column in 0..COLUMNS {
            values[row][column] = new(values[row][column], row, column);
        }
    }
}

/// A step whose operand is one number. Returns whether it has taken the step.
#[inline(always)]
pub fn apply_number<R: IeeeFloat, const COLUMNS: usize>(
    function: Function,
    values: &mut Patch<R, ROWS, COLUMNS>,
    b: R,
) -> bool {
    match function {
        Function::Add => update(values, |a, _, _| a + b),
        Function::Subtract => update(values, |a, _, _| a - b),
        Function::Multiply => update(values, |a, _, _| a * b),
        Function::Divide if R::TYPE == DType::F32 => return divide(values, f32::from_word(b.to_word())),
        _ => return false,
    }
    true
}

/// A quotient that is corrected once by its exact remainder is rounded as IEEE does (Brisebarre, Muller and Raina, 2004).
#[inline(always)]
fn divide<R: IeeeFloat, const COLUMNS: usize>(values: &mut Patch<R, ROWS, COLUMNS>, divisor: f32) -> bool {
    let suits = are_ordinary::<R, COLUMNS, 1>(values) & (1.0 / LARGE..=LARGE).contains(&divisor);
    if suits {
        let reciprocal = 1.0 / divisor;
        update_singles(values, |value| {
            let quotient = value * reciprocal;
            simt::fma_f32(-reciprocal, simt::fma_f32(divisor, quotient, -value), quotient)
        });
    }
    suits
}

/// Square roots, by the same correction. Returns whether it has taken them.
#[inline(always)]
pub fn roots<R: IeeeFloat, const COLUMNS: usize>(values: &mut Patch<R, ROWS, COLUMNS>) -> bool {
    let suits = R::TYPE == DType::F32 && are_ordinary::<R, COLUMNS, 0>(values);
    if suits {
        update_singles(values, |value| {
            let reciprocal = simt::reciprocal_root(value.max(1.0 / LARGE));
            let root = value * reciprocal;
            simt::fma_f32(simt::fma_f32(-root, root, value), 0.5 * reciprocal, root)
        });
    }
    suits
}

/// Whether each `f32` is 0, or is positive and within [`LARGE`]. With `SIGN_BITS` of 1, its sign is ignored.
#[inline(always)]
fn are_ordinary<R: IeeeFloat, const COLUMNS: usize, const SIGN_BITS: u32>(
    values: &Patch<R, ROWS, COLUMNS>,
) -> bool {
    // Less one, 0 counts as great.
    let (mut least, mut greatest) = (u32::MAX, 0);
    for row in 0..ROWS {
        for column in 0..COLUMNS {
            let bits = (values[row][column].to_word() as u32) << SIGN_BITS;
            (least, greatest) = (least.min(bits.wrapping_sub(1)), greatest.max(bits));
        }
    }
    (least >= (1.0 / LARGE).to_bits() << SIGN_BITS) & (greatest <= LARGE.to_bits() << SIGN_BITS)
}

#[inline(always)]
fn update_singles<R: IeeeFloat, const COLUMNS: usize>(
    values: &mut Patch<R, ROWS, COLUMNS>,
    new: impl Fn(f32) -> f32,
) {
    update(values, |value, _, _| R::from_word(new(f32::from_word(value.to_word())).to_word()))
}
