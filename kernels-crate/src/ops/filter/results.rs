//! Converts `f32` sums to the result type, which is a launch argument, and stores them four adjacent samples at a time.

use super::spec::args::ResultFormat;
use crate::{
    simt::{self, Global},
    spec::number::DType,
};

/// A *quad*: the sums of four adjacent samples.
pub type SumQuad = [f32; 4];

/// The destination of a store: `skipped` samples after `start`. `skipped` is a constant, and becomes the store's immediate offset.
#[derive(Clone, Copy)]
pub struct StoreAddress {
    pub start: Global<u8>,
    skipped: usize,
    /// The samples from `start` to the end of the row. It is 0 or less where nothing may be stored.
    pub room: i32,
}

impl StoreAddress {
    #[inline(always)]
    pub fn new(start: Global<u8>, room: i32) -> Self {
        simt::keep(start.address());
        Self { start, skipped: 0, room }
    }

    /// The address a constant number of `samples` to the right.
    #[inline(always)]
    pub fn further(self, samples: usize) -> Self {
        Self { skipped: self.skipped + samples, ..self }
    }
}

/// `sums` times the launch's scale.
#[inline(always)]
pub fn scaled(results: &ResultFormat, sums: SumQuad) -> SumQuad {
    sums.map(|sum| simt::scale_f32(sum, results.scale))
}

/// Stores a constant `count` of quads, which `quad` supplies with their addresses. Only sums of floats `may_be_nan`.
///
/// # Safety
///
/// Each address has the room that it claims, and lies a multiple of four samples into its row.
#[inline(always)]
pub unsafe fn store(
    results: &ResultFormat,
    may_be_nan: bool,
    count: usize,
    quad: impl Fn(usize) -> (SumQuad, StoreAddress),
) {
    let levels = |sums: SumQuad| sums.map(simt::round_to_i32);
    // Times 2^-149, a sum becomes a subnormal whose bits are the rounded level. A negative sum has the sign bit set, and
    // saturates to 0 when packed. The multiplication has a higher throughput than `cvt`.
    let unsigned = |sums: SumQuad| {
        if may_be_nan { levels(sums) } else { sums.map(|sum| (sum * f32::from_bits(1)).to_bits() as i32) }
    };
    match results.dtype {
        DType::F32 => put::<u32, 4>(results, count, quad, |sums| sums.map(f32::to_bits)),
        DType::U16 => put::<u16, 2>(results, count, quad, |sums| in_pairs(unsigned(sums), simt::pack_u16)),
        DType::I16 => put::<u16, 2>(results, count, quad, |sums| in_pairs(levels(sums), simt::pack_i16)),
        DType::F16 => put::<u16, 2>(results, count, quad, |sums| in_pairs(sums, simt::pack_f16x2)),
        _ => put::<u8, 1>(results, count, quad, |sums| [bytes(levels(sums))]),
    }
}

#[inline(always)]
fn in_pairs<T>([a, b, c, d]: [T; 4], pack: impl Fn(T, T) -> u32) -> [u32; 2] {
    [pack(a, b), pack(c, d)]
}

/// Four levels, saturated to bytes.
#[inline(always)]
pub fn bytes([a, b, c, d]: [i32; 4]) -> u32 {
    simt::pack_bytes(a, b, simt::pack_bytes(c, d, 0))
}

/// Stores vectors if the rows are aligned for them, and else single samples. `pack` makes the `WORDS` words of a quad,
/// whose samples have the size of an `S`.
///
/// # Safety
///
/// As for [`store`].
#[inline(always)]
unsafe fn put<S: SampleBits, const WORDS: usize>(
    results: &ResultFormat,
    count: usize,
    quad: impl Fn(usize) -> (SumQuad, StoreAddress),
    pack: impl Fn(SumQuad) -> [u32; WORDS],
) {
    let quads = (0..count).map(quad);
    if results.store_width >= 4 * WORDS as u32 {
        quads.for_each(|(sums, place)| at_once::<S, WORDS>(pack(sums), place));
    } else {
        quads.for_each(|(sums, place)| one_by_one::<S>(&pack(sums), place));
    }
}

/// Stores `words` as one vector, if there is room for its first sample.
///
/// # Safety
///
/// The address is aligned to the vector, and has room for all its samples or none.
#[inline(always)]
pub unsafe fn at_once<S: SampleBits, const WORDS: usize>(words: [u32; WORDS], place: StoreAddress) {
    // Computed before the test. LLVM would otherwise branch around their computation, instead of predicating the store.
    (0..WORDS).for_each(|i| simt::keep(words[i]));
    if place.room > place.skipped as i32 {
        place.start.cast::<S>().at(place.skipped).cast::<[u32; WORDS]>().write(words);
    }
}

/// Stores as many of the samples in `words` as there is room for, with a store for each.
///
/// # Safety
///
/// The address has the room that it claims.
#[inline(always)]
pub unsafe fn one_by_one<S: SampleBits>(words: &[u32], place: StoreAddress) {
    for i in 0..size_of_val(words) / size_of::<S>() {
        let byte = i * size_of::<S>();
        if ((place.skipped + i) as i32) < place.room {
            place
                .start
                .cast::<S>()
                .at(place.skipped + i)
                .write(S::low_end(words[byte / 4] >> (byte % 4 * 8)));
        }
    }
}

/// An unsigned integer of a sample's size.
pub trait SampleBits: Copy {
    fn low_end(word: u32) -> Self;
}

macro_rules! bits {
    ($($ty:ty),*) => {$(
        impl SampleBits for $ty {
            #[inline(always)]
            fn low_end(word: u32) -> Self {
                word as Self
            }
        }
    )*};
}
bits!(u8, u16, u32);
