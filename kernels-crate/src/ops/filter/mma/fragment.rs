//! Moves pixels between shared memory and the registers of `mma`.
//!
//! In a tile of 16 by 16 pixels, lane `4 * g + q` holds pixels `4 * q ..` to `4 * q + 3` of rows
//! `g` and `g + 8`. The host orders the horizontal weights to match.

use crate::simt::{self, Global, Shared, WARP, multiply_f16x2, pack_f16x2, permute};

/// One channel of a tile after the horizontal pass, as `f16`: `[left or right pixels][upper or lower rows]`.
pub type Filtered = [[u32; 2]; 2];
/// One channel of a tile's sums: `[left or right pixels][2 * lower row + second pixel]`.
pub type Sums = [[f32; 4]; 2];

/// This lane's row within eight, and its first pixel within sixteen.
#[inline(always)]
pub fn place() -> (i32, i32) {
    let lane = simt::thread_index() % WARP as u32;
    ((lane / 4) as i32, (lane % 4 * 4) as i32)
}

/// This lane's part of the `index`th 16 by 16 block of weights.
///
/// # Safety
///
/// There is such a block.
#[inline(always)]
pub unsafe fn weights(weights: Global<u8>, index: usize) -> [u32; 4] {
    weights.cast::<[u32; 4]>().at(index * WARP + simt::thread_index() as usize % WARP).read()
}

/// Weighted alpha comes out of both passes multiplied by this, which keeps a faint alpha from underflowing.
const ALPHA_SCALE: f32 = 32768.0;

/// The four pixels at `from` as `f16` operands, channel by channel. A byte in the low half of an
/// `f16` is the subnormal `byte * 2^-24`, so this takes no conversion. `shift` is the row's, from `tile::shift`.
///
/// # Safety
///
/// `from` is aligned to a word, or to 16 bytes for four channels, and the stage has a spare word after the pixels.
#[inline(always)]
pub unsafe fn load<const C: usize, const WEIGHTED: bool>(from: Shared<u8>, shift: u32) -> [[u32; 2]; C] {
    let mut words = [0_u32; 4];
    if C == 4 {
        words = from.cast::<[u32; 4]>().read();
    } else {
        for i in 0..C + 1 {
            words[i] = from.cast::<u32>().at(i as i32).read();
        }
        for i in 0..C {
            words[i] = permute(words[i], words[i + 1], shift);
        }
    }
    let (even, odd) = (|word: u32| word & 0x00ff_00ff, |word: u32| permute(word, 0, 0x4341));
    let [a, b, c, d] = words;
    let planes: [[u32; 2]; 4] = match C {
        1 => [[permute(a, 0, 0x4140), permute(a, 0, 0x4342)]; 4],
        2 => [[even(a), even(b)], [odd(a), odd(b)], [0; 2], [0; 2]],
        3 => {
            let (left, right) = (permute(a, b, 0x4310), permute(b, c, 0x6532));
            let blue = permute(permute(a, b, 0x0052), c, 0x7140);
            [[even(left), even(right)], [odd(left), odd(right)], [even(blue), odd(blue)], [0; 2]]
        }
        _ => {
            let (low, high) = (
                [permute(a, b, 0x5410), permute(c, d, 0x5410)],
                [permute(a, b, 0x7632), permute(c, d, 0x7632)],
            );
            [low.map(even), low.map(odd), high.map(even), high.map(odd)]
        }
    };
    let mut out = [[0; 2]; C];
    out.copy_from_slice(&planes[..C]);
    if WEIGHTED {
        for pair in 0..2 {
            // Times 2^15, the `ALPHA_SCALE`, and then 2^9.
            out[C - 1][pair] = multiply_f16x2(out[C - 1][pair], 0x7800_7800);
            let alpha = multiply_f16x2(out[C - 1][pair], 0x6000_6000);
            for channel in 0..C - 1 {
                out[channel][pair] = multiply_f16x2(out[channel][pair], alpha);
            }
        }
    }
    out
}

/// Rounds the horizontal sums of one `half` of a tile's rows into `filtered`.
#[inline(always)]
pub fn round(sums: [f32; 4], half: usize, filtered: &mut Filtered) {
    filtered[0][half] = pack_f16x2(sums[0], sums[1]);
    filtered[1][half] = pack_f16x2(sums[2], sums[3]);
}

/// From here to 2047 an `f16` counts in ones, so rounding to one leaves a level in its low byte.
pub const BIAS: f32 = 1024.0;

/// Turns sums into levels plus [`BIAS`].
#[inline(always)]
pub fn bias<const C: usize, const WEIGHTED: bool>(sums: &mut [Sums; C]) {
    for side in 0..2 {
        for i in 0..4 {
            if WEIGHTED {
                let alpha = sums[C - 1][side][i];
                let scale = if alpha > 0.0 { simt::reciprocal(alpha) * ALPHA_SCALE } else { 0.0 };
                for channel in 0..C - 1 {
                    sums[channel][side][i] =
                        simt::fma_f32(sums[channel][side][i], scale, BIAS).min(BIAS + 255.0);
                }
                sums[C - 1][side][i] = simt::fma_f32(alpha, 1.0 / ALPHA_SCALE, BIAS);
            } else {
                for channel in 0..C {
                    sums[channel][side][i] += BIAS;
                }
            }
        }
    }
}

/// Writes this lane's pixels, given as levels plus [`BIAS`], at `to` and eight rows further down.
///
/// # Safety
///
/// `to` is this lane's place in a tile of output that no thread is reading.
#[inline(always)]
pub unsafe fn store<const C: usize>(to: Shared<u8>, pitch: i32, levels: &[Sums; C]) {
    for half in 0..2 {
        let level = |byte: usize| levels[byte % C][byte / C / 2][2 * half + byte / C % 2];
        let pair = |byte: usize| pack_f16x2(level(byte), level(byte + 1));
        let mut words = [0_u32; 4];
        for i in 0..C {
            words[i] = permute(pair(4 * i), pair(4 * i + 2), 0x6420);
        }
        let to = to.at(8 * half as i32 * pitch);
        match C {
            4 => to.cast::<[u32; 4]>().write(words),
            2 => to.cast::<[u32; 2]>().write([words[0], words[1]]),
            _ => (0..C).for_each(|i| to.cast::<u32>().at(i as i32).write(words[i])),
        }
    }
}
