//! Samples as unsigned integers that sort as they do, so that one piece of code serves every type of a size.

#[cfg(host)]
use crate::spec::number::DType;

/// Two values in order.
pub trait Ordered: Copy {
    fn least(self, other: Self) -> Self;
    fn greatest(self, other: Self) -> Self;

    /// The least and the greatest, where both are needed.
    #[inline(always)]
    fn sorted(self, other: Self) -> [Self; 2] {
        [self.least(other), self.greatest(other)]
    }
}

/// The bits of a sample, or its key. Those of 32 and 64 bits belong to floats, and NaN has the greatest key.
pub trait Key: Ordered + Default + Ord + Send + Sync + 'static {
    const BITS: usize = 8 * size_of::<Self>();
    const IS_FLOAT: bool = Self::BITS >= 32;
    const MAX: Self;

    /// The key of these bits. `flip` is from [`flip`].
    fn encode(self, flip: u64) -> Self;
    /// The bits with this key.
    fn decode(self, flip: u64) -> Self;
    fn to_word(self) -> u64;
    fn from_word(word: u64) -> Self;
}

/// The bits to flip in each key of `dtype`. If the order is reversed, the least sample has the greatest key.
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
