//! Rounds weights to `f16`, and lays them out in the tables from which a lane gathers its MMA fragments.

use crate::{float16::f16, ops::filter::spec::tuning::table_entries};

/// The power of two that scales `size` to between 2^14 and 2^15, which leaves the most of `f16`'s range below it.
pub fn scale_for(size: f64) -> f64 {
    (15.0 - size.log2().ceil()).exp2()
}

/// Rounds `taps` times `scale` with error diffusion, from the largest to the smallest. Each tap passes its rounding error to the
/// next, whose spacing is finer, so the sum is preserved.
pub fn round(taps: &[f64], scale: f64) -> Vec<f16> {
    let mut order: Vec<usize> = (0..taps.len()).collect();
    order.sort_by(|&a, &b| taps[b].abs().total_cmp(&taps[a].abs()));
    let (mut rounded, mut carry) = (vec![f16::ZERO; taps.len()], 0.0);
    for i in order.into_iter().filter(|&i| taps[i] != 0.0) {
        let wanted = taps[i] * scale + carry;
        rounded[i] = f16::from_f64(if wanted * taps[i] > 0.0 { wanted } else { 0.0 });
        carry = wanted - rounded[i].to_f64();
    }
    rounded
}

/// What rounding the weights can do to a result of `u8`, in levels.
pub struct RoundingError {
    pub error: f64,
    /// How far a white image moves. This is what biases the mean.
    pub bias: f64,
}

impl RoundingError {
    pub const ALLOWED_BIAS: f64 = 0.02;

    pub fn of(taps: &[f64], rounded: &[f16], scale: f64) -> Self {
        let errors = taps.iter().zip(rounded).map(|(tap, rounded)| 255.0 * (rounded.to_f64() / scale - tap));
        let (up, down) = errors
            .fold((0.0, 0.0), |(up, down): (f64, f64), error| (up + error.max(0.0), down - error.min(0.0)));
        Self { error: up.max(down), bias: (up - down).abs() }
    }
}

/// Where a list of taps lies in a window of `blocks` blocks: the first tap is at input `first`, and taps are `step` inputs apart.
#[derive(Clone, Copy)]
pub struct TapPlacement {
    pub blocks: usize,
    pub first: usize,
    pub step: usize,
}

impl TapPlacement {
    /// For each entry of a table, its tap or else `absent`.
    pub fn spread<T: Copy>(&self, taps: impl Iterator<Item = T>, absent: T) -> Vec<T> {
        let mut entries = vec![absent; table_entries(self.blocks)];
        taps.enumerate().for_each(|(i, tap)| entries[16 + self.first + i * self.step] = tap);
        entries
    }

    /// Appends one plane of a table, in which each entry is a weight and the next: one register of an A fragment.
    pub fn push_halves(&self, taps: impl Iterator<Item = f16>, out: &mut Vec<u8>) {
        let entries = self.spread(taps, f16::ZERO);
        for (i, entry) in entries.iter().enumerate() {
            out.extend(entry.to_le_bytes());
            out.extend(entries.get(i + 1).unwrap_or(&f16::ZERO).to_le_bytes());
        }
    }
}
