//! The vectorised loop of each function and type.

use super::{integer_division::division_loop, pow::pow_loop};
use crate::{
    ops::simd_loops::{BlockLoop, ElementFunction, LoopCall, block_loop, with_width},
    spec::{
        boolean::Bool,
        function::{Function, for_each_function},
        number::{DType, Number},
        scalar::{Scalar, with_scalar_type},
    },
};
use pulp::Arch;
use std::marker::PhantomData;

macro_rules! array_of {
    ($($name:ident)*) => { [$(Function::$name),*] };
}
/// In the order of their discriminants, which serve as const generic arguments.
pub const FUNCTIONS: &[Function] = &for_each_function!(array_of);

/// The loop of `function`, whose last argument has the type `dtype`.
pub fn loop_of(arch: Arch, function: Function, dtype: DType) -> BlockLoop {
    match (function, dtype) {
        (Function::Select, DType::Bool) => block_loop::<Select<Bool>>,
        (Function::Select, _) => with_width!(dtype.size(), T => block_loop::<Select<T>>),
        (Function::FloorDivide, _) if !dtype.is_float() => division_loop::<true>(arch, dtype),
        (Function::Remainder, _) if !dtype.is_float() => division_loop::<false>(arch, dtype),
        (Function::Pow, DType::F32) => pow_loop::<f32>,
        (Function::Pow, _) => pow_loop::<f64>,
        _ => with_scalar_type!(shared_type(function, dtype), T => defined_loop::<T>(function)),
    }
}

/// A loop that copies the constant `word` of `size` bytes, if those bytes are all equal, as those of 0 are. It calls `memset`,
/// which writes whole cache lines without reading them first.
pub fn fill_loop(word: u64, size: usize) -> Option<BlockLoop> {
    unsafe fn fill<T>(_: Arch, LoopCall { arguments: [constant, ..], out, rows, columns }: &LoopCall) {
        for row in 0..*rows as isize {
            // SAFETY: the argument has a block, and the output has this row.
            unsafe {
                out.first.offset(row * out.row_stride).write_bytes(*constant.first, columns * size_of::<T>())
            }
        }
    }
    let is_uniform = word.to_le_bytes()[..size].iter().all(|&byte| byte == word as u8);
    is_uniform.then_some(with_width!(size, T => fill::<T> as BlockLoop))
}

/// The type whose loop serves `dtype`. Signed and unsigned integers share a loop where they give the same bits.
const fn shared_type(function: Function, dtype: DType) -> DType {
    use Function::{Add, And, Equal, Multiply, NotEqual, Or, ShiftLeft, Subtract, Xor};
    let ignores_sign =
        matches!(function, Add | Subtract | Multiply | ShiftLeft | And | Or | Xor | Equal | NotEqual);
    match dtype {
        DType::U8 if ignores_sign => DType::I8,
        DType::U16 if ignores_sign => DType::I16,
        DType::U32 if ignores_sign => DType::I32,
        DType::U64 if ignores_sign => DType::I64,
        _ => dtype,
    }
}

/// Whether [`loop_of`] can ask [`defined_loop`] for this pair. No other pair is compiled.
const fn is_compiled(function: Function, dtype: DType) -> bool {
    let has_own_loop = match function {
        Function::Select | Function::Pow => true,
        Function::FloorDivide | Function::Remainder => !dtype.is_float(),
        _ => false,
    };
    function.exists_for(dtype) && !has_own_loop && shared_type(function, dtype) as u32 == dtype as u32
}

/// The loop over the definition in `spec`.
fn defined_loop<T: Scalar>(function: Function) -> BlockLoop {
    macro_rules! choose {
        ($($name:ident)*) => {
            match function {$(
                Function::$name => {
                    if const { !is_compiled(Function::$name, T::TYPE) } {
                        unreachable!("{function:?} does not exist for {:?}", T::TYPE)
                    } else if const { Function::$name.is_comparison() } {
                        block_loop::<Compare<T, { Function::$name as usize }>>
                    } else {
                        block_loop::<Apply<T, { Function::$name as usize }>>
                    }
                }
            )*}
        };
    }
    for_each_function!(choose)
}

struct Apply<T, const FUNCTION: usize>(PhantomData<T>);

impl<T: Scalar, const FUNCTION: usize> ElementFunction for Apply<T, FUNCTION> {
    type First = T;
    type Other = T;
    type Output = T;
    const ARITY: usize = FUNCTIONS[FUNCTION].arity();
    const HAS_RARE_PATH: bool = FUNCTIONS[FUNCTION].has_rare_path(T::TYPE);

    #[inline(always)]
    fn common(a: T, b: T, _: T) -> T {
        const { FUNCTIONS[FUNCTION] }.apply_common(a, b)
    }

    #[inline(always)]
    fn is_rare(a: T, b: T) -> bool {
        const { FUNCTIONS[FUNCTION] }.is_rare(a, b)
    }

    #[inline(always)]
    fn rare(a: T, b: T) -> T {
        const { FUNCTIONS[FUNCTION] }.apply_rare(a, b)
    }
}

struct Compare<T, const FUNCTION: usize>(PhantomData<T>);

impl<T: Scalar, const FUNCTION: usize> ElementFunction for Compare<T, FUNCTION> {
    type First = T;
    type Other = T;
    type Output = Bool;
    const ARITY: usize = 2;

    #[inline(always)]
    fn common(a: T, b: T, _: T) -> Bool {
        Bool::new(const { FUNCTIONS[FUNCTION] }.compare(a, b))
    }
}

struct Select<T>(PhantomData<T>);

impl<T: Number> ElementFunction for Select<T> {
    type First = Bool;
    type Other = T;
    type Output = T;
    const ARITY: usize = 3;

    #[inline(always)]
    fn common(condition: Bool, a: T, b: T) -> T {
        // The round trip makes a `Bool` 0 or 1.
        T::from_word(if condition.get() { a } else { b }.to_word())
    }
}

#[test]
fn the_functions_are_listed_in_order() {
    assert!(FUNCTIONS.iter().enumerate().all(|(index, &function)| function as usize == index));
}
