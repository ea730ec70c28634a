//! `general_fma_vector` and `separable_fma_vector`: 3x3 and 5x5 filters on rows aligned to 16 bytes, with no shared memory.
//!
//! A thread owns one vector in each of [`VECTOR_ROWS`] rows, and loads its left and right halo through L1. It takes only
//! vectors whose whole window lies within the row. The few samples at both ends of a row go to the *edge blocks*, the first in
//! the grid's x, with one thread for each sample.
//!
//! The weights are stored row by row. Around [`FILL_OFFSET`] bytes in lie samples of the constant border, which a thread reads in
//! place of a row outside the image.

use super::{
    float::Float,
    samples::{locate, without_headroom},
    zeros::{any_nan, zeros_may_spread_nan},
};
use crate::{
    ops::filter::{
        place::image,
        spec::{
            args::{BLUR_OFFSET, FILL_OFFSET, FilterArgs},
            tuning::{LEVEL_SCALES, RUN, VECTOR_ROWS, VECTOR_THREADS, VectorShape, vector_shape},
            zeros::reads,
        },
    },
    simt::{self, Global, WARP, permute},
    spec::sample::Level,
};

/// A sample, with the type in which these kernels sum it.
pub trait Summed {
    type Sum;
}

macro_rules! summed {
    ($($sample:ty => $sum:ty),*) => {$(
        impl Summed for $sample {
            type Sum = $sum;
        }
    )*};
}
summed!(u8 => f32, u16 => f32, f32 => f32, f64 => f64);

/// Within 2^22 of this number the spacing of `f32` is 1, so adding it rounds a sum and leaves the level in the low bits.
const ROUNDER: f32 = (3 << 22) as f32;

/// A blur's sums start from this. The spacing of `f32` is then 1/256, so the second byte of the bits is the nearest level.
const HALF_UP: f32 = 32768.5;

/// The `i`th sample of `words`. An integer becomes the subnormal `level * 2^-149`, which `LEVEL_SCALES` undoes.
#[inline(always)]
fn unpack<T: Level, A: Float>(words: &[u32], i: usize) -> A {
    let single = |bits: u32| A::from_f32(f32::from_bits(bits));
    match size_of::<T>() {
        1 => single(permute(words[i / 4], 0, 0x4440 + i as u32 % 4)),
        2 => single(permute(words[i / 2], 0, 0x4410 + 0x22 * (i as u32 % 2))),
        4 => single(words[i]),
        _ => A::from_f64(f64::from_bits(u64::from(words[2 * i]) | u64::from(words[2 * i + 1]) << 32)),
    }
}

/// The `i`th word of the samples that `sums` become.
#[inline(always)]
fn pack<T: Level, A: Float, const BLUR: bool>(sums: &[A], i: usize) -> u32 {
    let level = |i: usize| {
        let bits = simt::fma_f32(sums[i].to_f32(), LEVEL_SCALES[1], ROUNDER).to_bits() as i32;
        let zero = ROUNDER.to_bits() as i32;
        bits.max(zero).min(zero + T::TOP.unwrap_or(0) as i32) as u32
    };
    let bits = |i: usize| sums[i].to_f32().to_bits();
    let bytes = |i: usize| {
        if BLUR { permute(bits(i), bits(i + 1), 0x51) } else { permute(level(i), level(i + 1), 0x40) }
    };
    match size_of::<T>() {
        1 => permute(bytes(4 * i), bytes(4 * i + 2), 0x5410),
        2 => permute(level(2 * i), level(2 * i + 1), 0x5410),
        4 => bits(i),
        _ => (sums[i / 2].to_f64().to_bits() >> (i % 2 * 32)) as u32,
    }
}

/// Fills `words`, `unit` of them at a time.
///
/// # Safety
///
/// `from` is aligned to a unit, and holds the words.
#[inline(always)]
unsafe fn read(from: Global<u8>, unit: usize, words: &mut [u32]) {
    for i in 0..words.len() / unit {
        match unit {
            1 => words[i] = from.cast::<u32>().at(i).read(),
            2 => words[2 * i..][..2].copy_from_slice(&from.cast::<[u32; 2]>().at(i).read()),
            _ => words[4 * i..][..4].copy_from_slice(&from.cast::<[u32; 4]>().at(i).read()),
        }
    }
}

/// Adds the square kernel's row of `taps` to `sums`, for the `line` of inputs that it meets.
#[inline(always)]
fn apply<A: Float, const C: usize, const K: usize>(
    sums: &mut [A; 16],
    samples: usize,
    taps: &[A],
    line: &[A],
) {
    for tap in 0..K {
        (0..samples).for_each(|x| sums[x] = A::fma(taps[tap], line[x + tap * C], sums[x]));
    }
}

/// For `C` channels and `K` by `K` weights. A `BLUR` is separable and cannot leave the range of `u8`, which saves a third of the
/// instructions.
///
/// # Safety
///
/// The rows of both images are aligned to 16 bytes, and the grid has the shape's edge blocks before the others.
#[inline(always)]
pub unsafe fn run<
    T: Level,
    A: Float,
    const C: usize,
    const K: usize,
    const BLUR: bool,
    const RESIDENT: usize,
>(
    src: Global<u8>,
    weights: Global<u8>,
    dst: Global<u8>,
    args: &FilterArgs,
) {
    simt::launch_bounds::<VECTOR_THREADS, RESIDENT>();
    let shape: VectorShape = const { vector_shape(size_of::<T>(), C, K) };
    let (src, dst, fill) = (image(src, args.src_image), image(dst, args.dst_image), weights.at(FILL_OFFSET));
    let ([block, band, _], thread) = (simt::block_index(), simt::thread_index());
    let row_bytes = args.x.len as usize * C * size_of::<T>();
    let (first, end) = shape.inside(row_bytes);
    let edge_blocks = shape.edge_blocks(size_of::<T>()) as u32;
    let source = |y: i32, offset: usize, outside: bool| {
        let inside = src.skip(i64::from(args.y.source(y)) * args.src_row).at(offset);
        if (args.constant != 0) & (outside | !args.y.contains(y)) { fill } else { inside }
    };

    if block < edge_blocks {
        let across = (VECTOR_THREADS / RUN) as u32;
        let (row, nth) = ((band * RUN as u32 + thread / across) as i32, block * across + thread % across);
        let offset = nth as usize * size_of::<T>();
        let offset = if offset < first { offset } else { offset - first + end };
        if offset < row_bytes && row < args.rows {
            let ((x, channel), mut sum) = (locate((offset / size_of::<T>()) as u32, C as i32), A::ZERO);
            for tap in 0..K * K {
                let (x, y) = (x + (tap % K) as i32 - K as i32 / 2, row + (tap / K) as i32 - K as i32 / 2);
                let offset = (args.x.source(x) * C as i32 + channel) as usize * size_of::<T>();
                let sample = source(args.top + y, offset, !args.x.contains(x)).cast::<T>().read();
                let weight = weights.cast::<A>().at(tap).read();
                let sample = if T::TOP.is_some() || reads(weight) { sample.to_real() } else { A::ZERO };
                sum = A::fma(weight, sample, sum);
            }
            let to = dst.skip(i64::from(row) * args.dst_row).at(offset).cast::<T>();
            to.write(T::from_real(without_headroom::<T, A>(sum, args)));
        }
        return;
    }

    let left = (block - edge_blocks) as usize * WARP * shape.vector;
    let top = (band * RUN as u32 + thread / WARP as u32 * VECTOR_ROWS as u32) as i32;
    if first.max(left) >= end || top >= args.rows {
        return;
    }
    // A lane with no vector repeats a neighbour's work, and stores nothing.
    let wanted = left + thread as usize % WARP * shape.vector;
    let offset = wanted.max(first).min(end - shape.vector);
    let (own, halo) = (shape.vector / 4, shape.halo / 4);
    let mut rows = [(fill, [0_u32; 36]); VECTOR_ROWS + 4];
    for i in 0..VECTOR_ROWS + K - 1 {
        rows[i].0 = source(args.top + top + i as i32 - K as i32 / 2, offset, false);
        read(rows[i].0, own, &mut rows[i].1[halo..][..own]);
    }
    // A scheduling barrier. ptxas would otherwise sink the later rows' loads to their uses, and expose the latency several times.
    simt::sync_warp();
    let mut taps = [A::ZERO; 28];
    if BLUR {
        taps[..8].copy_from_slice(&A::read_all::<8>(weights.at(BLUR_OFFSET).cast()));
        (0..2 * K).for_each(|tap| taps[tap] = taps[tap] * A::from_f32(LEVEL_SCALES[tap / K]));
    } else {
        taps[..12].copy_from_slice(&A::read_all::<12>(weights.cast()));
        if K == 5 {
            taps[12..].copy_from_slice(&A::read_all::<16>(weights.cast::<A>().at(12)));
        }
        if T::TOP.is_some() {
            (0..K * K).for_each(|tap| taps[tap] = taps[tap] * A::from_f32(LEVEL_SCALES[0]));
        }
    }

    let (samples, start) = (shape.vector / size_of::<T>(), shape.halo / size_of::<T>() - K / 2 * C);
    let mut sums = [[if BLUR { A::from_f32(HALF_UP) } else { A::ZERO }; 16]; VECTOR_ROWS];
    for i in 0..VECTOR_ROWS + K - 1 {
        let (from, words) = &mut rows[i];
        read(from.skip(-(shape.halo as i64)), halo.min(own), &mut words[..halo]);
        read(from.at(shape.vector), halo.min(own), &mut words[halo + own..][..halo]);
        let mut line = [A::ZERO; 24];
        for x in 0..samples + (K - 1) * C {
            line[x] = unpack::<T, A>(words, start + x);
        }
        let mut across = [A::ZERO; 16];
        if BLUR {
            apply::<A, C, K>(&mut across, samples, &taps, &line);
        }
        for row in 0..VECTOR_ROWS {
            if !(row..row + K).contains(&i) {
                continue;
            } else if BLUR {
                apply::<A, C, 1>(&mut sums[row], samples, &taps[K + i - row..], &across);
            } else {
                apply::<A, C, K>(&mut sums[row], samples, &taps[(i - row) * K..], &line);
            }
        }
    }
    let to = dst.skip(i64::from(top) * args.dst_row).at(offset);
    for row in 0..VECTOR_ROWS {
        (0..samples).for_each(|x| sums[row][x] = without_headroom::<T, A>(sums[row][x], args));
        let (to, word) = (to.skip(row as i64 * args.dst_row), |i: usize| pack::<T, A, BLUR>(&sums[row], i));
        let words = [word(0), word(1), word(2 % own), word(3 % own)];
        (0..own).for_each(|i| simt::keep(words[i]));
        if (offset == wanted) & (top + (row as i32) < args.rows) {
            if own == 4 { to.cast().write(words) } else { to.cast().write([words[0], words[1]]) }
        }
    }

    // A zero weight may have let a NaN through. The thread then writes its vectors again, a tap at a time.
    let has_nan = (0..VECTOR_ROWS).fold(false, |found, row| found | any_nan(&sums[row][..samples]));
    if zeros_may_spread_nan::<T>(args) & has_nan & (offset == wanted) {
        for row in top..(top + simt::opaque(VECTOR_ROWS as i32)).min(args.rows) {
            let mut sums = [A::ZERO; 4];
            for y in 0..simt::opaque(K as i32) {
                let centre = source(args.top + row + y - K as i32 / 2, offset, false);
                let line = centre.skip(-((K / 2 * C * size_of::<T>()) as i64)).cast::<T>();
                for tap in 0..K {
                    let weight = weights.cast::<A>().at(y as usize * K + tap).read();
                    if reads(weight) {
                        for x in 0..samples {
                            sums[x] = A::fma(weight, line.at(x + tap * C).read().to_real(), sums[x]);
                        }
                    }
                }
            }
            let to = dst.skip(i64::from(row) * args.dst_row).at(offset).cast::<T>();
            (0..samples).for_each(|x| to.at(x).write(T::from_real(without_headroom::<T, A>(sums[x], args))));
        }
    }
}
