//! The operations on vectors of `u16` that pulp has for single instruction sets alone.

use bytemuck::cast;
use pulp::{
    Scalar, Simd,
    x86::{V3, V4},
};

pub trait SimdWords: Simd {
    /// As many bytes as a vector has lanes.
    type Bytes: Copy;
    /// `128 * (a + b)`.
    fn mean_of_bytes(self, a: Self::Bytes, b: Self::Bytes) -> Self::u16s;
    /// Rounded up.
    fn mean(self, a: Self::u16s, b: Self::u16s) -> Self::u16s;
    /// `a * b / 65536`.
    fn high_product(self, a: Self::u16s, b: Self::u16s) -> Self::u16s;
    fn high_bytes(self, words: [Self::u16s; 2]) -> [Self::Bytes; 2];
}

impl SimdWords for Scalar {
    type Bytes = u8;

    #[inline(always)]
    fn mean_of_bytes(self, a: u8, b: u8) -> u16 {
        (u16::from(a) + u16::from(b)) << 7
    }

    #[inline(always)]
    fn mean(self, a: u16, b: u16) -> u16 {
        (u32::from(a) + u32::from(b)).div_ceil(2) as u16
    }

    #[inline(always)]
    fn high_product(self, a: u16, b: u16) -> u16 {
        ((u32::from(a) * u32::from(b)) >> 16) as u16
    }

    #[inline(always)]
    fn high_bytes(self, words: [u16; 2]) -> [u8; 2] {
        words.map(|word| (word >> 8) as u8)
    }
}

impl SimdWords for V3 {
    type Bytes = [u8; 16];

    #[inline(always)]
    fn mean_of_bytes(self, a: [u8; 16], b: [u8; 16]) -> Self::u16s {
        let (a, b) = (self.avx2._mm256_cvtepu8_epi16(cast(a)), self.avx2._mm256_cvtepu8_epi16(cast(b)));
        cast(self.avx2._mm256_slli_epi16::<7>(self.avx2._mm256_add_epi16(a, b)))
    }

    #[inline(always)]
    fn mean(self, a: Self::u16s, b: Self::u16s) -> Self::u16s {
        cast(self.avx2._mm256_avg_epu16(cast(a), cast(b)))
    }

    #[inline(always)]
    fn high_product(self, a: Self::u16s, b: Self::u16s) -> Self::u16s {
        cast(self.avx2._mm256_mulhi_epu16(cast(a), cast(b)))
    }

    #[inline(always)]
    fn high_bytes(self, [a, b]: [Self::u16s; 2]) -> [[u8; 16]; 2] {
        let (a, b) = (self.avx2._mm256_srli_epi16::<8>(cast(a)), self.avx2._mm256_srli_epi16::<8>(cast(b)));
        cast(self.avx2._mm256_permute4x64_epi64::<0b11_01_10_00>(self.avx2._mm256_packus_epi16(a, b)))
    }
}

impl SimdWords for V4 {
    type Bytes = [u8; 32];

    #[inline(always)]
    fn mean_of_bytes(self, a: [u8; 32], b: [u8; 32]) -> Self::u16s {
        let (a, b) =
            (self.avx512bw._mm512_cvtepu8_epi16(cast(a)), self.avx512bw._mm512_cvtepu8_epi16(cast(b)));
        cast(self.avx512bw._mm512_slli_epi16::<7>(self.avx512bw._mm512_add_epi16(a, b)))
    }

    #[inline(always)]
    fn mean(self, a: Self::u16s, b: Self::u16s) -> Self::u16s {
        cast(self.avx512bw._mm512_avg_epu16(cast(a), cast(b)))
    }

    #[inline(always)]
    fn high_product(self, a: Self::u16s, b: Self::u16s) -> Self::u16s {
        cast(self.avx512bw._mm512_mulhi_epu16(cast(a), cast(b)))
    }

    #[inline(always)]
    fn high_bytes(self, [a, b]: [Self::u16s; 2]) -> [[u8; 32]; 2] {
        let (a, b) =
            (self.avx512bw._mm512_srli_epi16::<8>(cast(a)), self.avx512bw._mm512_srli_epi16::<8>(cast(b)));
        [cast(self.avx512bw._mm512_cvtepi16_epi8(a)), cast(self.avx512bw._mm512_cvtepi16_epi8(b))]
    }
}
