//! The types that operations accept. The traits are sealed.

use crate::{
    float16::f16,
    spec::{
        number::{DType, Number},
        sample::Level,
    },
};
use bytemuck::Pod;
use std::fmt::{self, Debug};

/// An element of an array: `f16`, `f32`, `f64`, `u8`, `u16`, `i16`, `i32`, `u32` or `i64`.
pub trait Element: Pod + Debug + PartialOrd + Number {
    /// The type of a sum or dot product: `f64` for floats, `u64` for unsigned and `i64` for signed integers.
    type Sum: Pod + Debug + PartialOrd + Send + Sync;
}

macro_rules! elements {
    ($($ty:ty => $sum:ty),*) => {$(
        impl Element for $ty {
            type Sum = $sum;
        }
    )*};
}
elements!(u8 => u64, u16 => u64, u32 => u64, i16 => i64, i32 => i64, i64 => i64, f16 => f64, f32 => f64, f64 => f64);

/// A sample of an image: `u8`, `u16`, `f32` or `f64`.
pub trait Sample: Element + Level {}
impl Sample for u8 {}
impl Sample for u16 {}
impl Sample for f32 {}
impl Sample for f64 {}

/// An element of which a histogram can be taken: `u8` or `u16`.
pub trait Bin: Element {
    /// How many values the type has.
    const BINS: usize;
}

impl Bin for u8 {
    const BINS: usize = 1 << 8;
}

impl Bin for u16 {
    const BINS: usize = 1 << 16;
}

/// As Rust spells it: `u8`, `f32` and so on.
impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::U8 => "u8",
            Self::U16 => "u16",
            Self::I16 => "i16",
            Self::I32 => "i32",
            Self::U32 => "u32",
            Self::I64 => "i64",
            Self::F16 => "f16",
            Self::F32 => "f32",
            Self::F64 => "f64",
        })
    }
}
