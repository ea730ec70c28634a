//! Loops that do several steps at once. They serve the single operators that lower to a few cheap steps, such as `clip`, for
//! which each further pass over a tile would cost as much as the first.

use super::loops::FUNCTIONS;
use crate::{
    ops::{
        expression::program::{Program, ProgramStep, StepId, StepSource},
        simd_loops::{BlockLoop, ElementFunction, block_loop},
    },
    spec::{
        boolean::Bool,
        function::Function,
        number::{DType, Number},
        scalar::Scalar,
    },
};
use std::marker::PhantomData;

/// A loop that computes `step` from the arguments of its arguments, and those steps.
pub fn fused_loop(program: &Program, step: &ProgramStep) -> Option<(BlockLoop, [StepId; 3])> {
    let at = |id: StepId| program.steps[usize::from(id)];
    let inner = at(*step.arguments().first()?);
    let StepSource::Apply(inner_function, [a, b, _]) = inner.source else { return None };
    match (step.source, at(a).source) {
        (StepSource::Apply(outer, [_, c, _]), _) => {
            Some((pair_loop(inner_function, outer, inner.dtype)?, [a, b, c]))
        }
        // Widening a 16-bit float is exact, and so is narrowing it again.
        (StepSource::Convert(_), StepSource::Convert(half))
            if matches!(step.dtype, DType::F16 | DType::BF16)
                && at(half).dtype == step.dtype
                && inner.dtype.is_float() =>
        {
            match inner_function {
                Function::Abs => Some((block_loop::<HalfSign<false>>, [half; 3])),
                Function::Negate => Some((block_loop::<HalfSign<true>>, [half; 3])),
                _ => None,
            }
        }
        _ => None,
    }
}

/// The loop of `outer(inner(a, b), c)`, where `inner` gives `dtype`.
fn pair_loop(inner: Function, outer: Function, dtype: DType) -> Option<BlockLoop> {
    macro_rules! pairs {
        ($($outer:ident($inner:ident) -> $output:ty: $($ty:ty)*;)*) => {
            match (outer, inner, dtype) {
                $($((Function::$outer, Function::$inner, <$ty>::TYPE) => {
                    type Same = $ty;
                    Some(block_loop::<Pair<Same, $output, { Function::$inner as usize }, { Function::$outer as usize }>>)
                })*)*
                _ => None,
            }
        };
    }
    pairs! {
        // `clip`, and the `sign` of integers.
        Min(Max) -> Same: u8 i8 u16 i16 u32 i32 u64 i64 f32 f64;
        // The `abs` of integers, in their own type.
        Max(SaturatingSubtract) -> Same: i8 i16 i32 i64;
        // `isinf` and `isfinite`.
        Equal(Abs) -> Bool: f32 f64;
        Less(Abs) -> Bool: f32 f64;
    }
}

/// Neither function has a rare path.
struct Pair<T, Output, const INNER: usize, const OUTER: usize>(PhantomData<(T, Output)>);

impl<T: Scalar, Output: Number, const INNER: usize, const OUTER: usize> ElementFunction
    for Pair<T, Output, INNER, OUTER>
{
    type First = T;
    type Other = T;
    type Output = Output;
    const ARITY: usize = 3;

    #[inline(always)]
    fn common(a: T, b: T, c: T) -> Output {
        let (inner, outer) = (const { FUNCTIONS[INNER] }.apply_common(a, b), const { FUNCTIONS[OUTER] });
        Output::from_word(match outer.is_comparison() {
            true => outer.compare(inner, c).into(),
            false => outer.apply_common(inner, c).to_word(),
        })
    }
}

/// Flips the sign bit of a 16-bit float, or else clears it.
struct HalfSign<const FLIPS: bool>;

impl<const FLIPS: bool> ElementFunction for HalfSign<FLIPS> {
    type First = i16;
    type Other = i16;
    type Output = i16;
    const ARITY: usize = 1;

    #[inline(always)]
    fn common(bits: i16, _: i16, _: i16) -> i16 {
        if FLIPS { bits ^ i16::MIN } else { bits & i16::MAX }
    }
}
