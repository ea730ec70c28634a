//! Conversions between any two element types, with the results of [`Number::from_value`].

use super::blocks::{Argument, BLOCK, BlockLoop, ElementFunction, LoopCall, Padded, block_loop, with_width};
use crate::spec::{
    number::{AnyNumber, DType, Number, with_type},
    real::IeeeFloat,
};
use pulp::Arch;
use std::marker::PhantomData;

#[derive(Clone, Copy)]
pub struct Conversion {
    pub block_loop: BlockLoop,
    /// The bytes of an element before and after.
    sizes: [usize; 2],
}

impl Conversion {
    /// Between equal types it copies, and makes each `bool` 0 or 1.
    pub fn new(arch: Arch, from: DType, to: DType, saturate: bool) -> Self {
        let sizes = [from.size(), to.size()];
        if from == to && from != DType::Bool {
            return Self { block_loop: with_width!(to.size(), T => loop_of::<T, T>(false)), sizes };
        }
        #[cfg(target_arch = "x86_64")]
        if let Some(block_loop) = super::f16c::find(arch, from, to) {
            return Self { block_loop, sizes };
        }
        let _ = arch;
        let block_loop = with_type!(from, T => with_type!(to, U => loop_of::<T, U>(saturate)));
        Self { block_loop, sizes }
    }

    /// Converts `len` contiguous elements, on this thread.
    ///
    /// # Safety
    ///
    /// Both arrays hold that many elements of their types and do not overlap, and no other thread uses `to`.
    pub unsafe fn run(&self, arch: Arch, from: *const u8, to: *mut u8, len: usize) {
        let call = |from: *const u8, to: *mut u8, columns: usize| LoopCall {
            arguments: [Argument::rows(from.cast_mut(), 0); 3],
            out: Argument::rows(to, 0),
            rows: 1,
            columns,
        };
        // SAFETY: as the caller says. Less than a block passes through buffers.
        unsafe {
            if len >= BLOCK {
                return (self.block_loop)(arch, &call(from, to, len));
            }
            let mut buffers = [Padded([0; BLOCK]); 2];
            let [input, output] = buffers.each_mut().map(|buffer| buffer.0.as_mut_ptr().cast::<u8>());
            input.copy_from_nonoverlapping(from, len * self.sizes[0]);
            (self.block_loop)(arch, &call(input, output, BLOCK));
            to.copy_from_nonoverlapping(output, len * self.sizes[1])
        }
    }
}

const fn is_integer(dtype: DType) -> bool {
    !dtype.is_float() && !matches!(dtype, DType::Bool)
}

/// Whether saturation changes any result. Where it does not, one loop serves both modes.
const fn can_saturate(from: DType, to: DType) -> bool {
    let is_wider = to.size() > from.size() && (from.is_unsigned() || !to.is_unsigned());
    is_integer(to) && (from.is_float() || is_integer(from) && !is_wider && from as u32 != to as u32)
}

fn loop_of<T: Number, U: Number>(saturate: bool) -> BlockLoop {
    if const { can_saturate(T::TYPE, U::TYPE) } && saturate {
        block_loop::<Convert<T, U, true>>
    } else {
        block_loop::<Convert<T, U, false>>
    }
}

struct Convert<T, U, const SATURATE: bool>(PhantomData<(T, U)>);

impl<T: Number, U: Number, const SATURATE: bool> ElementFunction for Convert<T, U, SATURATE> {
    type First = T;
    type Other = T;
    type Output = U;
    const ARITY: usize = 1;

    #[inline(always)]
    fn common(a: T, _: T, _: T) -> U {
        match a.to_value() {
            AnyNumber::Single(value) if const { is_integer(U::TYPE) } => {
                to_integer::<f32, U, SATURATE>(value)
            }
            AnyNumber::Double(value) if const { is_integer(U::TYPE) } => {
                to_integer::<f64, U, SATURATE>(value)
            }
            value => U::from_value(value, SATURATE),
        }
    }
}

/// LLVM does not vectorise Rust's saturating `as` on x86. This clamps first, and then converts with no check.
#[inline(always)]
fn to_integer<R: Truncate, U: Number, const ROUND: bool>(value: R) -> U {
    let bits = 8 * size_of::<U>() as u32;
    let magnitude_bits = if U::TYPE.is_unsigned() { bits } else { bits - 1 };
    let greatest = u64::MAX >> (64 - magnitude_bits);
    // The least float that is too large, and the greatest that is not.
    let end = R::of(2.0 * (1_u64 << (magnitude_bits - 1)) as f64);
    let is_greatest_exact = magnitude_bits <= R::FRACTION_BITS;
    let high = if is_greatest_exact { end - R::ONE } else { end - end / (R::WHOLE + R::WHOLE) };
    let low = if U::TYPE.is_unsigned() { R::ZERO } else { -end };

    let number = if !U::TYPE.is_unsigned() && value.is_nan() { R::ZERO } else { value };
    let raised = if number > low { number } else { low };
    let clamped = if raised < high { raised } else { high };
    if ROUND && is_greatest_exact {
        // Floats of this size are 1 apart, so the addition rounds, and leaves the integer in the low bits.
        return U::from_word((clamped + R::of(1.5) * R::WHOLE).to_word());
    }
    // SAFETY: the value is within the range of `U`.
    let word = unsafe { if ROUND { clamped.round() } else { clamped }.truncate(U::TYPE) };
    U::from_word(if !is_greatest_exact && value >= end { greatest } else { word })
}

trait Truncate: IeeeFloat {
    /// # Safety
    ///
    /// The value is within the range of the integer type `dtype`.
    unsafe fn truncate(self, dtype: DType) -> u64;
}

macro_rules! truncate {
    ($($float:ty)*) => {$(
        impl Truncate for $float {
            #[inline(always)]
            unsafe fn truncate(self, dtype: DType) -> u64 {
                // SAFETY: as the caller says, and `i32` holds the narrower types.
                unsafe {
                    match dtype {
                        DType::U64 => self.to_int_unchecked::<u64>(),
                        DType::I64 => self.to_int_unchecked::<i64>() as u64,
                        DType::U32 => self.to_int_unchecked::<u32>().into(),
                        _ => self.to_int_unchecked::<i32>() as u64,
                    }
                }
            }
        }
    )*};
}

truncate!(f32 f64);

#[test]
fn every_loop_gives_what_from_value_gives() {
    use crate::runtime::{Cpu, InstructionSet};
    use DType::*;
    const TYPES: [DType; 13] = [Bool, U8, I8, U16, I16, U32, I32, U64, I64, F16, BF16, F32, F64];
    let powers = (0..66).map(|exponent| 2_f64.powi(exponent));
    let near =
        |x: f64| [x, x.next_down(), f64::from((x as f32).next_down()), x - 0.5, x - 1.0, x + 0.5, x + 1.5];
    let specials = [0.0, 1e-6, 1e-40, 65519.0, 65520.0, f64::MAX, f64::INFINITY, f64::NAN];
    let numbers: Vec<f64> = powers.flat_map(near).chain(specials).flat_map(|x| [x, -x]).collect();

    fn check(from: DType, to: DType, saturate: bool, arch: Arch, numbers: &[f64]) {
        let read = |dtype: DType, word: u64| with_type!(dtype, T => T::from_word(word).to_value());
        let make =
            |dtype: DType, value, saturate| with_type!(dtype, T => T::from_value(value, saturate).to_word());
        let words: Vec<u64> = numbers.iter().map(|&x| make(from, AnyNumber::Double(x), true)).collect();
        let mut input = vec![0_u64; words.len()];
        let places = bytemuck::cast_slice_mut::<u64, u8>(&mut input).chunks_mut(from.size());
        places
            .zip(&words)
            .for_each(|(place, word)| place.copy_from_slice(&word.to_le_bytes()[..from.size()]));
        for len in [5, words.len()] {
            let mut output = vec![0_u64; len];
            let conversion = Conversion::new(arch, from, to, saturate);
            // SAFETY: both have room for `len` elements of any type.
            unsafe { conversion.run(arch, input.as_ptr().cast(), output.as_mut_ptr().cast(), len) };
            for (got, &word) in bytemuck::cast_slice::<u64, u8>(&output).chunks(to.size()).zip(&words[..len])
            {
                let expected = make(to, read(from, word), saturate);
                let got_word = got.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
                let are_nan = [got_word, expected].iter().all(|&word| read(to, word).to_f64().is_nan());
                assert!(
                    are_nan || got == &expected.to_le_bytes()[..to.size()],
                    "{from:?} {word:#x} to {to:?}"
                );
            }
        }
    }
    for set in InstructionSet::available() {
        let arch = Cpu::new().with_instruction_set(set).unwrap().arch;
        for (from, to) in TYPES.into_iter().flat_map(|from| TYPES.map(|to| (from, to))) {
            [false, true].into_iter().for_each(|saturate| check(from, to, saturate, arch, &numbers));
        }
    }
}
