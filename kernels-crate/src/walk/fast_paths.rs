//! Fast paths for the commonest instructions of a program. Each gives the same bits as the general path, or declines.
//!
//! The GPU's IEEE division and square root test each element's range and branch on it, which serialises the elements.
//! These test the whole patch once, so that the arithmetic on its elements is interleaved.

use super::patch::Patch;
use crate::{
    simt,
    spec::{
        number::{DType, Number},
        program::{Function, ROWS},
        real::IeeeFloat,
    },
};

/// For magnitudes between this and its reciprocal, no intermediate below overflows or is subnormal.
const LARGE: f32 = (1_u64 << 48) as f32;

/// Replaces each value by `new(value, row, column)`.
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

/// Applies `function` with the scalar operand `b`. Returns `false`, with nothing changed, if there is no fast path.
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

/// Multiplies by the reciprocal, and corrects once by the exact remainder. The result is correctly rounded (Brisebarre,
/// Muller and Raina, 2004).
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

/// Square roots from `rsqrt`, with one such correction. Returns `false`, with nothing changed, if a value is out of
/// range.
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

/// Whether each `f32` is 0, or is positive and within the range of [`LARGE`]. If `SIGN_BITS` is 1, signs are ignored.
#[inline(always)]
fn are_ordinary<R: IeeeFloat, const COLUMNS: usize, const SIGN_BITS: u32>(
    values: &Patch<R, ROWS, COLUMNS>,
) -> bool {
    // Subtracting 1 wraps a zero to the greatest integer, so that zeros do not lower `least`.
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
