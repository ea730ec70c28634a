//! A 1024-point complex FFT by 32 threads, as a four-step (32x32) Cooley-Tukey transform.
//!
//! Thread `j` holds the elements `j`, `j + 32` and so on, both before and after. It:
//!
//! 1. does a 32-point FFT in registers;
//! 2. multiplies result `k` by the twiddle factor for `j * k`;
//! 3. sends result `k` to thread `k`, by a transpose through shared memory;
//! 4. does a 32-point FFT of the elements that it receives.
//!
//! The inverse transform is the same, with real and imaginary parts swapped before and after.

use crate::{
    ops::filter::{fma::float::Float, spec::tuning::FFT_LINES},
    simt::{self, Global, Shared},
};

/// The real and the imaginary part.
pub type Complex<A> = [A; 2];
/// A thread's part of a line.
pub type FftRegisters<A> = [Complex<A>; 32];

/// The stride between lines in shared memory. The pitch of 33 within a line, and 8 more between lines, avoid bank conflicts
/// for both mappings of [`FftThread`].
const LINE: usize = 32 * 33 + 8;
pub const CELLS: usize = FFT_LINES * LINE;

/// A thread's role: which of the thread block's lines it works on, and its index `j` among that line's 32 threads.
#[derive(Clone, Copy)]
pub struct FftThread {
    pub line: i32,
    pub index: i32,
}

impl FftThread {
    /// One line for each warp, which coalesces accesses to the rows of an image.
    #[inline(always)]
    pub fn by_warp() -> Self {
        let thread = simt::thread_index();
        Self { line: (thread / 32) as i32, index: (thread % 32) as i32 }
    }

    /// Adjacent threads on different lines, which coalesces accesses to a spectrum.
    #[inline(always)]
    pub fn interleaved() -> Self {
        let thread = simt::thread_index();
        Self { line: (thread % FFT_LINES as u32) as i32, index: (thread / FFT_LINES as u32) as i32 }
    }
}

/// `cos(i * pi / 16)`.
const COSINES: [f64; 9] = [
    1.0,
    0.980_785_280_403_230_4,
    0.923_879_532_511_286_7,
    0.831_469_612_302_545_2,
    core::f64::consts::FRAC_1_SQRT_2,
    0.555_570_233_019_602_2,
    0.382_683_432_365_089_8,
    0.195_090_322_016_128_28,
    0.0,
];

/// The radix-2 butterfly `a + w * b` and `a - w * b`, where `w = exp(-i * pi * angle / 16)`.
#[inline(always)]
fn butterfly<A: Float>(a: Complex<A>, b: Complex<A>, angle: usize) -> [Complex<A>; 2] {
    match angle {
        0 => [[a[0] + b[0], a[1] + b[1]], [a[0] - b[0], a[1] - b[1]]],
        8 => [[a[0] + b[1], a[1] - b[0]], [a[0] - b[1], a[1] + b[0]]],
        _ => {
            let cosine = A::from_f64(if angle < 8 { COSINES[angle] } else { -COSINES[16 - angle] });
            let sine = COSINES[angle.abs_diff(8)];
            let sum = [
                A::fma(A::from_f64(sine), b[1], A::fma(cosine, b[0], a[0])),
                A::fma(A::from_f64(-sine), b[0], A::fma(cosine, b[1], a[1])),
            ];
            [sum, [0, 1].map(|part| A::fma(A::from_f64(2.0), a[part], sum[part].negated()))]
        }
    }
}

/// A 32-point FFT by decimation in time. The bit reversal only renames registers.
#[inline(always)]
fn in_registers<A: Float>(numbers: &FftRegisters<A>) -> FftRegisters<A> {
    let mut line: FftRegisters<A> = core::array::from_fn(|i| numbers[(i as u8).reverse_bits() as usize >> 3]);
    for level in 0..5 {
        let half = 1 << level;
        for n in 0..16 {
            let (first, within) = (n / half * 2 * half + n % half, n % half);
            [line[first], line[first + half]] =
                butterfly(line[first], line[first + half], within * 16 / half);
        }
    }
    line
}

#[inline(always)]
pub fn product<A: Float>(a: Complex<A>, b: Complex<A>) -> Complex<A> {
    [A::fma(a[0], b[0], (a[1] * b[1]).negated()), A::fma(a[0], b[1], a[1] * b[0])]
}

#[inline(always)]
pub fn swapped<A: Float>([real, imaginary]: Complex<A>) -> Complex<A> {
    [imaginary, real]
}

/// Takes this thread's `numbers` in the role `before`, and returns its results in the role `after`.
///
/// # Safety
///
/// The whole thread block calls this together. `cells` has [`CELLS`] real numbers, and `roots[32 * k + j]` is the twiddle
/// factor for `j * k`.
#[inline(always)]
pub unsafe fn transform<A: Float>(
    numbers: &FftRegisters<A>,
    [before, after]: [FftThread; 2],
    roots: Global<Complex<A>>,
    cells: Shared<A>,
) -> FftRegisters<A> {
    let mut line = in_registers(numbers);
    for k in 1..32 {
        line[k] = product(line[k], roots.at(before.index as usize).at(32 * k).read());
    }
    let to = cells.at(before.line * LINE as i32 + before.index);
    let from = cells.at(after.line * LINE as i32 + 33 * after.index);
    for part in 0..2 {
        simt::sync_block();
        (0..32).for_each(|k| to.at(33 * k as i32).write(line[k][part]));
        simt::sync_block();
        (0..32).for_each(|j| line[j][part] = from.at(j as i32).read());
    }
    in_registers(&line)
}
