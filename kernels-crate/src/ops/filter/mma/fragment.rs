//! Moves `u8` pixels between shared memory and MMA fragments, one fragment for each channel.
//!
//! In a tile of 16x16 pixels, lane `4 * g + q` holds pixels `4q..4q + 4` of rows `g` and `g + 8`. The host permutes the
//! horizontal band matrix to match. The lane's first two pixels are its *left* pair, and the others its *right* pair.

use crate::simt::{self, Global, Shared, WARP, multiply_f16x2, pack_f16x2, permute};

/// One channel of a tile after the horizontal pass, as pairs of `f16`: `[left or right pair][row g or g + 8]`.
pub type FilteredTile = [[u32; 2]; 2];
/// One channel of a tile's accumulators: `[left or right pair][2 * (row g or g + 8) + pixel of the pair]`.
pub type TileSums = [[f32; 4]; 2];

/// This lane's row `g` and its first pixel `4q`. `g` is `groupID` in the PTX ISA.
#[inline(always)]
pub fn place() -> (i32, i32) {
    let lane = simt::thread_index() % WARP as u32;
    ((lane / 4) as i32, (lane % 4 * 4) as i32)
}

/// This lane's A fragment of the `index`th 16x16 block of weights. The host stores blocks in fragment order.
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

/// Loads four interleaved pixels, and splits them into a B fragment for each channel. With `WEIGHTED`, the colours are
/// premultiplied by alpha.
///
/// A byte in the low half of an `f16` is the subnormal `byte * 2^-24`, so byte permutes (`prmt`) do all the conversion. `shift`
/// undoes the row's misalignment, and comes from `tile::shift`.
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

/// Rounds the horizontal sums of the upper or the lower `half` of a tile's rows to `f16`, into `filtered`.
#[inline(always)]
pub fn round(sums: [f32; 4], half: usize, filtered: &mut FilteredTile) {
    filtered[0][half] = pack_f16x2(sums[0], sums[1]);
    filtered[1][half] = pack_f16x2(sums[2], sums[3]);
}

/// From 1024 to 2047 the spacing of `f16` is 1. Converting `BIAS + level` to `f16` therefore rounds it, and leaves the level in
/// the low byte.
pub const BIAS: f32 = 1024.0;

/// Turns sums into levels plus [`BIAS`]. With `WEIGHTED`, it first divides the colours by alpha.
#[inline(always)]
pub fn bias<const C: usize, const WEIGHTED: bool>(sums: &mut [TileSums; C]) {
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

/// Interleaves this lane's pixels, given as levels plus [`BIAS`], and writes them at `to` and eight rows further down.
///
/// # Safety
///
/// `to` is this lane's address in an output buffer that no thread is reading.
#[inline(always)]
pub unsafe fn store<const C: usize>(to: Shared<u8>, pitch: i32, levels: &[TileSums; C]) {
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
