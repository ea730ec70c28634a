//! Maps, stencils and reductions.
#![forbid(unsafe_code)]

use bytemuck::{Pod, Zeroable};
use half::f16;
use ironwarp_kernel::{map, reduce, stencil};

#[map]
pub fn add(a: f32, b: f32) -> f32 {
    a + b
}

#[map]
pub fn mixed(#[uniform] gain: f64, byte: u8, #[uniform] flips: bool, real: f32, wide: i64) -> f64 {
    gain * f64::from(if flips { !byte } else { byte }) + f64::from(real) - wide as f64
}

#[map]
pub fn grey([red, green, blue]: [u8; 3]) -> u8 {
    ((77 * u32::from(red) + 150 * u32::from(green) + 29 * u32::from(blue)) >> 8) as u8
}

#[map]
pub fn tint(level: u16, colour: [f32; 3]) -> [f32; 3] {
    colour.map(|channel| channel * f32::from(level))
}

#[map]
pub fn length(x: f16, #[uniform] y: f16) -> f16 {
    f16::from_f32((x.to_f32() * x.to_f32() + y.to_f32() * y.to_f32()).sqrt())
}

/// The two indices differ by 1 or by -1, which LLVM's straight-line strength reduction takes for the same.
#[map]
pub fn neighbours(byte: u8) -> [u32; 2] {
    const PRIMES: [u32; 9] = [2, 3, 5, 7, 11, 13, 17, 19, 23];
    let (index, is_low) = (usize::from(byte % 8) + 1, byte < 100);
    [PRIMES[index - usize::from(is_low)], PRIMES[index - usize::from(!is_low)]]
}

#[inline(never)]
fn either(is_first: bool, a: u32, b: u32) -> u32 {
    if is_first { a } else { b }
}

/// Each result takes a pattern that ptxas compiles wrongly.
#[map]
pub fn awkward(short: i16, real: f32) -> [i32; 5] {
    let sign = (i64::from(short) << 48).wrapping_abs().signum() as i32;
    let bytes = [(real + real).to_bits() as u8, 7, short as u8];
    let chosen = either(short < 0, short as u32, real.to_bits()).clamp(1, 100);
    let words = [chosen, chosen, 4_194_302];
    let place = short as u16 as usize % 3;
    [
        short.saturating_neg().into(),
        short.wrapping_abs().into(),
        bytes[place].into(),
        words[place] as i32,
        sign,
    ]
}

#[stencil]
pub fn median(mut window: [[u16; 5]; 5]) -> u16 {
    window.as_flattened_mut().sort_unstable();
    window[2][2]
}

#[stencil]
pub fn laplace(near: [[f32; 3]; 3]) -> f32 {
    let edges = near[0][1] + near[1][0] + near[1][2] + near[2][1];
    let corners = near[0][0] + near[0][2] + near[2][0] + near[2][2];
    0.5 * edges + 0.25 * corners - 3.0 * near[1][1]
}

#[stencil]
pub fn life(cells: [[u8; 3]; 3]) -> u8 {
    let around = cells.as_flattened().iter().sum::<u8>() - cells[1][1];
    u8::from(around == 3 || around == 2 && cells[1][1] == 1)
}

/// A number that changes with every place of a window.
fn digest(samples: impl IntoIterator<Item = u32>, seed: u32) -> u32 {
    samples.into_iter().fold(seed, |digest, sample| digest.wrapping_mul(31).wrapping_add(sample))
}

#[stencil]
pub fn even(window: [[u16; 4]; 2], #[uniform] seed: u32) -> u16 {
    digest(window.as_flattened().iter().map(|&sample| sample.into()), seed) as u16
}

#[stencil]
pub fn largest(window: [[u8; 15]; 15]) -> u32 {
    digest(window.as_flattened().iter().map(|&sample| sample.into()), 0)
}

#[stencil]
pub fn of_pixels(window: [[[u8; 3]; 5]; 3]) -> u8 {
    digest(window.as_flattened().as_flattened().iter().map(|&sample| sample.into()), 0) as u8
}

#[stencil]
pub fn gradient(near: [[f64; 3]; 3]) -> [f32; 2] {
    [(near[1][2] - near[1][0]) as f32, (near[2][1] - near[0][1]) as f32]
}

/// It would panic on a value that the image does not have.
#[stencil]
pub fn shares(pair: [[u8; 2]; 1]) -> u8 {
    200 / pair[0][0] / pair[0][1]
}

#[reduce]
pub fn sum(a: f32, b: f32) -> f32 {
    a + b
}

#[reduce(|byte: u8| byte.into())]
pub fn total(a: u64, b: u64) -> u64 {
    a + b
}

#[reduce(|pixel: [u8; 3]| pixel)]
pub fn darkest(a: [u8; 3], b: [u8; 3]) -> [u8; 3] {
    [0, 1, 2].map(|channel| a[channel].min(b[channel]))
}

#[reduce]
pub fn product(a: u32, b: u32, #[uniform] modulus: u64) -> u32 {
    (u64::from(a) * u64::from(b) % modulus) as u32
}

/// The greatest value, how often it occurs, and how many values there are.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Peak {
    pub value: i64,
    pub times: u64,
    pub of: u64,
}

#[reduce(|value: i16| Peak { value: value.into(), times: 1, of: 1 })]
pub fn peak(a: Peak, b: Peak) -> Peak {
    assert!(a.of > 0 && b.of > 0, "every partial result comes from elements");
    let value = a.value.max(b.value);
    let times = |own: Peak| if own.value == value { own.times } else { 0 };
    Peak { value, times: times(a) + times(b), of: a.of + b.of }
}
