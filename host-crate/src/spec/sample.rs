//! The sample types of images, and the floating-point types in which filters accumulate them.

use crate::float16::{f16, narrow, widen};
use core::ops::{Add, Div, Mul, Sub};

/// `f32` or `f64`.
pub trait Real:
    Copy
    + PartialOrd
    + Send
    + Sync
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + 'static
{
    const ZERO: Self;
    fn from_f64(value: f64) -> Self;
    fn from_f32(value: f32) -> Self;
    fn to_f64(self) -> f64;
    fn to_f32(self) -> f32;
    /// Converts the value of an unsigned integer sample.
    fn from_level(level: u32) -> Self;
    /// The nearest integer from 0 to `top`, with ties to even. NaN becomes 0.
    fn to_level(self, top: u32) -> u32;
}

macro_rules! reals {
    ($($ty:ty: $bits:ty;)*) => {$(
        impl Real for $ty {
            const ZERO: Self = 0.0;

            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn from_f32(value: f32) -> Self {
                value as Self
            }

            #[inline(always)]
            fn to_f64(self) -> f64 {
                self as f64
            }

            #[inline(always)]
            fn to_f32(self) -> f32 {
                self as f32
            }

            // From 1 / EPSILON on, a float's low mantissa bits count in ones. This conversion is therefore an OR and a
            // subtraction, which have several times the throughput of a GPU's `cvt`.
            #[inline(always)]
            fn from_level(level: u32) -> Self {
                Self::from_bits((1.0 / Self::EPSILON).to_bits() | level as $bits) - 1.0 / Self::EPSILON
            }

            #[inline(always)]
            fn to_level(self, top: u32) -> u32 {
                let above_zero = if self > 0.0 { self } else { 0.0 };
                // The integer is clamped, and not the float, because ptxas 13.0 miscompiles a byte store of a float's
                // bits.
                ((above_zero + 1.0 / Self::EPSILON).to_bits() - (1.0 / Self::EPSILON).to_bits()).min(top.into()) as u32
            }
        }
    )*};
}

reals! {
    f32: u32;
    f64: u64;
}

/// One channel of one pixel.
pub trait Level: Copy + Send + Sync + 'static {
    /// The greatest value, or `None` for floats.
    const TOP: Option<u32>;
    fn to_real<A: Real>(self) -> A;
    fn from_real<A: Real>(value: A) -> Self;
}

macro_rules! levels {
    ($($ty:ty: $top:expr, |$sample:ident| $to:expr, |$real:ident| $from:expr;)*) => {$(
        impl Level for $ty {
            const TOP: Option<u32> = $top;

            #[inline(always)]
            fn to_real<A: Real>(self) -> A {
                let $sample = self;
                $to
            }

            #[inline(always)]
            fn from_real<A: Real>($real: A) -> Self {
                $from
            }
        }
    )*};
}

levels! {
    u8: Some(0xff), |sample| A::from_level(sample.into()), |real| real.to_level(0xff) as u8;
    u16: Some(0xffff), |sample| A::from_level(sample.into()), |real| real.to_level(0xffff) as u16;
    i16: Some(0x7fff), |sample| A::from_level((sample as u16 ^ 0x8000).into()) - A::from_level(0x8000), |real| signed(real);
    f16: None, |sample| A::from_f32(widen(sample)), |real| narrow(real.to_f32());
    f32: None, |sample| A::from_f32(sample), |real| real.to_f32();
    f64: None, |sample| A::from_f64(sample), |real| real.to_f64();
}

/// The nearest `i16`. NaN becomes 0.
#[inline(always)]
fn signed<A: Real>(real: A) -> i16 {
    let number = if real.partial_cmp(&A::ZERO).is_some() { real } else { A::ZERO };
    ((number + A::from_level(0x8000)).to_level(0xffff) as u16 ^ 0x8000) as i16
}

/// Premultiplies a colour by its alpha. A fully transparent pixel gives 0, even if its colour is NaN.
#[inline(always)]
pub fn weigh<A: Real>(colour: A, alpha: A) -> A {
    if alpha == A::ZERO { A::ZERO } else { colour * alpha }
}

/// Divides a filtered, premultiplied colour by `alpha`, which is first saturated as an output of type `T` would be.
#[inline(always)]
pub fn unweigh<T: Level, A: Real>(weighted: A, alpha: A) -> A {
    let (visible, alpha) = match T::TOP.map(A::from_level) {
        Some(top) => (alpha > A::ZERO, if alpha < top { alpha } else { top }),
        None => (alpha != A::ZERO, alpha),
    };
    if visible { weighted / alpha } else { A::ZERO }
}
