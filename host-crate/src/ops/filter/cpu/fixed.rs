//! Symmetric blurs of `u8` images in 16-bit fixed point, which has twice the lanes of `f32`.
//!
//! A row is filtered down the columns, straight from the source, and then along itself. Values count in
//! 256ths of a level. Each term is the mean of two mirrored inputs times a weight in 65536ths, cut to 16 bits.

use super::{
    task::FilterTask,
    tiles::{CACHE_BYTES, share},
    words::SimdWords,
};
use crate::{
    error::Result,
    ops::filter::{
        fit::FittedFilter,
        weights::{FilterWeights, TapSpan},
    },
    ops::image::ImageShape,
    runtime::{prefetch, zeroed},
    spec::number::DType,
};
use pulp::{Arch, Scalar};
use std::{ops::Range, ptr, slice};

/// Of the 0.25 levels that the bound leaves after rounding, what the weights and the cuts may use.
const ALLOWED_ERROR: f64 = 0.2;
/// The samples that go through both passes together, so that they stay in the first-level cache.
const PIECE: usize = 4096;

/// For each axis, the pairs of taps: their distance from the centre, and their weight together.
pub struct Pairs([Vec<(usize, u16)>; 2]);

impl Pairs {
    /// `None` unless fixed point can run this filter within the bound, and faster than floats.
    pub fn new(fitted: &FittedFilter, arch: Arch) -> Option<Self> {
        let FilterWeights::Separable { x, y } = &fitted.window.weights else { return None };
        let mirrored = |taps: &[f64], span: TapSpan| {
            span.lead == span.trail()
                && taps.iter().zip(taps.iter().rev()).all(|(a, b)| *a >= 0.0 && (a - b).abs() <= 1e-12 * a)
        };
        let suits = matches!(arch, Arch::V3(_) | Arch::V4(_))
            && [fitted.shape.sample, fitted.target.dtype] == [DType::U8; 2]
            && fitted.shape.channels <= 4
            && fitted.shape.width >= 2
            && !fitted.weighted
            && mirrored(x, fitted.window.x)
            && mirrored(y, fitted.window.y)
            && (x.iter().sum::<f64>() * y.iter().sum::<f64>() - 1.0).abs() < 1e-6
            && fitted.fill_is_a_sample();
        let [(x, x_error), (y, y_error)] = suits.then(|| [x, y].map(|taps| round(taps)))?;
        (x_error + y_error <= ALLOWED_ERROR).then_some(Self([x, y]))
    }
}

/// The pairs of `taps`, scaled to sum to one, and a bound in levels on the error of a pass with them.
fn round(taps: &[f64]) -> (Vec<(usize, u16)>, f64) {
    let (scale, mut pairs) = (65536.0 / taps.iter().sum::<f64>(), Vec::new());
    // Each weight makes up for the rounding of those outside it, so that white stays white.
    let (mut carried, mut above, mut below) = (0.0_f64, 0.0, 0.0);
    for (distance, tap) in taps[taps.len() / 2..].iter().enumerate().rev() {
        let exact = tap * scale * if distance == 0 { 1.0 } else { 2.0 };
        let weight = (exact + carried).round() as u16;
        let error = f64::from(weight) - exact;
        (carried, above, below) = (carried - error, above + error.max(0.0), below - error.min(0.0));
        pairs.extend((weight != 0).then_some((distance, weight)));
    }
    let cuts = (pairs.len() as f64 / 2.0 + 1.0) / 256.0;
    (pairs, 255.0 * f64::max(above, below) / 65536.0 + cuts)
}

/// The two inputs of a pair, and its weight.
type PairTerm<I> = (*const I, *const I, u16);

/// What a pass reads: `u8` for the one that makes a line of `u16`, and `u16` for the one that turns it into levels.
trait FixedPointInput: Copy {
    type Output;
    /// Added to each sum, so that the output is rounded.
    const HALF: u16;
    unsafe fn mean<S: SimdWords>(simd: S, a: *const Self, b: *const Self) -> S::u16s;
    unsafe fn write<S: SimdWords>(simd: S, sums: [S::u16s; 2], to: *mut Self::Output);
}

impl FixedPointInput for u8 {
    type Output = u16;
    const HALF: u16 = 0;

    #[inline(always)]
    unsafe fn mean<S: SimdWords>(simd: S, a: *const u8, b: *const u8) -> S::u16s {
        // SAFETY: the caller has a vector's samples at both.
        unsafe { simd.mean_of_bytes(ptr::read_unaligned(a.cast()), ptr::read_unaligned(b.cast())) }
    }

    #[inline(always)]
    unsafe fn write<S: SimdWords>(_: S, sums: [S::u16s; 2], to: *mut u16) {
        // SAFETY: the caller has room for them.
        unsafe { ptr::write_unaligned(to.cast(), sums) }
    }
}

impl FixedPointInput for u16 {
    type Output = u8;
    const HALF: u16 = 128;

    #[inline(always)]
    unsafe fn mean<S: SimdWords>(simd: S, a: *const u16, b: *const u16) -> S::u16s {
        // SAFETY: the caller has a vector's samples at both.
        unsafe { simd.mean(ptr::read_unaligned(a.cast()), ptr::read_unaligned(b.cast())) }
    }

    #[inline(always)]
    unsafe fn write<S: SimdWords>(simd: S, sums: [S::u16s; 2], to: *mut u8) {
        // SAFETY: the caller has room for them.
        unsafe { ptr::write_unaligned(to.cast(), simd.high_bytes(sums)) }
    }
}

/// Writes `N` vectors, an even number, at a time. The last step goes back to overlap the one before it.
///
/// # Safety
///
/// The terms have as many inputs as `out` has room for, which is at least one step.
#[inline(always)]
unsafe fn steps<S: SimdWords, I: FixedPointInput, const N: usize>(
    simd: S,
    terms: &[PairTerm<I>],
    out: &mut [I::Output],
    ahead: &[u8],
) {
    let lanes = size_of::<S::Bytes>();
    let len = out.len();
    for at in (0..len).step_by(N * lanes).map(|at| at.min(len - N * lanes)) {
        ahead.get(at..at + N * lanes).into_iter().for_each(prefetch);
        // A cut takes half a unit on average.
        let mut sums = [simd.splat_u16s(terms.len() as u16 / 2 + I::HALF); N];
        // SAFETY: as the caller says.
        unsafe {
            for &(before, after, weight) in terms {
                let weight = simd.splat_u16s(weight);
                for (v, sum) in sums.iter_mut().enumerate() {
                    let mean = I::mean(simd, before.add(at + v * lanes), after.add(at + v * lanes));
                    *sum = simd.add_u16s(*sum, simd.high_product(mean, weight));
                }
            }
            for (v, two) in sums.as_chunks::<2>().0.iter().enumerate() {
                I::write(simd, *two, out.as_mut_ptr().add(at + 2 * v * lanes));
            }
        }
    }
}

/// Fills `out`, which has at least two samples, and meanwhile fetches as much of `ahead`. `lines` gives the
/// two inputs at a distance, and `terms` is scratch.
#[inline(always)]
fn pass<'a, S: SimdWords, I: FixedPointInput + 'a>(
    simd: S,
    (pairs, terms): (&[(usize, u16)], &mut Vec<PairTerm<I>>),
    lines: impl Fn(usize) -> [&'a [I]; 2],
    out: &mut [I::Output],
    ahead: &[u8],
) {
    assert!(out.len() >= 2);
    terms.clear();
    terms.extend(pairs.iter().map(|&(distance, weight)| {
        let [before, after] = lines(distance).map(|line| line[..out.len()].as_ptr());
        (before, after, weight)
    }));
    // SAFETY: the lines have just been cut to length.
    unsafe {
        match out.len() / size_of::<S::Bytes>() {
            8.. => steps::<S, I, 8>(simd, terms, out, ahead),
            2.. => steps::<S, I, 2>(simd, terms, out, ahead),
            _ => steps::<Scalar, I, 2>(Scalar, terms, out, ahead),
        }
    }
}

impl Pairs {
    pub fn run(&self, arch: Arch, task: FilterTask) -> Result<()> {
        match arch {
            Arch::V4(simd) => simd.vectorize(
                #[inline(always)]
                || self.blur(simd, task),
            ),
            Arch::V3(simd) => simd.vectorize(
                #[inline(always)]
                || self.blur(simd, task),
            ),
            _ => self.blur(Scalar, task),
        }
    }

    #[inline(always)]
    fn blur<S: SimdWords>(&self, simd: S, task: FilterTask) -> Result<()> {
        let (fitted, ImageShape { width, channels, .. }, [across, down]) =
            (task.fitted, task.fitted.shape, &self.0);
        let (axis, reach, height) = (fitted.x_axis(), fitted.window.x.lead, fitted.window.y.taps);
        let strips = (task.tile.columns.len() * channels).div_ceil((CACHE_BYTES / height).max(PIECE / 2));
        let mut line = zeroed::<u16>(PIECE.max(4 * reach * channels) + (2 * reach + 1) * channels)?;
        let mut fill = zeroed::<u8>(if fitted.fill().is_some() { width * channels } else { 0 })?;
        fill.fill(fitted.fill().unwrap_or(0.0) as u8);
        let (mut rows, mut bytes, mut words) = (Vec::<&[u8]>::new(), Vec::new(), Vec::new());
        let source = |y: i32| {
            // SAFETY: it is a row of the image.
            task.source(y)
                .map(|row| unsafe { slice::from_raw_parts(row.along_row(channels).start, width * channels) })
        };

        for strip in shares(task.tile.columns.clone(), strips) {
            let pieces = (strip.len() * channels).div_ceil(PIECE.max(4 * reach * channels));
            for y in task.tile.rows.clone() {
                task.cpu.check_interrupt()?;
                let top = y as i32 - fitted.window.y.lead as i32;
                rows.clear();
                rows.extend((top..=top + height as i32).map(|y| source(y).unwrap_or(&fill)));
                for piece in shares(strip.clone(), pieces) {
                    let (origin, end) = (piece.start as i32 - reach as i32, (piece.end + reach) as i32);
                    let (inside, at) =
                        (origin.max(0)..end.min(axis.len), |x: i32| (x - origin) as usize * channels);
                    let columns = |x: i32| {
                        let (rows, start) = (&rows, x as usize * channels);
                        move |distance: usize| {
                            [&rows[height / 2 - distance][start..], &rows[height / 2 + distance][start..]]
                        }
                    };
                    let out = task.output(y, piece.start).along_row(channels).start;
                    // SAFETY: this is the only reference to these pixels of the tile.
                    let out = unsafe { slice::from_raw_parts_mut(out, piece.len() * channels) };
                    pass(
                        simd,
                        (down, &mut bytes),
                        columns(inside.start),
                        &mut line[at(inside.start)..at(inside.end)],
                        out,
                    );
                    for x in (origin..inside.start).chain(inside.end..end) {
                        match (fill.first(), axis.source(x)) {
                            (Some(&level), _) => line[at(x)..at(x + 1)].fill(u16::from(level) << 8),
                            (_, mapped) if inside.contains(&mapped) => {
                                line.copy_within(at(mapped)..at(mapped + 1), at(x))
                            }
                            (_, mapped) => {
                                // A pass takes at least two samples.
                                let (first, mut two) = (mapped.min(axis.len - 2), [0; 8]);
                                pass(
                                    Scalar,
                                    (down, &mut bytes),
                                    columns(first),
                                    &mut two[..2 * channels],
                                    &[],
                                );
                                line[at(x)..at(x + 1)].copy_from_slice(
                                    &two[(mapped - first) as usize * channels..][..channels],
                                );
                            }
                        }
                    }
                    let sides = |distance: usize| {
                        [&line[(reach - distance) * channels..], &line[(reach + distance) * channels..]]
                    };
                    pass(simd, (across, &mut words), sides, out, &rows[height][piece.start * channels..]);
                }
            }
        }
        Ok(())
    }
}

fn shares(whole: Range<usize>, count: usize) -> impl Iterator<Item = Range<usize>> {
    (0..count).map(move |index| share(&whole, count, index))
}

#[test]
fn ordinary_blurs_keep_the_bound_in_fixed_point() {
    for radius in 0..=30 {
        let sigma = f64::from(radius) / 3.0 + 0.1;
        let gaussian: Vec<f64> =
            (-radius..=radius).map(|x| (-0.5 * (f64::from(x) / sigma).powi(2)).exp()).collect();
        for taps in [vec![1.0; gaussian.len()], gaussian] {
            assert!(2.0 * round(&taps).1 <= ALLOWED_ERROR, "{taps:?}");
        }
    }
}
