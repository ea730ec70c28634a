//! Finds the elements that would lie at two places, were the tensor sorted.

use super::{
    digits::Digits,
    spec::{COUNTS, DIGIT_BITS, DIGITS, Sieve, from_rank},
};
use crate::{
    error::Result,
    exec,
    runtime::Device,
    spec::number::{Number, with_type},
    tensor::{IntoViewMut, View},
};

/// The elements at `places`, as the nearest `f64`. Both are NaN if any element is.
pub fn elements_at(device: &Device, x: View, mut places: [usize; 2]) -> Result<[f64; 2]> {
    let mut sieve = Sieve { decided: 0, prefixes: [0; 2], shift: 8 * x.dtype.size() as u32 };
    let mut totals = device.pinned::<i64>(COUNTS)?;
    while sieve.shift > 0 {
        // The last digit may overlap bits that are decided, which do no harm.
        sieve.shift = sieve.shift.saturating_sub(DIGIT_BITS);
        exec::run(device, &Digits(sieve), [x], (&mut totals).into_view_mut()?)?;
        let counts = totals.read()?;
        if counts[2 * DIGITS] > 0 {
            return Ok([f64::NAN; 2]);
        }
        let second_start = if sieve.prefixes[0] == sieve.prefixes[1] { 0 } else { DIGITS };
        for ((prefix, place), start) in sieve.prefixes.iter_mut().zip(&mut places).zip([0, second_start]) {
            *prefix |= take_digit(&counts[start..start + DIGITS], place) << sieve.shift;
        }
        sieve.decided = u64::MAX << sieve.shift;
    }
    Ok(sieve.prefixes.map(|rank| with_type!(x.dtype, T => from_rank::<T>(rank).to_value().to_f64())))
}

/// The digit of the element at `place`, which becomes its place among those that have that digit.
fn take_digit(counts: &[i64], place: &mut usize) -> u64 {
    let mut digit = 0;
    // The counts fall short only if another library writes the elements meanwhile.
    while digit + 1 < counts.len() && *place >= counts[digit] as usize {
        *place -= counts[digit] as usize;
        digit += 1;
    }
    digit as u64
}
