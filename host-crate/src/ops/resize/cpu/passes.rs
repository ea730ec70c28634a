//! The two passes, for samples `M` and sums `S`: `u8` with `i32`, or a float type with itself.

use crate::{
    error::Result,
    ops::resize::{mapping::AxisWeights, spec::sum::ResizeSum},
    runtime::{Cpu, room},
    spec::number::Number,
};
use bytemuck::Pod;
use std::slice;

/// The width of the inner loop: adjacent samples in the vertical pass, and rows in the horizontal pass.
pub const LANES: usize = 32;
/// The samples of each row that are transposed at once.
const BLOCK: usize = 16;
/// The horizontal pass transposes about this many samples of each row at a time, so that they stay in the cache.
const CHUNK: usize = 768;
/// This many blocks are transposed between two checks of the interrupt.
const BLOCKS_PER_CHECK: usize = 768;

/// Rows of `len` samples, `stride` samples apart. The row at `start` has the index `first`.
#[derive(Clone, Copy)]
pub struct SampleRows<M> {
    pub start: *mut M,
    pub first: usize,
    pub stride: usize,
    pub len: usize,
}

impl<M> SampleRows<M> {
    /// Reinterprets the samples, where generic code has found that `N` is `M`.
    pub fn cast<N>(self) -> SampleRows<N> {
        SampleRows { start: self.start.cast(), first: self.first, stride: self.stride, len: self.len }
    }

    /// # Safety
    ///
    /// It has row `y`, which nothing else writes.
    #[inline(always)]
    pub unsafe fn row<'a>(&self, y: usize) -> &'a [M] {
        // SAFETY: as the caller says.
        unsafe { slice::from_raw_parts(self.start.add((y - self.first) * self.stride), self.len) }
    }

    /// # Safety
    ///
    /// It has row `y`, to which nothing else refers.
    #[inline(always)]
    pub unsafe fn row_mut<'a>(&self, y: usize) -> &'a mut [M] {
        // SAFETY: as the caller says.
        unsafe { slice::from_raw_parts_mut(self.start.add((y - self.first) * self.stride), self.len) }
    }
}

/// The weighted sum of the vectors at `first`, `first + stride` and so on.
///
/// # Safety
///
/// Those vectors can be read.
#[inline(always)]
unsafe fn weighted<M: Number, S: ResizeSum, const N: usize>(
    weights: &[S],
    mut first: *const M,
    stride: usize,
) -> [M; N] {
    let mut sums = [S::START; N];
    for &weight in weights {
        // SAFETY: as the caller says.
        let samples = unsafe { &*first.cast::<[M; N]>() };
        for lane in 0..N {
            sums[lane] = sums[lane].plus(weight, S::of(samples[lane]));
        }
        first = first.wrapping_add(stride);
    }
    let mut samples = [M::ZERO; N];
    for lane in 0..N {
        samples[lane] = sums[lane].finish().to();
    }
    samples
}

/// The vertical pass for one row: computes the `nth` output of `taps` from `source`.
///
/// # Safety
///
/// The source has those rows, of the length of `out`.
#[inline(always)]
pub unsafe fn down<M: Number, S: ResizeSum>(
    cpu: &Cpu,
    source: &SampleRows<M>,
    taps: &AxisWeights<S>,
    nth: usize,
    out: &mut [M],
) -> Result<()> {
    let (weights, between_checks) = (taps.of(nth), taps.sums_between_checks());
    // SAFETY: as the caller says.
    unsafe {
        let first = source.row(taps.windows[nth].start).as_ptr();
        let (vectors, rest) = out.as_chunks_mut::<LANES>();
        for (run, vectors) in vectors.chunks_mut(between_checks).enumerate() {
            cpu.check_interrupt()?;
            let first = first.add(run * between_checks * LANES);
            for (index, vector) in vectors.iter_mut().enumerate() {
                *vector = weighted(weights, first.add(index * LANES), source.stride);
            }
        }
        for (index, sample) in rest.iter_mut().enumerate() {
            cpu.check_interrupt()?;
            [*sample] = weighted(weights, first.add(vectors.len() * LANES + index), source.stride);
        }
    }
    Ok(())
}

/// The horizontal pass's reusable buffers. Each entry holds one column of [`LANES`] rows, of the source or of the
/// output.
#[derive(Default)]
pub struct Transposed<M> {
    source: Vec<[M; LANES]>,
    output: Vec<[M; LANES]>,
}

impl<M: Number + Pod> Transposed<M> {
    /// The horizontal pass for `count` rows from `y` on. `count` is at most [`LANES`].
    ///
    /// # Safety
    ///
    /// Both have those rows, as wide as `taps` needs and gives, and nothing else refers to the output's.
    #[inline(always)]
    pub unsafe fn across<S: ResizeSum>(
        &mut self,
        cpu: &Cpu,
        [source, output]: [&SampleRows<M>; 2],
        (y, count): (usize, usize),
        taps: &AxisWeights<S>,
        channels: usize,
    ) -> Result<()> {
        let (outputs, reach) = (taps.windows.len(), taps.reach(0..taps.windows.len()).len());
        // A chunk has whole blocks of outputs, and is several windows long, so that little of it is halo.
        let pixels = (CHUNK / channels).max(4 * taps.windows[outputs / 2].len());
        let step = (pixels * outputs / reach).clamp(1, CHUNK / channels).next_multiple_of(BLOCK);
        let between_checks = taps.sums_between_checks();
        for left in (0..outputs).step_by(step) {
            let chunk = left..outputs.min(left + step);
            let reach = taps.reach(chunk.clone());
            let vectors = room(&mut self.source, (reach.len() * channels).next_multiple_of(BLOCK))?;
            for (run, blocks) in vectors.as_chunks_mut::<BLOCK>().0.chunks_mut(BLOCKS_PER_CHECK).enumerate() {
                cpu.check_interrupt()?;
                let x = reach.start * channels + run * BLOCKS_PER_CHECK * BLOCK;
                for (index, block) in blocks.iter_mut().enumerate() {
                    // SAFETY: as the caller says.
                    *block = unsafe { read_block(source, (y, count), x + index * BLOCK) };
                }
            }

            let results = room(&mut self.output, (chunk.len() * channels).next_multiple_of(BLOCK))?;
            let runs = results[..chunk.len() * channels].chunks_mut(between_checks * channels);
            for (first_output, run) in chunk.step_by(between_checks).zip(runs) {
                cpu.check_interrupt()?;
                for (nth, pixel) in (first_output..).zip(run.chunks_exact_mut(channels)) {
                    let first = &vectors[(taps.windows[nth].start - reach.start) * channels..];
                    for (channel, result) in pixel.iter_mut().enumerate() {
                        // SAFETY: the window is within the reach.
                        *result = unsafe {
                            weighted(taps.of(nth), first.as_ptr().add(channel).cast(), channels * LANES)
                        };
                    }
                }
            }
            for (index, results) in results.as_chunks::<BLOCK>().0.iter().enumerate() {
                // SAFETY: as the caller says.
                unsafe { write_block(results, output, (y, count), left * channels + index * BLOCK) }
            }
        }
        Ok(())
    }
}

/// Loads and transposes the block at column `x` of `count` rows from `y` on. Entries past the last row or column are
/// garbage.
///
/// # Safety
///
/// As for [`SampleRows::row`].
#[inline(always)]
unsafe fn read_block<M: Number + Pod>(
    rows: &SampleRows<M>,
    (y, count): (usize, usize),
    x: usize,
) -> [[M; LANES]; BLOCK] {
    let mut block = [[M::ZERO; BLOCK]; LANES];
    for (lane, samples) in block.iter_mut().enumerate() {
        // SAFETY: as the caller says.
        let row = &unsafe { rows.row(y + lane.min(count - 1)) }[x..];
        match row.first_chunk() {
            Some(whole) => *samples = *whole,
            None => samples[..row.len()].copy_from_slice(row),
        }
    }
    let mut vectors = [[M::ZERO; LANES]; BLOCK];
    shuffle::<M, { LANES.ilog2() }>(block.as_flattened_mut(), vectors.as_flattened_mut());
    vectors
}

/// The reverse of [`read_block`].
///
/// # Safety
///
/// As for [`SampleRows::row_mut`].
#[inline(always)]
unsafe fn write_block<M: Number + Pod>(
    vectors: &[[M; LANES]; BLOCK],
    rows: &SampleRows<M>,
    (y, count): (usize, usize),
    x: usize,
) {
    let (mut block, mut spare) = (*vectors, *vectors);
    shuffle::<M, { BLOCK.ilog2() }>(block.as_flattened_mut(), spare.as_flattened_mut());
    for (lane, samples) in block.as_flattened().as_chunks::<BLOCK>().0.iter().enumerate().take(count) {
        // SAFETY: as the caller says.
        let row = &mut unsafe { rows.row_mut(y + lane) }[x..];
        match row.first_chunk_mut() {
            Some(whole) => *whole = *samples,
            None => row.copy_from_slice(&samples[..row.len()]),
        }
    }
}

/// Transposes a block of `2^ROUNDS` rows by perfect shuffles. Each round interleaves the two halves of one buffer into
/// the other, so after an odd number of rounds the result is in `to`.
#[inline(always)]
fn shuffle<'a, M: Copy, const ROUNDS: u32>(mut from: &'a mut [M], mut to: &'a mut [M]) {
    const HALF: usize = LANES * BLOCK / 2;
    for _ in 0..ROUNDS {
        let (upper, lower, pairs) = (&from[..HALF], &from[HALF..2 * HALF], &mut to[..2 * HALF]);
        for i in 0..HALF {
            (pairs[2 * i], pairs[2 * i + 1]) = (upper[i], lower[i]);
        }
        (from, to) = (to, from);
    }
}
