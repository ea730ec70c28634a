//! The element types of arrays, and conversion and comparison of one element.

use super::boolean::Bool;
use crate::float16::{bf16, f16, narrow, widen};

/// An element type, as a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u32)]
#[non_exhaustive]
pub enum DType {
    /// `u8`
    U8,
    /// `u16`
    U16,
    /// `i32`
    I32,
    /// `u32`
    U32,
    /// `i64`
    I64,
    /// `f16`
    F16,
    /// `f32`
    F32,
    /// `f64`
    F64,
    /// `i16`
    I16,
    /// `bool`, whose elements are [`Bool`]s
    Bool,
    /// `i8`
    I8,
    /// `u64`
    U64,
    /// `bf16`, or bfloat16: the high half of an `f32`
    BF16,
}

impl DType {
    /// The bytes of one element.
    pub const fn size(self) -> usize {
        match self {
            Self::Bool | Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 | Self::F16 | Self::BF16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// Whether it is `f16`, `bf16`, `f32` or `f64`.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::BF16 | Self::F32 | Self::F64)
    }

    /// An integer type of `size` bytes. Copies move elements of any type as the integer of their size.
    #[cfg(host)]
    pub(crate) const fn integer_of(size: usize) -> Self {
        [Self::U8, Self::U16, Self::U32, Self::I64][size.ilog2() as usize]
    }

    /// Whether it has no negative values. `bool` has none.
    pub(crate) const fn is_unsigned(self) -> bool {
        matches!(self, Self::Bool | Self::U8 | Self::U16 | Self::U32 | Self::U64)
    }

    /// Whether it is `i64` or `u64`, whose values no float type holds.
    #[cfg(host)]
    pub(crate) const fn is_wide_integer(self) -> bool {
        matches!(self, Self::I64 | Self::U64)
    }

    /// Whether `f32` holds each of its values exactly.
    #[cfg(host)]
    pub(crate) const fn fits_f32(self) -> bool {
        self.size() <= 2 || matches!(self, Self::F32)
    }
}

/// Evaluates `$body` with `$name` as the Rust type of `$dtype`. Generic loops are thus compiled once, in this crate,
/// and not in every crate that calls them.
macro_rules! with_type {
    ($dtype:expr, $name:ident => $body:expr) => {
        with_type!(@ $dtype, $name, $body, Bool $crate::spec::boolean::Bool, U8 u8, I8 i8, U16 u16, I16 i16, I32 i32, U32 u32,
            I64 i64, U64 u64, F16 $crate::float16::f16, BF16 $crate::float16::bf16, F32 f32, F64 f64)
    };
    (@ $dtype:expr, $name:ident, $body:expr, $($tag:ident $concrete:ty),*) => {
        match $dtype {$(
            $crate::spec::number::DType::$tag => {
                type $name = $concrete;
                $body
            }
        )*}
    };
}
pub(crate) use with_type;

/// An element of any type, held without loss. Conversions pass through it, and inlining removes it.
#[derive(Clone, Copy)]
pub enum AnyNumber {
    Integer(i64),
    /// Only a `u64` gives this.
    Unsigned(u64),
    Single(f32),
    Double(f64),
}

impl AnyNumber {
    /// The nearest `f64`.
    #[inline(always)]
    pub fn to_f64(self) -> f64 {
        match self {
            AnyNumber::Integer(value) => value as f64,
            AnyNumber::Unsigned(value) => value as f64,
            AnyNumber::Single(value) => f64::from(value),
            AnyNumber::Double(value) => value,
        }
    }
}

/// An element of an array.
pub trait Number: Copy + Send + Sync + 'static {
    const TYPE: DType;
    const ZERO: Self;
    /// An integer of the same size that sorts as the elements do. It is signed for floats, signed integers and `u64`.
    type Key: Copy + Ord + Into<i64>;

    fn to_value(self) -> AnyNumber;
    /// Converts `value`. Without `saturate`, integers wrap and fractions are truncated, as in NumPy's `astype`. With
    /// `saturate`, an integer type takes its nearest value. NaN becomes the integer 0. Any value but 0 is true.
    fn from_value(value: AnyNumber, saturate: bool) -> Self;
    /// The sort key, in descending order if `LEAST`. NaN has the greatest key in either order, and 0 ties with -0.
    fn key<const LEAST: bool>(self) -> Self::Key;
    /// The element whose `key::<false>` is in the low bits of `word`.
    #[cfg(host)]
    fn from_key(word: u64) -> Self;
    /// The element's bits, in the low bits of a word.
    fn to_word(self) -> u64;
    fn from_word(word: u64) -> Self;
}

/// Rounds to the nearest integer, with ties to even, by adding and subtracting a large constant. `core` has no `round`.
macro_rules! round {
    ($value:expr, $float:ty) => {{
        const WHOLE: $float = 1.0 / <$float>::EPSILON;
        if $value.abs() < WHOLE { ($value.abs() + WHOLE - WHOLE).copysign($value) } else { $value }
    }};
}

/// Each row gives the type, its tag, its variant of [`AnyNumber`], its key, and the bits in which the key differs from it.
macro_rules! integers {
    ($($ty:ty: $tag:ident, $variant:ident, key $key:ty, $flipped:expr;)*) => {$(
        impl Number for $ty {
            const TYPE: DType = DType::$tag;
            const ZERO: Self = 0;
            type Key = $key;

            #[inline(always)]
            fn to_value(self) -> AnyNumber {
                AnyNumber::$variant(self.into())
            }

            #[inline(always)]
            fn from_value(value: AnyNumber, saturate: bool) -> Self {
                const GREATEST_I64: i64 = if <$ty>::BITS == 64 { i64::MAX } else { <$ty>::MAX as i64 };
                match (value, saturate) {
                    (AnyNumber::Integer(value), false) => value as Self,
                    (AnyNumber::Integer(value), true) => value.clamp(Self::MIN as i64, GREATEST_I64) as Self,
                    (AnyNumber::Unsigned(value), false) => value as Self,
                    (AnyNumber::Unsigned(value), true) => value.min(Self::MAX as u64) as Self,
                    (AnyNumber::Single(value), false) => value as Self,
                    (AnyNumber::Single(value), true) => round!(value, f32) as Self,
                    (AnyNumber::Double(value), false) => value as Self,
                    (AnyNumber::Double(value), true) => round!(value, f64) as Self,
                }
            }

            #[inline(always)]
            fn key<const LEAST: bool>(self) -> $key {
                let key = self as $key ^ $flipped;
                if LEAST { !key } else { key }
            }

            #[cfg(host)]
            #[inline(always)]
            fn from_key(word: u64) -> Self {
                (word as $key ^ $flipped) as Self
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

integers! {
    u8: U8, Integer, key u8, 0;
    i8: I8, Integer, key i8, 0;
    u16: U16, Integer, key u16, 0;
    i16: I16, Integer, key i16, 0;
    i32: I32, Integer, key i32, 0;
    u32: U32, Integer, key u32, 0;
    i64: I64, Integer, key i64, 0;
    u64: U64, Unsigned, key i64, i64::MIN;
}

impl Number for Bool {
    const TYPE: DType = DType::Bool;
    const ZERO: Self = Self::FALSE;
    type Key = u8;

    #[inline(always)]
    fn to_value(self) -> AnyNumber {
        AnyNumber::Integer(self.get().into())
    }

    #[inline(always)]
    fn from_value(value: AnyNumber, _saturate: bool) -> Self {
        Self::new(match value {
            AnyNumber::Integer(value) => value != 0,
            AnyNumber::Unsigned(value) => value != 0,
            AnyNumber::Single(value) => value != 0.0,
            AnyNumber::Double(value) => value != 0.0,
        })
    }

    #[inline(always)]
    fn key<const LEAST: bool>(self) -> u8 {
        u8::from(self.get()).key::<LEAST>()
    }

    #[cfg(host)]
    #[inline(always)]
    fn from_key(word: u64) -> Self {
        Self::from_word(word)
    }

    /// 0 or 1, whichever byte is stored.
    #[inline(always)]
    fn to_word(self) -> u64 {
        self.get().into()
    }

    #[inline(always)]
    fn from_word(word: u64) -> Self {
        Self::new(word as u8 != 0)
    }
}

/// A `bf16` is the high half of an `f32`.
#[inline(always)]
pub fn widen_bf16(value: bf16) -> f32 {
    f32::from_bits(u32::from(value.to_bits()) << 16)
}

/// The nearest `bf16`, with ties to even.
#[inline(always)]
pub fn narrow_bf16(value: f32) -> bf16 {
    /// What a GPU's own conversion gives.
    const QUIET_NAN: u32 = 0x7fff;
    let bits = value.to_bits();
    let rounded = bits.wrapping_add(0x7fff + (bits >> 16 & 1)) >> 16;
    bf16::from_bits(if value.is_nan() { QUIET_NAN } else { rounded } as u16)
}

macro_rules! floats {
    ($($ty:ty: $tag:ident, bits $bits:ty, key $key:ty, in $wide:ty as $variant:ident, $widen:expr, $narrow:expr;)*) => {$(
        impl Number for $ty {
            const TYPE: DType = DType::$tag;
            const ZERO: Self = <$ty>::from_bits(0);
            type Key = $key;

            #[inline(always)]
            fn to_value(self) -> AnyNumber {
                AnyNumber::$variant($widen(self))
            }

            #[inline(always)]
            fn from_value(value: AnyNumber, _saturate: bool) -> Self {
                $narrow(match value {
                    AnyNumber::Integer(value) => value as $wide,
                    AnyNumber::Unsigned(value) => value as $wide,
                    AnyNumber::Single(value) => value as $wide,
                    AnyNumber::Double(value) => value as $wide,
                })
            }

            #[inline(always)]
            fn key<const LEAST: bool>(self) -> $key {
                let bits = self.to_bits() as $key;
                let magnitude = bits & <$key>::MAX;
                let key = if (bits < 0) == LEAST { magnitude } else { -magnitude };
                if magnitude > <$ty>::INFINITY.to_bits() as $key { <$key>::MAX } else { key }
            }

            #[cfg(host)]
            #[inline(always)]
            fn from_key(word: u64) -> Self {
                let key = word as $key;
                <$ty>::from_bits((key.wrapping_abs() | key & <$key>::MIN) as $bits)
            }

            #[inline(always)]
            fn to_word(self) -> u64 {
                self.to_bits().into()
            }

            #[inline(always)]
            fn from_word(word: u64) -> Self {
                <$ty>::from_bits(word as $bits)
            }
        }
    )*};
}

floats! {
    f16: F16, bits u16, key i16, in f32 as Single, widen, narrow;
    bf16: BF16, bits u16, key i16, in f32 as Single, widen_bf16, narrow_bf16;
    f32: F32, bits u32, key i32, in f32 as Single, core::convert::identity, core::convert::identity;
    f64: F64, bits u64, key i64, in f64 as Double, core::convert::identity, core::convert::identity;
}
