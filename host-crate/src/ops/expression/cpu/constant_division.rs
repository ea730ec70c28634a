//! Integer division by a constant of at least 2, as a multiplication and shifts (Granlund and Montgomery, 1994).

use crate::{
    ops::simd_loops::{BLOCK, BlockLoop, LoopCall},
    spec::{function::Function, integer::Integer, number::DType},
};
use pulp::{Simd, WithSimd};
use std::{hint::black_box, marker::PhantomData};

/// The loop of `function`, if it is a division and the word `divisor` suits. Its second argument must hold that divisor.
pub fn constant_division_loop(function: Function, dtype: DType, divisor: u64) -> Option<BlockLoop> {
    fn of<T: Integer, U: Integer>(function: Function, divisor: u64) -> Option<BlockLoop> {
        let found: BlockLoop = match function {
            Function::FloorDivide => |arch, call| arch.dispatch(Divide::<T, U, true>(call, PhantomData)),
            Function::Remainder => |arch, call| arch.dispatch(Divide::<T, U, false>(call, PhantomData)),
            _ => return None,
        };
        (T::from_word(divisor) > T::ONE).then_some(found)
    }
    match dtype {
        DType::I32 => of::<i32, u32>(function, divisor),
        DType::U32 => of::<u32, u32>(function, divisor),
        DType::I64 => of::<i64, u64>(function, divisor),
        DType::U64 => of::<u64, u64>(function, divisor),
        _ => None,
    }
}

/// The inner loop. `U` is the unsigned type of `T`'s width, and the call is as [`BlockLoop`] requires.
struct Divide<'a, T, U, const IS_QUOTIENT: bool>(&'a LoopCall, PhantomData<(T, U)>);

impl<T: Integer, U: Integer, const IS_QUOTIENT: bool> WithSimd for Divide<'_, T, U, IS_QUOTIENT> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        // SAFETY: the second argument has an element.
        let divisor = unsafe { self.0.arguments[1].first.cast::<T>().read() };
        let reciprocal = Reciprocal::<U>::of(divisor.to_word());
        self.0.for_each_block(
            #[inline(always)]
            |dividends: *const T, _: *const T, _, out: *mut T| {
                // SAFETY: the first argument has this block.
                let mut block = unsafe { dividends.cast::<[T; BLOCK]>().read() };
                for element in &mut block {
                    // For a negative `n`, the floor of `n / d` is `!(!n / d)`.
                    let sign = if *element < T::ZERO { !T::ZERO } else { T::ZERO };
                    let magnitude = reciprocal.divide(U::from_word((*element ^ sign).to_word()));
                    let quotient = T::from_word(magnitude.to_word()) ^ sign;
                    *element = if IS_QUOTIENT {
                        quotient
                    } else {
                        element.wrapping_sub(quotient.wrapping_mul(divisor))
                    };
                }
                // SAFETY: the output has this block.
                unsafe { out.cast::<[T; BLOCK]>().write(block) }
            },
        )
    }
}

/// `1 / divisor` in fixed point, rounded up. It has one more bit than `U`, and that leading 1 is not stored.
#[derive(Clone, Copy)]
struct Reciprocal<U> {
    /// The low and the high half.
    multiplier: [u32; 2],
    shift: u32,
    width: PhantomData<U>,
}

impl<U: Integer> Reciprocal<U> {
    #[inline(always)]
    fn of(divisor: u64) -> Self {
        let (shift, divisor) = ((divisor - 1).ilog2(), u128::from(divisor));
        let multiplier = (((2 << shift) - divisor) << U::BITS) / divisor + 1;
        // Opaque to LLVM, which would otherwise turn `high_word` into one scalar multiplication for each element.
        Self {
            multiplier: [multiplier as u32, (multiplier >> 32) as u32].map(black_box),
            shift,
            width: PhantomData,
        }
    }

    #[inline(always)]
    fn divide(self, dividend: U) -> U {
        let (a, b) = (dividend.to_word(), self.multiplier.map(u64::from));
        let high = U::from_word(if U::BITS == 32 { (a * b[0]) >> 32 } else { high_word(a, b) });
        // Half the sum of the two, without overflow.
        (dividend.wrapping_sub(high) >> 1).wrapping_add(high) >> self.shift
    }
}

/// The high 64 bits of a product, from the 32-bit multiplications that vectors have.
#[inline(always)]
fn high_word(a: u64, [b_low, b_high]: [u64; 2]) -> u64 {
    let low = |word: u64| word & u64::from(u32::MAX);
    let first = (a >> 32) * b_low + ((low(a) * b_low) >> 32);
    let second = low(a) * b_high + low(first);
    (a >> 32) * b_high + (first >> 32) + (second >> 32)
}
