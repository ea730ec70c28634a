//! Keys: samples mapped to unsigned integers that sort in the same order. One kernel then serves every type of one
//! size.

#[cfg(host)]
use crate::spec::number::DType;

/// A type with a minimum and a maximum.
pub trait Ordered: Copy {
    fn least(self, other: Self) -> Self;
    fn greatest(self, other: Self) -> Self;

    /// `[minimum, maximum]`. A type may override this if it finds both more cheaply than each alone.
    #[inline(always)]
    fn sorted(self, other: Self) -> [Self; 2] {
        [self.least(other), self.greatest(other)]
    }
}

/// An unsigned integer that holds a sample's bits, or its key. The 32-bit and 64-bit types stand for floats, and NaN
/// has the greatest key.
pub trait Key: Ordered + Default + Ord + Send + Sync + 'static {
    const BITS: usize = 8 * size_of::<Self>();
    const IS_FLOAT: bool = Self::BITS >= 32;
    const MAX: Self;

    /// Maps a sample's bits to its key. `flip` comes from the host's function `flip`.
    fn encode(self, flip: u64) -> Self;
    /// Maps a key back to the sample's bits.
    fn decode(self, flip: u64) -> Self;
    fn to_word(self) -> u64;
    fn from_word(word: u64) -> Self;
}

/// The mask that is XORed into each key of `dtype`: the sign bit of `i16`, and every bit if the order is reversed. A
/// reversed order gives the least sample the greatest key.
#[cfg(host)]
pub fn flip(dtype: DType, is_reversed: bool) -> u64 {
    let sign = if dtype == DType::I16 { 1 << 15 } else { 0 };
    if is_reversed { !sign } else { sign }
}

macro_rules! keys {
    ($($ty:ty: $infinity:expr;)*) => {$(
        impl Ordered for $ty {
            #[inline(always)]
            fn least(self, other: Self) -> Self {
                if self < other { self } else { other }
            }

            #[inline(always)]
            fn greatest(self, other: Self) -> Self {
                if self < other { other } else { self }
            }
        }

        impl Key for $ty {
            const MAX: Self = <$ty>::MAX;

            #[inline(always)]
            fn encode(self, flip: u64) -> Self {
                const SIGN: $ty = !(<$ty>::MAX >> 1);
                let Some(infinity): Option<Self> = $infinity else { return self ^ flip as Self };
                let ordered = self ^ if self & SIGN == 0 { SIGN } else { Self::MAX };
                if self & !SIGN > infinity { Self::MAX } else { ordered ^ flip as Self }
            }

            #[inline(always)]
            fn decode(self, flip: u64) -> Self {
                const SIGN: $ty = !(<$ty>::MAX >> 1);
                let ordered = self ^ flip as Self;
                if Self::IS_FLOAT { ordered ^ if ordered & SIGN == 0 { Self::MAX } else { SIGN } } else { ordered }
            }

            #[inline(always)]
            fn to_word(self) -> u64 {
                self as u64
            }

            #[inline(always)]
            fn from_word(word: u64) -> Self {
                word as Self
            }
        }
    )*};
}

keys! {
    u8: None;
    u16: None;
    u32: Some(f32::INFINITY.to_bits());
    u64: Some(f64::INFINITY.to_bits());
}
