//! Random numbers.
#![forbid(unsafe_code)]

use ironwarp_kernel::{Random, map, rand_core::Rng};

#[map]
pub fn philox_block([seed, block, stream]: [u64; 3]) -> [u32; 4] {
    let mut random = Random::new(seed, stream).at_block(block);
    [(); 4].map(|()| random.next_u32())
}

/// The ranges are small, signed, and so large that a quarter of the draws are rejected.
#[map]
pub fn draws(#[index] i: u64, #[uniform] seed: u64) -> ([f64; 6], [i64; 4]) {
    let mut random = Random::new(seed, i);
    let [first, second] = random.normal_pair_f32();
    let floats = [
        random.f32().into(),
        random.f64(),
        first.into(),
        second.into(),
        random.normal_f32().into(),
        random.normal_f64(),
    ];
    let integers = [
        random.range(1..=6_u8).into(),
        random.range(-3..3_i64),
        random.range(..3_u32 << 30).into(),
        random.range(-1 << 62..),
    ];
    (floats, integers)
}
