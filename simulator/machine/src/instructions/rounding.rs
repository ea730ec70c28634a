//! Floating-point numbers of any format, as bits, and how they are rounded.

use crate::syntax::Format;
use half::{bf16, f16};
use rustc_apfloat::{
    Float, FloatConvert, Round,
    ieee::{BFloat, Double, Half, Single},
};

// MinGW's, which `mul_add` calls on Windows, do not always round correctly.
#[cfg(windows)]
pub use libm::{fma, fmaf};

#[cfg(not(windows))]
#[inline(always)]
pub fn fma(a: f64, b: f64, c: f64) -> f64 {
    a.mul_add(b, c)
}

#[cfg(not(windows))]
#[inline(always)]
pub fn fmaf(a: f32, b: f32, c: f32) -> f32 {
    a.mul_add(b, c)
}

pub const NEAREST: Round = Round::NearestTiesToEven;

/// What `.rn` and its like stand for.
pub fn mode(word: &str) -> Option<Round> {
    Some(match word {
        "rn" => NEAREST,
        "rz" => Round::TowardZero,
        "rm" => Round::TowardNegative,
        "rp" => Round::TowardPositive,
        _ => return None,
    })
}

/// Evaluates `$body`, a number of the software type `$soft` that stands for `$format`, and gives its bits.
macro_rules! in_format {
    ($format:expr, $soft:ident => $body:expr) => {
        $format.canonical(match $format {
            Format::F16 => in_format!(@ $soft = Half, $body),
            Format::Bf16 => in_format!(@ $soft = BFloat, $body),
            Format::F32 => in_format!(@ $soft = Single, $body),
            Format::F64 => in_format!(@ $soft = Double, $body),
        })
    };
    (@ $soft:ident = $ty:ty, $body:expr) => {{
        type $soft = $ty;
        $body.value.to_bits() as u64
    }};
}

#[derive(Clone, Copy)]
pub enum Operation {
    Add,
    Subtract,
    Multiply,
    Divide,
    MultiplyAdd,
}

impl Format {
    #[inline(always)]
    pub fn sign(self) -> u64 {
        1 << (self.bits() - 1)
    }

    #[inline(always)]
    pub fn infinity(self) -> u64 {
        match self {
            Self::F16 => 0x7c00,
            Self::Bf16 => 0x7f80,
            Self::F32 => 0x7f80_0000,
            Self::F64 => 0x7ff << 52,
        }
    }

    #[inline(always)]
    pub fn is_nan(self, bits: u64) -> bool {
        bits & (self.sign() - 1) > self.infinity()
    }

    /// A GPU has one NaN in each format but `f64`.
    #[inline(always)]
    pub fn canonical(self, bits: u64) -> u64 {
        if self != Self::F64 && self.is_nan(bits) { self.sign() - 1 } else { bits }
    }

    /// A subnormal number becomes zero.
    pub fn flush(self, bits: u64) -> u64 {
        if bits & self.infinity() == 0 { bits & self.sign() } else { bits }
    }

    /// The nearest number from 0 to 1, or 0 for NaN.
    pub fn saturate(self, bits: u64) -> u64 {
        let value = self.widen(bits);
        self.nearest(if value > 0.0 { value.min(1.0) } else { 0.0 })
    }

    #[inline(always)]
    pub fn widen(self, bits: u64) -> f64 {
        match self {
            Self::F16 => f16::from_bits(bits as u16).to_f32().into(),
            Self::Bf16 => bf16::from_bits(bits as u16).to_f32().into(),
            Self::F32 => f32::from_bits(bits as u32).into(),
            Self::F64 => f64::from_bits(bits),
        }
    }

    #[inline(always)]
    pub fn nearest(self, value: f64) -> u64 {
        self.canonical(match self {
            Self::F16 => f16::from_f32(round_to_odd(value)).to_bits().into(),
            Self::Bf16 => bf16::from_f32(round_to_odd(value)).to_bits().into(),
            Self::F32 => (value as f32).to_bits().into(),
            Self::F64 => value.to_bits(),
        })
    }

    pub fn round(self, value: f64, round: Round) -> u64 {
        if round == NEAREST {
            return self.nearest(value);
        }
        let value = Double::from_bits(value.to_bits().into());
        in_format!(self, Soft => FloatConvert::<Soft>::convert_r(value, round, &mut false))
    }

    pub fn round_integer(self, number: i128, round: Round) -> u64 {
        in_format!(self, Soft => Soft::from_i128_r(number, round))
    }

    /// Correctly rounded, and slow. Only a multiply-add uses the third operand.
    pub fn calculate(self, operation: Operation, operands: [u64; 3], round: Round) -> u64 {
        in_format!(self, Soft => {
            let [a, b, c] = operands.map(|bits| Soft::from_bits(bits.into()));
            match operation {
                Operation::Add => a.add_r(b, round),
                Operation::Subtract => a.sub_r(b, round),
                Operation::Multiply => a.mul_r(b, round),
                Operation::Divide => a.div_r(b, round),
                Operation::MultiplyAdd => a.mul_add_r(b, c, round),
            }
        })
    }

    pub fn square_root(self, bits: u64, round: Round) -> u64 {
        let value = self.widen(bits);
        let nearest = self.nearest(value.sqrt());
        // Scaled so that the difference cannot underflow.
        let scale = if value < 1e-200 { 2_f64.powi(300) } else { 1.0 };
        let root = self.widen(nearest) * scale;
        let excess = fma(root, root, -value * scale * scale);
        match round {
            Round::TowardZero | Round::TowardNegative if excess > 0.0 => nearest - 1,
            Round::TowardPositive if excess < 0.0 => nearest + 1,
            _ => nearest,
        }
    }
}

/// Of the two `f32` around `value`, the odd one. Rounding that to fewer bits is the same as rounding `value`.
#[inline(always)]
fn round_to_odd(value: f64) -> f32 {
    let is_exact = f64::from(value as f32) == value;
    f32::from_bits(towards_zero(value) | u32::from(!is_exact))
}

/// The bits of `value` as an `f32`, cut off and not rounded.
#[inline(always)]
pub fn towards_zero(value: f64) -> u32 {
    let nearest = value as f32;
    nearest.to_bits() - u32::from(f64::from(nearest).abs() > value.abs())
}
