//! Any filter, with sums in `f32` or `f64`.
//!
//! A tile is walked strip by strip, two rows a step. A ring holds the lines that those rows reach: filtered
//! along the row if the filter is separable, merely converted if not. A strip is narrow enough for its ring
//! to stay in the cache.

use super::{
    lines::{self, Ahead, LineBuffer, LineTerm, PADDING, SimdSum, WeightedSum},
    samples::{self, Runs},
    task::FilterTask,
    tiles::CACHE_BYTES,
};
use crate::{
    error::Result,
    ops::filter::{
        spec::{tuning::TAP_SEGMENT, zeros},
        weights::FilterWeights,
    },
};
use pulp::{Simd, WithSimd};
use std::{marker::PhantomData, ops::Range, slice};

/// The samples that go through all the steps together, so that they stay in the first-level cache.
const PIECE: usize = 256;

/// One of the filter's rows and a place in that row's line of the ring, with their weight.
type Tap<A> = ((usize, usize), A);

/// A task with sums of type `A`.
pub struct FloatFilter<'a, A> {
    task: FilterTask<'a>,
    scratch: &'a mut LineBuffer,
    sum: PhantomData<A>,
}

impl<'a, A> FloatFilter<'a, A> {
    pub fn new(task: FilterTask<'a>, scratch: &'a mut LineBuffer) -> Self {
        Self { task, scratch, sum: PhantomData }
    }
}

/// Whether the samples of `runs` are a line of sums as they lie, and so need not pass through one.
#[inline(always)]
fn are_sums<A: SimdSum>(task: &FilterTask, runs: Runs) -> bool {
    runs.dtype == A::TYPE && runs.are_adjacent() && !task.fitted.weighted
}

/// Converts the pixels of row `y` from `left` on into `line`. Either may lie outside the image.
#[inline(always)]
fn load<S: Simd, A: SimdSum>(simd: S, task: &FilterTask, y: i32, left: i32, line: &mut [A]) {
    let fitted = task.fitted;
    let (axis, channels, fill) = (fitted.x_axis(), task.tile.channels.len(), fitted.fill().map(A::from_f64));
    match task.source(y) {
        None => line.fill(fill.unwrap_or(A::ZERO)),
        Some(row) => {
            let end = left + (line.len() / channels) as i32;
            let inside = 0.clamp(left, end)..axis.len.clamp(left, end);
            let at = |x: i32| (x - left) as usize * channels;
            // SAFETY: it is called only for pixels of the row.
            let convert = |x: i32, part: &mut [A]| unsafe {
                samples::load(simd, row.at(0, x as usize).along_row(channels), part)
            };
            if !inside.is_empty() {
                convert(inside.start, &mut line[at(inside.start)..at(inside.end)]);
            }
            for x in (left..inside.start).chain(inside.end..end) {
                match (fill, axis.source(x)) {
                    (Some(fill), _) => line[at(x)..at(x + 1)].fill(fill),
                    (_, mapped) if inside.contains(&mapped) => {
                        (0..channels).for_each(|channel| line[at(x) + channel] = line[at(mapped) + channel])
                    }
                    (_, mapped) => convert(mapped, &mut line[at(x)..at(x + 1)]),
                }
            }
        }
    }
    samples::weigh_colours(fitted, line);
}

/// Fills `slot` with the `pixels` of row `y`, filtered by `across`. If that is empty, it gets those that the filter reaches.
#[inline(always)]
fn enter<S: Simd, A: SimdSum>(
    simd: S,
    task: &FilterTask,
    (y, pixels): (i32, Range<usize>),
    across: &[LineTerm<A>],
    line: &mut [A],
    slot: &mut [A],
) {
    let (span, width, channels) = (task.fitted.window.x, task.fitted.shape.width, task.tile.channels.len());
    let (origin, samples, reach) =
        (pixels.start as i32 - span.lead as i32, pixels.len() * channels, (span.taps - 1) * channels);
    if across.is_empty() {
        return load(simd, task, y, origin, &mut slot[..samples + reach]);
    }
    let padded = samples.next_multiple_of(PADDING);
    let from = |y: i32, x: usize| task.source(y).map(|row| row.at(0, x).along_row(channels));
    let readable = width.min(task.tile.columns.end + span.trail()) * channels;
    let is_inside = origin >= 0 && origin as usize * channels + padded + reach <= readable;
    let line: &[A] = match if is_inside { from(y, origin as usize) } else { None } {
        // SAFETY: the row has so many samples from there on, and they are of this type.
        Some(runs) if are_sums::<A>(task, runs) => unsafe {
            slice::from_raw_parts(runs.start.cast(), padded + reach)
        },
        _ => {
            load(simd, task, y, origin, &mut line[..samples + reach]);
            &line[..padded + reach]
        }
    };
    let ahead = from(y + 2, pixels.start).map_or(Ahead::NONE, |runs| runs.ahead(samples));
    // SAFETY: the line has the padded samples and the taps' reach.
    unsafe { lines::weighted_sum(simd, line, WeightedSum::first(across), &mut slot[..padded], ahead) };
}

/// Writes the `pixels` of row `y` and of the next, if the tile has it, from each one's `terms` of the `ring`.
/// Given the `runs` of its vertical taps, a separable filter sums both rows at once.
///
/// # Safety
///
/// The ring has the padded samples at each term.
#[inline(always)]
unsafe fn emit<S: Simd, A: SimdSum>(
    simd: S,
    task: &FilterTask,
    (y, pixels): (usize, Range<usize>),
    ring: &[A],
    terms: &[Vec<LineTerm<A>>; 2],
    runs: Option<&[Range<usize>]>,
    line: &mut [A],
) {
    let (channels, end) = (task.tile.channels.len(), task.tile.rows.end);
    let (samples, count) = (pixels.len() * channels, (end - y).min(2));
    let padded = samples.next_multiple_of(PADDING);
    let row = |y: usize| task.output(y, pixels.start).along_row(channels);
    let ahead = |y: usize| if y < end { row(y).ahead(samples) } else { Ahead::NONE };
    let is_direct = are_sums::<A>(task, row(y)) && samples == padded;
    let (mut upper, mut lower) = line[..2 * padded].split_at_mut(padded);
    // SAFETY: the rows are the task's own, and the caller vouches for the ring.
    unsafe {
        if is_direct {
            upper = slice::from_raw_parts_mut(row(y).start.cast(), samples);
            if count == 2 {
                lower = slice::from_raw_parts_mut(row(y + 1).start.cast(), samples);
            }
        }
        let sum = WeightedSum::last(&terms[0], task.fitted);
        match terms[1].last().zip(runs) {
            Some((last, runs)) => {
                lines::two_sums(simd, ring, sum, (runs, last.0), [upper, lower], [ahead(y + 2), ahead(y + 3)])
            }
            _ => {
                for (i, sums) in [&mut *upper, &mut *lower].into_iter().enumerate().take(count) {
                    lines::weighted_sum(
                        simd,
                        ring,
                        WeightedSum { terms: &terms[i], ..sum },
                        sums,
                        ahead(y + 2 + i),
                    );
                }
            }
        }
        if !is_direct {
            for (i, sums) in [upper, lower].into_iter().enumerate().take(count) {
                samples::store(simd, task.fitted, &mut sums[..samples], row(y + i));
            }
        }
    }
}

impl<A: SimdSum> WithSimd for FloatFilter<'_, A> {
    type Output = Result<()>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Result<()> {
        let (task, window) = (&self.task, &self.task.fitted.window);
        let (rows, columns, channels) = (&task.tile.rows, &task.tile.columns, task.tile.channels.len());
        let (reach, slots) = ((window.x.taps - 1) * channels, window.y.taps);
        let real = |weight: &f64| zeros::rounded::<A>(*weight);
        // Terms of the ring start with their place in a line, and the slot is added row by row.
        let (mut across, down): (Vec<LineTerm<A>>, Vec<Tap<A>>) = match &window.weights {
            FilterWeights::Separable { x, y } => (
                x.iter().enumerate().map(|(tap, weight)| (tap * channels, real(weight))).collect(),
                y.iter().enumerate().map(|(tap, weight)| ((tap, 0), real(weight))).collect(),
            ),
            FilterWeights::Dense(weights) => {
                let term = |i: usize| {
                    ((i % slots, i / slots * channels), real(&weights[i % slots * window.x.taps + i / slots]))
                };
                (Vec::new(), (0..weights.len()).map(term).collect())
            }
        };
        lines::pair_up(&mut across, size_of::<A::Vector<S>>() / size_of::<A>(), channels);
        lines::put_zeros_last(&mut across, TAP_SEGMENT);
        let runs = match &window.weights {
            FilterWeights::Separable { y, .. } if y.len() <= TAP_SEGMENT => Some(lines::runs_that_read(y)),
            _ => None,
        };
        // For rows that are summed one at a time.
        let mut zeros_last = down.clone();
        lines::put_zeros_last(&mut zeros_last, lines::last_group(task.fitted));
        let slots = slots + 1;
        // Strips and pieces are multiples of this many pixels, which need no padding.
        let unit = if channels == PADDING { 1 } else { PADDING };
        let widest = (CACHE_BYTES / (slots * channels * size_of::<A>())).max(window.x.taps / 2).max(1);
        let strips = columns.len().div_ceil(widest.next_multiple_of(unit));
        let strip = columns.len().div_ceil(strips).next_multiple_of(unit);
        let piece = (PIECE / channels).max(2 * window.x.taps).next_multiple_of(unit).min(strip);
        let pitch = lines::pitch::<A>(strip * channels + if across.is_empty() { reach } else { 0 });
        let [ring, line] = self.scratch.lines::<A, 2>([slots * pitch, 2 * piece * channels + reach])?;
        let mut terms: [Vec<LineTerm<A>>; 2] = Default::default();

        for left in columns.clone().step_by(strip) {
            let (right, mut entered) = (columns.end.min(left + strip), 0);
            for step in (0..rows.len()).step_by(2) {
                let inputs = entered..rows.len().min(step + 2) + window.y.taps - 1;
                entered = inputs.end;
                let runs = runs.as_deref().filter(|_| step + 1 < rows.len());
                let down = if runs.is_some() { &down } else { &zeros_last };
                for (i, terms) in terms.iter_mut().enumerate() {
                    let (top, wrapped) =
                        ((step + i) % slots, |slot: usize| if slot >= slots { slot - slots } else { slot });
                    terms.clear();
                    terms.extend(
                        down.iter()
                            .map(|&((tap, start), weight)| (wrapped(top + tap) * pitch + start, weight)),
                    );
                }
                for x in (left..right).step_by(piece) {
                    let (end, start) = (right.min(x + piece), (x - left) * channels);
                    for input in inputs.clone() {
                        task.cpu.check_interrupt()?;
                        let y = (rows.start + input) as i32 - window.y.lead as i32;
                        enter(
                            simd,
                            task,
                            (y, x..end),
                            &across,
                            line,
                            &mut ring[input % slots * pitch + start..],
                        );
                    }
                    // SAFETY: each of the ring's lines holds a padded strip, and the reach of terms that have one.
                    unsafe {
                        emit(simd, task, (rows.start + step, x..end), &ring[start..], &terms, runs, line)
                    };
                }
            }
        }
        Ok(())
    }
}
