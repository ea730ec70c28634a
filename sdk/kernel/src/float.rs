//! The bound for a kernel that is generic over float types.

use bytemuck::Pod;
use core::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};
use cuda_std::GpuFloat;
use half::{bf16, f16};

/// `f16`, `bf16`, `f32` or `f64`.
///
/// The operators of `f16` and `bf16` are emulated, and slow. Convert with [`widen`](Self::widen), which is one GPU
/// instruction, compute in the wider type, and convert back with [`narrow`](Self::narrow).
///
/// ```
/// use ironwarp_kernel::{Float, f16, map};
///
/// #[map(T = [f16, f32, f64])]
/// pub fn length<T: Float>(x: T, y: T) -> T {
///     T::narrow(x.widen().hypot(y.widen()))
/// }
/// assert_eq!(length(3.0, 4.0), 5.0);
/// ```
pub trait Float:
    Pod
    + Send
    + Sync
    + PartialOrd
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
{
    /// The type to compute in: `f64` for `f64`, and otherwise `f32`. It has `sqrt`, `exp` and so on.
    type Wide: Float<Wide = Self::Wide> + GpuFloat;

    /// 0
    const ZERO: Self;
    /// 1
    const ONE: Self;
    /// Positive infinity.
    const INFINITY: Self;

    /// The same value, exactly.
    fn widen(self) -> Self::Wide;
    /// The nearest value.
    fn narrow(value: Self::Wide) -> Self;
    /// The nearest `f32`.
    fn to_f32(self) -> f32;
    /// The nearest value.
    fn from_f32(value: f32) -> Self;
}

macro_rules! float {
    ($ty:ty, $wide:ty, [$zero:expr, $one:expr], $widen:expr, $narrow:expr) => {
        #[allow(clippy::unnecessary_cast, reason = "the types differ for `f64` alone")]
        impl Float for $ty {
            type Wide = $wide;
            const ZERO: Self = $zero;
            const ONE: Self = $one;
            const INFINITY: Self = <$ty>::INFINITY;

            #[inline(always)]
            fn widen(self) -> $wide {
                $widen(self)
            }
            #[inline(always)]
            fn narrow(value: $wide) -> Self {
                $narrow(value)
            }
            #[inline(always)]
            fn to_f32(self) -> f32 {
                self.widen() as f32
            }
            #[inline(always)]
            fn from_f32(value: f32) -> Self {
                Self::narrow(value as $wide)
            }
        }
    };
}
float!(f16, f32, [f16::ZERO, f16::ONE], widen_f16, narrow_f16);
float!(bf16, f32, [bf16::ZERO, bf16::ONE], widen_bf16, bf16::from_f32);
float!(f32, f32, [0.0, 1.0], f32::from, f32::from);
float!(f64, f64, [0.0, 1.0], f64::from, f64::from);

/// CUDA's `__expf`: `exp` in two GPU instructions, with an error of up to `2 + 1.2 * x.abs()` units in the last place, and
/// with subnormal results flushed to zero. On the CPU it is `exp`.
#[inline(always)]
pub fn fast_exp(x: f32) -> f32 {
    if cfg!(target_arch = "nvptx64") {
        crate::simt::exp2(x * core::f32::consts::LOG2_E)
    } else {
        GpuFloat::exp(x)
    }
}

#[inline(always)]
fn widen_f16(value: f16) -> f32 {
    if cfg!(target_arch = "nvptx64") { crate::simt::f16_to_f32(value.to_bits()) } else { value.to_f32() }
}

#[inline(always)]
fn narrow_f16(value: f32) -> f16 {
    if cfg!(target_arch = "nvptx64") {
        f16::from_bits(crate::simt::f32_to_f16(value))
    } else {
        f16::from_f32(value)
    }
}

#[inline(always)]
fn widen_bf16(value: bf16) -> f32 {
    f32::from_bits(u32::from(value.to_bits()) << 16)
}
