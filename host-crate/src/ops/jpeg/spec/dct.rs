//! The 8-point discrete cosine transform, in fixed point.
//!
//! It is the algorithm of Loeffler, Ligtenberg and Moschytz, with 13 fractional bits in each factor and two extra bits
//! kept between the passes, as in libjpeg's `islow`. Sums wrap, so a damaged file gives the same garbage on every
//! device.

use core::{array::from_fn, num::Wrapping};

type WrappingSum = Wrapping<i32>;

/// The number of samples in a block, and of coefficients.
pub const BLOCK: usize = 64;

/// The zigzag index of each coefficient, in row-major order.
pub const ZIGZAG: [usize; BLOCK] = {
    let (mut places, mut next) = ([0; BLOCK], 0);
    let mut step = 0;
    // Along each diagonal in turn, up the even ones and down the odd.
    while step < 15 * 8 {
        let (diagonal, along) = (step / 8, step % 8);
        if along <= diagonal && diagonal - along < 8 {
            let across = diagonal - along;
            places[if diagonal % 2 == 0 { 8 * across + along } else { 8 * along + across }] = next;
            next += 1;
        }
        step += 1;
    }
    places
};

const FRACTION: usize = 13;
const KEPT: usize = 2;
/// The two passes together scale by `2^GAIN`.
const GAIN: usize = 3;
/// The level shift, which is subtracted from each sample before the transform.
const MIDDLE: i32 = 128;

/// The first pass of decoding, on one column of dequantised coefficients.
#[inline(always)]
pub fn inverse_down(column: [i32; 8]) -> [i32; 8] {
    rounded(inverse(from_fn(|i| Wrapping(column[i]))), FRACTION - KEPT)
}

/// The second pass of decoding. It returns one row of samples, packed in two words.
#[inline(always)]
pub fn inverse_across(row: [i32; 8]) -> [u32; 2] {
    let row = rounded(inverse(from_fn(|i| Wrapping(row[i]))), FRACTION + KEPT + GAIN);
    let byte = |x: usize| ((row[x] + MIDDLE).clamp(0, 255) as u32) << (8 * (x % 4));
    [byte(0) | byte(1) | byte(2) | byte(3), byte(4) | byte(5) | byte(6) | byte(7)]
}

/// The first pass of encoding, on one row of samples that are packed in two words.
#[inline(always)]
pub fn forward_across(row: [u32; 2]) -> [i32; 8] {
    let sample = |x: usize| Wrapping((row[x / 4] >> (8 * (x % 4)) & 255) as i32 - MIDDLE);
    rounded(forward(from_fn(sample)), FRACTION - KEPT)
}

/// The second pass of encoding. It returns one column of coefficients, scaled by 8.
#[inline(always)]
pub fn forward_down(column: [i32; 8]) -> [i32; 8] {
    rounded(forward(from_fn(|i| Wrapping(column[i]))), FRACTION + KEPT)
}

#[inline(always)]
fn rounded(sums: [WrappingSum; 8], bits: usize) -> [i32; 8] {
    from_fn(|i| ((sums[i] + Wrapping(1 << (bits - 1))) >> bits).0)
}

#[inline(always)]
fn inverse(x: [WrappingSum; 8]) -> [WrappingSum; 8] {
    let (sum, difference) = ((x[0] + x[4]) << FRACTION, (x[0] - x[4]) << FRACTION);
    let [outer, inner] = rotate(x[2], x[6]);
    let even = [sum + outer, difference + inner, difference - inner, sum - outer];
    let odd = odd_part([x[1], x[3], x[5], x[7]]);
    from_fn(|i| if i < 4 { even[i] + odd[i] } else { even[7 - i] - odd[7 - i] })
}

#[inline(always)]
fn forward(x: [WrappingSum; 8]) -> [WrappingSum; 8] {
    let sums: [WrappingSum; 4] = from_fn(|i| x[i] + x[7 - i]);
    let (outer, inner) = (sums[0] + sums[3], sums[1] + sums[2]);
    let [second, sixth] = rotate(sums[0] - sums[3], sums[1] - sums[2]);
    let odd = odd_part(from_fn(|i| x[i] - x[7 - i]));
    [(outer + inner) << FRACTION, odd[0], second, odd[1], (outer - inner) << FRACTION, odd[2], sixth, odd[3]]
}

/// The rotation by 3π/8, in three products. Its matrix is symmetric, so it serves both directions.
#[inline(always)]
fn rotate(a: WrappingSum, b: WrappingSum) -> [WrappingSum; 2] {
    let both = (a + b) * Wrapping(4433);
    [both + a * Wrapping(6270), both - b * Wrapping(15137)]
}

/// The odd frequencies, in nine products. This matrix is symmetric too.
#[inline(always)]
fn odd_part([a, b, c, d]: [WrappingSum; 4]) -> [WrappingSum; 4] {
    let all = (a + b + c + d) * Wrapping(9633);
    let (ad, bc) = ((a + d) * Wrapping(-7373), (b + c) * Wrapping(-20995));
    let (ac, bd) = (all + (a + c) * Wrapping(-3196), all + (b + d) * Wrapping(-16069));
    [
        a * Wrapping(12299) + ad + ac,
        b * Wrapping(25172) + bc + bd,
        c * Wrapping(16819) + bc + ac,
        d * Wrapping(2446) + ad + bd,
    ]
}
