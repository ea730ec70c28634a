//! Radix selection: finds the elements that would lie at two indices, were the array sorted.

use super::{
    histogram::RadixHistogram,
    spec::{COUNTS, DIGIT_BITS, DIGITS, RadixPass, from_radix_key},
};
use crate::{
    error::Result,
    exec::{self, StagedOperands, Staging, WholeArrayOperation},
    runtime::{Device, Launcher},
    spec::number::{Number, with_type},
    tensor::{Form, IntoViewMut, View},
};

/// The elements at the sorted `indices` of `x`, as the nearest `f64`. Both are NaN if any element is.
pub fn select(device: &Device, x: View, indices: [usize; 2]) -> Result<[f64; 2]> {
    let mut selection = RadixSelect { indices, elements: [f64::NAN; 2] };
    exec::run_whole(device, &mut selection, &[x], &mut []).map(|()| selection.elements)
}

struct RadixSelect {
    indices: [usize; 2],
    /// The result.
    elements: [f64; 2],
}

impl WholeArrayOperation for RadixSelect {
    fn results(&self, _: &[View]) -> Result<impl IntoIterator<Item = Form>> {
        Ok([])
    }

    /// A strided input is packed once for all passes. Each pass streams host data, which may exceed the GPU's memory.
    fn staging(&self) -> [Staging; 2] {
        [Staging::Contiguous; 2]
    }

    unsafe fn on_gpu(&mut self, device: &Device, _: Launcher, operands: StagedOperands) -> Result<()> {
        self.run_passes(device, operands.inputs[0])
    }

    fn on_cpu(&mut self, cpu: &Device, operands: StagedOperands) -> Result<()> {
        self.run_passes(cpu, operands.inputs[0])
    }
}

impl RadixSelect {
    /// Each pass histograms one digit of the keys that match the digits so far, and the host picks the bucket that holds
    /// each index.
    fn run_passes(&mut self, device: &Device, x: View) -> Result<()> {
        let mut indices = self.indices;
        let mut pass = RadixPass { decided: 0, prefixes: [0; 2], shift: 8 * x.dtype.size() as u32 };
        let mut histograms = device.pinned::<i64>(COUNTS)?;
        while pass.shift > 0 {
            // The last digit may overlap bits that are decided, which do no harm.
            pass.shift = pass.shift.saturating_sub(DIGIT_BITS);
            exec::run(device, &RadixHistogram(pass), [x], (&mut histograms).into_view_mut()?)?;
            let counts = histograms.read()?;
            let nan_count = counts[2 * DIGITS];
            if nan_count > 0 {
                return Ok(());
            }
            // While both prefixes are equal, they share the first histogram.
            let second_start = if pass.prefixes[0] == pass.prefixes[1] { 0 } else { DIGITS };
            for ((prefix, index), start) in pass.prefixes.iter_mut().zip(&mut indices).zip([0, second_start])
            {
                *prefix |= enter_bucket(&counts[start..start + DIGITS], index) << pass.shift;
            }
            pass.decided = u64::MAX << pass.shift;
        }
        self.elements =
            pass.prefixes.map(|key| with_type!(x.dtype, T => from_radix_key::<T>(key).to_value().to_f64()));
        Ok(())
    }
}

/// The digit whose bucket holds the element at the sorted `index`. That becomes the element's index within the bucket.
fn enter_bucket(counts: &[i64], index: &mut usize) -> u64 {
    let mut digit = 0;
    // The counts fall short only if another library writes the elements meanwhile.
    while digit + 1 < counts.len() && *index >= counts[digit] as usize {
        *index -= counts[digit] as usize;
        digit += 1;
    }
    digit as u64
}
