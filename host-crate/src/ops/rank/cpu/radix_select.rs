//! Any rank of any window, by radix selection on bit planes. The kernels' `radix_select.rs` explains the algorithm.
//! Here the 32 outputs of a patch are SIMD lanes.

use super::tile::HaloTileLayout;
use crate::ops::rank::{
    masks::WindowMask,
    spec::{
        args::{PATCH_HEIGHT, PATCH_WIDTH},
        key::Key,
    },
};
use std::array;

type OutputLanes = [u32; 32];

/// The bit planes of one channel of a tile, indexed as `[patch][bit]` with the most significant bit first.
pub struct BitPlanes<'a> {
    words: &'a mut [u32],
    /// The number of patches along z, y and x.
    patches: [usize; 3],
}

impl<'a> BitPlanes<'a> {
    /// The number of source patches for a tile whose windows have this `span`.
    pub fn patches(layout: &HaloTileLayout, span: [usize; 3]) -> [usize; 3] {
        [0, 1, 2]
            .map(|axis| layout.outputs[axis].div_ceil([1, PATCH_HEIGHT, PATCH_WIDTH][axis]) + span[axis] - 1)
    }

    /// Transposes one channel of `keys` into `words`. Bits for positions beyond the tile are garbage, but are in no
    /// output's window.
    #[inline(always)]
    pub fn slice<K: Key>(
        words: &'a mut [u32],
        patches: [usize; 3],
        keys: &[K],
        layout: &HaloTileLayout,
        channel: usize,
    ) -> Self {
        let [_, down, across] = patches;
        for (index, words) in words.chunks_exact_mut(K::BITS).enumerate() {
            let corner =
                [index / (down * across), index / across % down * PATCH_HEIGHT, index % across * PATCH_WIDTH];
            let first = layout.offset(corner) + channel;
            let mut patch = [K::default(); 32];
            for (i, key) in patch.iter_mut().enumerate() {
                *key =
                    keys[(first + layout.offset([0, i / PATCH_WIDTH, i % PATCH_WIDTH])).min(keys.len() - 1)];
            }
            for (byte, words) in words.chunks_exact_mut(8).enumerate() {
                let bytes: [u8; 32] =
                    array::from_fn(|i| (patch[i].to_word() >> (K::BITS - 8 - 8 * byte)) as u8);
                for (plane, word) in words.iter_mut().enumerate() {
                    *word = gather_bit(bytemuck::cast(bytes), 7 - plane);
                }
            }
        }
        Self { words, patches }
    }

    /// For each output of the patch at `[z, y, x]`, the key that `above` others sort after. `candidates` is scratch, as
    /// long as `window`.
    #[inline(always)]
    pub fn select<K: Key>(
        &self,
        patch: [usize; 3],
        window: &[WindowMask],
        above: usize,
        candidates: &mut [OutputLanes],
    ) -> [K; 32] {
        let [_, down, across] = self.patches;
        let first = |[z, y, x]: [usize; 3]| ((z * down + y) * across + x) * K::BITS;
        let planes = &self.words[first(patch)..];
        for (candidates, word) in candidates.iter_mut().zip(window) {
            *candidates = word.masks;
        }
        let (mut keys, mut above) = ([K::default(); 32], [above as u32; 32]);
        // All ones in the lanes whose previous key bit was 0. XORing a plane with this selects the surviving
        // candidates.
        let mut others: OutputLanes = [0; 32];
        for plane in 0..K::BITS {
            let mut counts: OutputLanes = [0; 32];
            for (candidates, word) in candidates.iter_mut().zip(window) {
                let at = first(word.place) + plane;
                let (last, next) = (if plane == 0 { u32::MAX } else { planes[at - 1] }, planes[at]);
                for lane in 0..32 {
                    candidates[lane] &= last ^ others[lane];
                    counts[lane] += (candidates[lane] & next).count_ones();
                }
            }
            for lane in 0..32 {
                let is_set = above[lane] < counts[lane];
                others[lane] = if is_set { 0 } else { u32::MAX };
                above[lane] -= counts[lane] & others[lane];
                keys[lane] = K::from_word(keys[lane].to_word() << 1 | u64::from(is_set));
            }
        }
        keys
    }
}

/// Bit `bit` of each of 32 bytes, as one word. Each multiplication gathers eight such bits in the product's top byte.
#[inline(always)]
fn gather_bit(bytes: [u64; 4], bit: usize) -> u32 {
    let eight = |i: usize| {
        ((u64::from_le(bytes[i]) >> bit & 0x0101_0101_0101_0101).wrapping_mul(0x0102_0408_1020_4080) >> 56)
            as u32
    };
    eight(0) | eight(1) << 8 | eight(2) << 16 | eight(3) << 24
}
