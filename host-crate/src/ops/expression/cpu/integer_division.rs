//! Integer division in `f64`, with exact results. x86 and Arm's NEON have no vector instruction that divides integers.

use crate::{
    ops::simd_loops::{BlockLoop, ElementFunction, block_loop},
    spec::{
        integer::{Integer, floor_division, floor_from_truncated},
        number::DType,
        real::IeeeFloat,
    },
};
use pulp::Arch;
use std::marker::PhantomData;

/// The loop of `FloorDivide` if `IS_QUOTIENT`, and otherwise of `Remainder`.
pub fn division_loop<const IS_QUOTIENT: bool>(arch: Arch, dtype: DType) -> BlockLoop {
    match (dtype, arch) {
        (DType::I32, _) => block_loop::<IntegerDivision<i32, IS_QUOTIENT>>,
        (DType::U32, _) => block_loop::<IntegerDivision<u32, IS_QUOTIENT>>,
        // Only AVX-512 multiplies vectors of 64-bit integers, and converts them.
        #[cfg(target_arch = "x86_64")]
        (DType::I64, Arch::V4(_)) => block_loop::<IntegerDivision<i64, IS_QUOTIENT>>,
        #[cfg(target_arch = "x86_64")]
        (_, Arch::V4(_)) => block_loop::<IntegerDivision<u64, IS_QUOTIENT>>,
        (DType::I64, _) => block_loop::<SmallDivision<i64, IS_QUOTIENT>>,
        _ => block_loop::<SmallDivision<u64, IS_QUOTIENT>>,
    }
}

/// Divides 64-bit integers as floats while they are small, and otherwise one at a time.
struct SmallDivision<T, const IS_QUOTIENT: bool>(PhantomData<T>);

/// An integer of less than this many bits converts to and from `f64` by adding [`OFFSET`].
const SMALL_BITS: u32 = 50;
/// Floats of this size are 1 apart, so their bits count in ones.
const OFFSET: f64 = 1.5 * f64::WHOLE;

impl<T: Integer, const IS_QUOTIENT: bool> ElementFunction for SmallDivision<T, IS_QUOTIENT> {
    type First = T;
    type Other = T;
    type Output = T;
    const ARITY: usize = 2;
    const HAS_RARE_PATH: bool = true;

    #[inline(always)]
    fn common(dividend: T, divisor: T, _: T) -> T {
        let float = |integer: T| f64::from_bits(OFFSET.to_bits().wrapping_add(integer.to_word())) - OFFSET;
        let (a, b) = (float(dividend), float(divisor));
        let nearest = a / b + OFFSET - OFFSET;
        let quotient = if nearest > a / b { nearest - 1.0 } else { nearest };
        let result = if IS_QUOTIENT { quotient } else { a - quotient * b };
        if b == 0.0 {
            T::ZERO
        } else {
            T::from_word((result + OFFSET).to_bits().wrapping_sub(OFFSET.to_bits()))
        }
    }

    #[inline(always)]
    fn is_rare(dividend: T, divisor: T) -> bool {
        let below_zero = if T::TYPE.is_unsigned() { 0 } else { 1 << (SMALL_BITS - 1) };
        (dividend.to_word().wrapping_add(below_zero) | divisor.to_word().wrapping_add(below_zero))
            >> SMALL_BITS
            != 0
    }

    #[inline(always)]
    fn rare(dividend: T, divisor: T) -> T {
        let (quotient, remainder) = floor_division(dividend, divisor);
        if IS_QUOTIENT { quotient } else { remainder }
    }
}

/// Divides integers of any size.
struct IntegerDivision<T, const IS_QUOTIENT: bool>(PhantomData<T>);

impl<T: VectorQuotient, const IS_QUOTIENT: bool> ElementFunction for IntegerDivision<T, IS_QUOTIENT> {
    type First = T;
    type Other = T;
    type Output = T;
    const ARITY: usize = 2;

    #[inline(always)]
    fn common(dividend: T, divisor: T, _: T) -> T {
        let truncated = dividend.vector_quotient(if divisor == T::ZERO { T::ONE } else { divisor });
        let (quotient, remainder) = floor_from_truncated(dividend, divisor, truncated);
        if IS_QUOTIENT { quotient } else { remainder }
    }
}

trait VectorQuotient: Integer {
    /// As [`Integer::truncated_quotient`]. The divisor is not 0.
    fn vector_quotient(self, divisor: Self) -> Self;
}

impl VectorQuotient for i32 {
    /// A quotient that is not whole is at least 2^-31 of itself away from a whole number, so rounding cannot reach one.
    #[inline(always)]
    fn vector_quotient(self, divisor: Self) -> Self {
        let quotient = f64::from(self) / f64::from(divisor);
        let wrapped = if quotient > i32::MAX.into() { i32::MIN.into() } else { quotient };
        // SAFETY: only `MIN / -1` was out of range.
        unsafe { wrapped.to_int_unchecked() }
    }
}

impl VectorQuotient for u32 {
    #[inline(always)]
    fn vector_quotient(self, divisor: Self) -> Self {
        // SAFETY: the quotient is at most the dividend.
        unsafe { (f64::from(self) / f64::from(divisor)).to_int_unchecked() }
    }
}

impl VectorQuotient for u64 {
    /// Long division with estimates that are never too large. The first is within 2^16 of the quotient, and the second
    /// within 1 of what is left.
    #[inline(always)]
    fn vector_quotient(self, divisor: Self) -> Self {
        /// It outweighs the four roundings in an estimate.
        const UNDER_ONE: f64 = 1.0 - 4.0 * f64::EPSILON;
        let reciprocal = UNDER_ONE / divisor as f64;
        // SAFETY: an estimate is not negative, and is less than the dividend.
        let estimate = |dividend: u64| unsafe { (dividend as f64 * reciprocal).to_int_unchecked::<u64>() };
        let first = estimate(self);
        let rest = self - first * divisor;
        let second = estimate(rest);
        first + second + u64::from(rest - second * divisor >= divisor)
    }
}

impl VectorQuotient for i64 {
    #[inline(always)]
    fn vector_quotient(self, divisor: Self) -> Self {
        let magnitude = self.unsigned_abs().vector_quotient(divisor.unsigned_abs()).cast_signed();
        if self ^ divisor < 0 { magnitude.wrapping_neg() } else { magnitude }
    }
}

#[test]
fn quotients_are_those_of_the_division_instruction() {
    fn check<T: VectorQuotient + std::fmt::Debug>(words: &[u64]) {
        for divisor in words.iter().map(|&word| T::from_word(word)).filter(|&divisor| divisor != T::ZERO) {
            for dividend in words.iter().map(|&word| T::from_word(word)) {
                let multiple = dividend.truncated_quotient(divisor).wrapping_mul(divisor);
                for dividend in [dividend, multiple, multiple.wrapping_sub(T::ONE)] {
                    let expected = dividend.truncated_quotient(divisor);
                    assert_eq!(dividend.vector_quotient(divisor), expected, "{dividend:?} / {divisor:?}");
                }
            }
        }
    }
    let mut random = fastrand::Rng::with_seed(1);
    let of_width = |shift: u32| [1 << shift, (1 << shift) - 1, (1 << shift) + 1, random.u64(..) >> shift];
    let words: Vec<u64> =
        (0..64).flat_map(of_width).flat_map(|word: u64| [word, word.wrapping_neg()]).collect();
    check::<i32>(&words);
    check::<u32>(&words);
    check::<i64>(&words);
    check::<u64>(&words);
}
