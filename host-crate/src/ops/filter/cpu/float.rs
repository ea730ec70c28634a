//! Any filter, with sums in `f32` or `f64`.
//!
//! A band is walked strip by strip, two rows a step. A ring holds the lines that those rows reach: filtered
//! along the row if the filter is separable, merely converted if not. A strip is narrow enough for its ring
//! to stay in the cache.

use super::{
    lines::{self, Lanes, PADDING, Term},
    rows::{CACHE_BYTES, Task},
};
use crate::{
    error::Result,
    ops::{
        filter::{spec::tuning::TAP_SEGMENT, weights::Weights},
        image::ImageShape,
    },
    runtime::zeroed,
    tensor::Sample,
};
use bytemuck::{cast_slice, cast_slice_mut};
use pulp::{Simd, WithSimd};
use std::{any::TypeId, marker::PhantomData, ops::Range};

/// The samples that go through all the steps together, so that they stay in the first-level cache.
const PIECE: usize = 256;

/// A term of the ring, and which of the filter's rows it is in.
type Tap<A> = (usize, Term<A>);

pub struct Sums<'a, T, A>(pub Task<'a, T>, pub PhantomData<A>);

impl<T: Sample, A: Lanes> Sums<'_, T, A> {
    /// Converts the pixels of row `y` from `left` on into `line`. Either may lie outside the image.
    #[inline(always)]
    fn load(&self, y: i32, left: i32, line: &mut [A]) {
        let fitted = self.0.fitted;
        let (axis, channels, fill) = (fitted.x_axis(), fitted.shape.channels, fitted.fill().map(A::from_f64));
        match self.0.source(y) {
            None => line.fill(fill.unwrap_or(A::ZERO)),
            Some(row) => {
                let pixels = (line.len() / channels) as i32;
                let (first, end) = ((-left).clamp(0, pixels), (axis.len - left).clamp(0, pixels));
                if first < end {
                    lines::load(
                        &row[(left + first) as usize * channels..],
                        &mut line[first as usize * channels..end as usize * channels],
                    );
                }
                for x in (0..first).chain(end..pixels) {
                    let pixel = &mut line[x as usize * channels..][..channels];
                    match fill {
                        Some(fill) => pixel.fill(fill),
                        None => lines::load(&row[axis.source(left + x) as usize * channels..], pixel),
                    }
                }
            }
        }
        if fitted.weighted {
            lines::weigh_line(line, channels);
        }
    }

    /// Whether samples are sums already, so that they need not pass through a line.
    #[inline(always)]
    fn is_direct(&self) -> bool {
        TypeId::of::<T>() == TypeId::of::<A>() && !self.0.fitted.weighted
    }

    /// Fills `slot` with the `pixels` of row `y`, filtered by `across`. If that is empty, it gets those that the filter reaches.
    #[inline(always)]
    fn enter<S: Simd>(
        &self,
        simd: S,
        (y, pixels): (i32, Range<usize>),
        across: &[Term<A>],
        line: &mut [A],
        slot: &mut [A],
    ) {
        let (span, channels) = (self.0.fitted.window.x, self.0.fitted.shape.channels);
        let (origin, samples, reach) =
            (pixels.start as i32 - span.lead as i32, pixels.len() * channels, (span.taps - 1) * channels);
        if across.is_empty() {
            return self.load(y, origin, &mut slot[..samples + reach]);
        }
        let padded = samples.next_multiple_of(PADDING);
        let from = |y: i32, x: i32| self.0.source(y)?.get(usize::try_from(x).ok()? * channels..);
        let line: &[A] = match from(y, origin) {
            Some(row) if self.is_direct() && row.len() >= padded + reach => cast_slice(row),
            _ => {
                self.load(y, origin, &mut line[..samples + reach]);
                line
            }
        };
        let ahead = from(y + 2, pixels.start as i32).unwrap_or_default();
        // SAFETY: the line has just been cut to the padded samples and the taps' reach.
        unsafe {
            lines::weighted_sum(
                simd,
                &line[..padded + reach],
                (across, TAP_SEGMENT),
                &mut slot[..padded],
                ahead,
            )
        };
    }

    /// Writes the `samples` of row `y` and of the next, if the band has it, from each one's `terms` of the `ring`.
    ///
    /// # Safety
    ///
    /// The ring has the padded samples at each term.
    #[inline(always)]
    unsafe fn emit<S: Simd>(
        &self,
        simd: S,
        (y, samples): (usize, Range<usize>),
        ring: &[A],
        (terms, group): (&[Vec<Term<A>>; 2], usize),
        line: &mut [A],
    ) {
        let row = |y: usize| {
            // SAFETY: the four rows differ, and these are the only references to them.
            if y < self.0.rows.end { &mut (unsafe { self.0.output(y) })[samples.clone()] } else { &mut [] }
        };
        let (upper, lower, ahead) = (row(y), row(y + 1), [&*row(y + 2), &*row(y + 3)]);
        let padded = samples.len().next_multiple_of(PADDING);
        let (direct, both) = (self.is_direct() && samples.len() == padded, !lower.is_empty());
        let (one, other) = line[..2 * padded].split_at_mut(padded);
        let sums =
            if direct { [cast_slice_mut(upper), cast_slice_mut(lower)] } else { [&mut *one, &mut *other] };
        // SAFETY: as the caller says.
        unsafe {
            match terms[1].last() {
                Some(last) if both && self.0.fitted.is_separable() && terms[0].len() <= group => {
                    lines::two_sums(simd, ring, (&terms[0], last.0), sums, ahead)
                }
                _ => {
                    for (i, sums) in sums.into_iter().enumerate().take(1 + usize::from(both)) {
                        lines::weighted_sum(simd, ring, (&terms[i], group), sums, ahead[i]);
                    }
                }
            }
        }
        if !direct {
            for (sums, out) in [(one, upper), (other, lower)] {
                if self.0.fitted.weighted {
                    lines::unweigh_line::<T, A>(&mut sums[..out.len()], self.0.fitted.shape.channels);
                }
                lines::store(sums, out);
            }
        }
    }
}

/// `len` zeros, the first of them on a cache line's boundary.
fn aligned<A: Lanes>(storage: &mut Vec<A>, len: usize) -> Result<&mut [A]> {
    *storage = zeroed(len + 64 / size_of::<A>())?;
    let skip = storage.as_ptr().align_offset(64).min(64 / size_of::<A>());
    Ok(&mut storage[skip..skip + len])
}

impl<T: Sample, A: Lanes> WithSimd for Sums<'_, T, A> {
    type Output = Result<()>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Result<()> {
        let (window, ImageShape { width, channels, .. }) = (&self.0.fitted.window, self.0.fitted.shape);
        let (reach, slots) = ((window.x.taps - 1) * channels, window.y.taps);
        let real = |weight: &f64| A::from_f64(*weight);
        // Terms of the ring start with their place in a line, and the slot is added row by row.
        let (mut across, down, group): (Vec<Term<A>>, Vec<Tap<A>>, usize) = match &window.weights {
            Weights::Separable { x, y } => (
                x.iter().enumerate().map(|(tap, weight)| (tap * channels, real(weight))).collect(),
                y.iter().enumerate().map(|(tap, weight)| (tap, (0, real(weight)))).collect(),
                TAP_SEGMENT,
            ),
            Weights::Dense(weights) => {
                let term = |i: usize| {
                    (i % slots, (i / slots * channels, real(&weights[i % slots * window.x.taps + i / slots])))
                };
                (Vec::new(), (0..weights.len()).map(term).collect(), slots)
            }
        };
        lines::pair_up(&mut across, size_of::<A::Vector<S>>() / size_of::<A>(), channels);
        let (rows, slots) = (self.0.rows.clone(), slots + 1);
        let widest = (CACHE_BYTES / (slots * channels * size_of::<A>()))
            .max(window.x.taps / 2)
            .next_multiple_of(PADDING);
        let strip = width.div_ceil(width.div_ceil(widest)).next_multiple_of(PADDING);
        let piece = (PIECE / channels).max(2 * window.x.taps).next_multiple_of(PADDING).min(strip);
        // An odd number of cache lines, so that the ring spreads over the cache's sets.
        let pitch = (strip * channels + if across.is_empty() { reach } else { 0 }).next_multiple_of(32)
            + 64 / size_of::<A>();
        let (mut ring_storage, mut line_storage) = (Vec::new(), Vec::new());
        let (ring, line) = (
            aligned(&mut ring_storage, slots * pitch)?,
            aligned(&mut line_storage, 2 * piece * channels + reach)?,
        );
        let mut terms: [Vec<Term<A>>; 2] = Default::default();

        for left in (0..width).step_by(strip) {
            let (right, mut entered) = (width.min(left + strip), 0);
            for step in (0..rows.len()).step_by(2) {
                let inputs = entered..rows.len().min(step + 2) + window.y.taps - 1;
                entered = inputs.end;
                for (i, terms) in terms.iter_mut().enumerate() {
                    let (top, wrapped) =
                        ((step + i) % slots, |slot: usize| if slot >= slots { slot - slots } else { slot });
                    terms.clear();
                    terms.extend(
                        down.iter()
                            .map(|&(tap, (start, weight))| (wrapped(top + tap) * pitch + start, weight)),
                    );
                }
                for x in (left..right).step_by(piece) {
                    let (end, start) = (right.min(x + piece), (x - left) * channels);
                    for input in inputs.clone() {
                        let y = (rows.start + input) as i32 - window.y.lead as i32;
                        self.enter(
                            simd,
                            (y, x..end),
                            &across,
                            line,
                            &mut ring[input % slots * pitch + start..],
                        );
                    }
                    // SAFETY: each of the ring's lines holds a padded strip, and the reach of terms that have one.
                    unsafe {
                        self.emit(
                            simd,
                            (rows.start + step, x * channels..end * channels),
                            &ring[start..],
                            (&terms, group),
                            line,
                        )
                    };
                }
            }
        }
        Ok(())
    }
}
