//! What the host and the kernels that count digits must agree on.

use crate::spec::number::Number;

/// The bits that one pass decides.
pub const DIGIT_BITS: u32 = 11;
pub const DIGITS: usize = 1 << DIGIT_BITS;
/// A count for each digit after each of two prefixes, and one of NaNs.
pub const COUNTS: usize = 2 * DIGITS + 1;

/// Unsigned bits, as many as the element has, that sort as the elements do.
#[inline(always)]
pub fn rank<T: Number>(element: T) -> u64 {
    let key: i64 = element.key::<false>().into();
    (key as u64 ^ bias::<T>()) & u64::MAX >> (64 - 8 * size_of::<T>())
}

#[cfg(host)]
pub fn from_rank<T: Number>(rank: u64) -> T {
    T::from_key(rank ^ bias::<T>())
}

#[inline(always)]
fn bias<T: Number>() -> u64 {
    if T::TYPE.is_unsigned() { 0 } else { 1 << (8 * size_of::<T>() - 1) }
}

/// Which elements a pass counts, and by which bits of their ranks.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Sieve {
    /// The high bits that are decided, and the values of those that are counted.
    pub decided: u64,
    pub prefixes: [u64; 2],
    /// The place of the digit's lowest bit.
    pub shift: u32,
}

impl Sieve {
    /// Which count `element` adds to, if any. Of two equal prefixes, the first gets all.
    #[inline(always)]
    pub fn count_of<T: Number>(&self, element: T) -> Option<u32> {
        let rank = rank(element);
        // Narrow elements need only 32-bit arithmetic.
        let low = |word: u64| if size_of::<T>() == 8 { word } else { u64::from(word as u32) };
        let has = |prefix: u64| rank & self.decided == low(prefix);
        let digit = (rank >> self.shift) as u32 % DIGITS as u32;
        if T::TYPE.is_float() && rank == u64::MAX >> (64 - 8 * size_of::<T>()) {
            return Some(2 * DIGITS as u32);
        }
        let (first, second) = (has(self.prefixes[0]), has(self.prefixes[1]));
        (first | second).then_some(if first { digit } else { DIGITS as u32 + digit })
    }
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct DigitsArgs {
    pub len: u64,
    pub sieve: Sieve,
}

kernel_table! {
    /// Adds the elements of `x` to `counts`, each of which is a `u64`.
    DigitsCall(x, counts; DigitsArgs) {
        /// By element type.
        COUNT_DIGITS: DType = radix_histogram, for "sm_75" {
            radix_histogram_u8(U8) radix_histogram_u16(U16) radix_histogram_i16(I16)
            radix_histogram_i32(I32) radix_histogram_u32(U32) radix_histogram_i64(I64)
            radix_histogram_f16(F16) radix_histogram_f32(F32) radix_histogram_f64(F64)
        }
    }
}
